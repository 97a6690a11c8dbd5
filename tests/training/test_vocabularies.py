"""Which flags decide a run's pairs and its vocabulary."""

import json
import shutil
from pathlib import Path

import pytest

from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.data import encoding
from tests import tiny


def data_of(run):
    corpus = run.info.corpus
    return run.vocabularies.source.model, corpus.train_digest, corpus.dev_digest, run.texts.test


@pytest.mark.parametrize("more", [[], ["--max_examples=100", "--augment"]])
def test_the_seed_changes_neither_the_pairs_nor_the_vocabulary(prepared, monkeypatch, more):
    monkeypatch.setattr(encoding, "SAMPLE_PAIRS", 50)
    first = data_of(prepared(*more))
    assert data_of(prepared(*more, "--seed=2")) == first
    other = data_of(prepared(*more, "--data_seed=2"))
    assert other[0] != first[0] and other[2:] == first[2:]


@pytest.mark.slow
def test_a_run_whose_seed_drew_its_pairs_resumes_with_them(begin):
    assert begin("--max_examples=100", "--seed=2", "--data_seed=2").status == 0
    path, before = Path("runs/a/config.json"), RunFolder("runs/a").info().corpus
    stored = json.loads(path.read_text())
    del stored["settings"]["data"]["data_seed"]
    path.write_text(json.dumps(stored))
    assert begin("--max_examples=100", "--seed=2", "--train_steps=3").status == 0
    assert RunFolder("runs/a").info().corpus == before
    assert "--data_seed was 2 and is 3" in begin("--max_examples=100", "--data_seed=3").err


def test_vocab_from_takes_the_vocabularies_of_a_run_that_has_only_begun(prepared):
    first = prepared("--vocabulary=separate", "--vocab_size=350", "--model_dir=runs/first")
    second = prepared("--vocab_from=runs/first")
    assert [each.model for each in second.folder.vocabularies()] == [
        each.model for each in first.vocabularies
    ]
    assert second.info.architecture == first.info.architecture


def test_vocab_from_takes_the_vocabulary_of_an_export(prepared):
    run, shipped = prepared(f"--vocab_from={tiny.SHIPPED}"), tiny.load(tiny.SHIPPED).vocabularies
    assert run.vocabularies.target.model == shipped.target.model
    assert run.info.architecture.decoder.vocab_size == shipped.target.size


@pytest.mark.slow
def test_a_run_resumes_without_the_source_of_its_vocabulary_but_not_with_another(begin):
    begin("--model_dir=runs/first", "--vocab_size=350")
    begin("--vocab_from=runs/first")
    shutil.move("runs/first", "runs/moved")
    for steps, name in enumerate(["first", "moved"], 3):
        assert begin(f"--vocab_from=runs/{name}", f"--train_steps={steps}").status == 0
    assert "--vocab_from was runs/moved" in begin(f"--vocab_from={tiny.SHIPPED}").err


@pytest.mark.parametrize(
    "flag, fault",
    [
        ("--task=parsing", "no vocabulary for parsing"),
        (f"--init_from={tiny.SHIPPED}", "its own vocab"),
    ],
)
def test_vocab_from_is_refused_where_it_cannot_be_used(begin, flag, fault):
    status, _, err = begin(f"--vocab_from={tiny.SHIPPED}", flag)
    assert status == 2 and fault in err
