"""From `make_dataset` through `model.fit` to a translator."""

import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import t2t_keras as t2t
from t2t_keras.evaluation.perplexity import cross_entropy
from tests import tiny

PAIRS = tiny.pairs(60)


def rows(dataset):
    return [
        (source, target, labels)
        for inputs, batch in dataset.as_numpy_iterator()
        for source, target, labels in zip(inputs["source"], inputs["target"], batch, strict=True)
        if labels.any()
    ]


def test_each_pass_has_every_pair_once_in_a_new_order_with_the_target_shifted():
    vocabulary = tiny.vocabularies().source
    dataset = t2t.make_dataset(PAIRS, vocabulary, batch_tokens=200)
    passes = rows(dataset), rows(dataset)
    first, second = ([tuple(map(vocabulary.decode, row[::2])) for row in each] for each in passes)
    assert Counter(first) == Counter(second) == Counter(PAIRS) and first != second
    for _, target, labels in passes[0]:
        *text, end = np.trim_zeros(labels)
        assert end == vocabulary.end_id
        assert np.trim_zeros(target).tolist() == [vocabulary.start_id, *text]
    assert len(dataset) > 1


def test_files_give_the_vocabulary_and_the_splits_that_train_makes_of_them(tmp_path):
    from t2t_keras.storage.runs import RunFolder
    from t2t_keras.training.setup import prepare

    files, settings = tiny.write_corpus(tmp_path), {"vocab_size": 400, "holdout_pairs": 4}
    config = t2t.RunConfig(data=t2t.DataConfig(train_data=files, **settings))
    run = prepare(config, RunFolder(tmp_path))
    assert t2t.make_vocabulary(files, **settings).model == run.vocabularies.source.model
    assert t2t.load_pairs(files, "test", **settings) == run.texts.test
    assert len(t2t.load_pairs(config.data)) == len(run.records)


@pytest.mark.slow
@pytest.mark.parametrize("batching", ["bucket", "pack"])
def test_keras_finds_the_loss_that_the_translator_does(batching):
    vocabulary = tiny.vocabularies().source
    model = tiny.random_model(tiny.architecture(vocabulary.size))
    dataset = t2t.make_dataset(PAIRS, vocabulary, "dev", batching=batching)
    loss, total, tokens = t2t.SmoothedCrossEntropy(0), 0, 0
    for inputs, labels in dataset:
        total += float(loss(labels, model(inputs))) * np.count_nonzero(labels)
        tokens += np.count_nonzero(labels)
    translator = t2t.Translator.from_model(model, vocabulary, protect=False)
    assert total / tokens == pytest.approx(cross_entropy(translator, PAIRS), rel=1e-4)


@pytest.mark.parametrize(
    "data, settings, fault",
    [
        (PAIRS, {"split": "valid"}, "no split 'valid'"),
        (PAIRS, {"batch_size": 8}, "batch_size is no setting"),
        (["train.en", "train.de"], {}, "'train.en' is not a pair"),
        ([], {}, "the list of pairs"),
        (t2t.DataConfig(dataset="builtin", language_pairs="en-de"), {}, "only in t2t_keras.train"),
    ],
)
def test_wrong_data_is_refused_in_one_line(data, settings, fault):
    with pytest.raises(t2t.UserError, match=fault):
        t2t.make_dataset(data, tiny.vocabularies(), **settings)


def test_a_model_is_refused_with_a_vocabulary_of_another_size():
    with pytest.raises(t2t.UserError, match="vocab_size=30 .* has 400"):
        t2t.Translator.from_model(t2t.Transformer(tiny.architecture(30)), tiny.vocabularies())


@pytest.mark.slow
def test_the_example_learns_to_translate_and_its_export_does_too(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tiny.ROOT))
    monkeypatch.delenv("XLA_FLAGS")
    command = [sys.executable, tiny.ROOT / "examples" / "fit.py"]
    out = subprocess.run(
        command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    assert float(re.search(r"Test BLEU ([\d.]+)", out)[1]) > 90
    assert (tmp_path / "saved_models/fit/1/saved_model.pb").exists()
    (translation,) = t2t.Translator.load(tmp_path / "saved_models/fit").translate(
        ["The child sees the dog."]
    )
    assert translation == "Das Kind sieht den Hund." and translation in out
