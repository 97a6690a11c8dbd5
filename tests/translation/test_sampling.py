"""Sampling and scoring, on both engines."""

import itertools
import json
from collections import Counter

import numpy as np
import pytest

from t2t_keras import Translator
from t2t_keras.base.errors import UserError
from tests import tiny

ENGINES = ("tensorflow", "ctranslate2")
DRAWS = 1500
TEXTS = [source for source, _ in tiny.pairs(12)]


@pytest.fixture(scope="module")
def translators():
    trained = tiny.untrained(protect=False, quantization="float32", batch_size=500)
    return {name: Translator(trained.with_decoding(engine=name)) for name in ENGINES}


def logits(translator, source, target):
    """By the model's full pass, which no search or engine has a part in."""
    start = translator.trained.vocabularies.target.start_id
    ids = {"source": np.array([source]), "target": np.array([[start, *target]])}
    return np.array(translator.model(ids))[0].astype(float)


def softmax(values):
    exponentials = np.exp(values - values.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


@pytest.mark.parametrize("engine", ENGINES)
def test_pieces_are_drawn_by_their_tempered_probability_within_top_p(translators, engine):
    vocabulary = tiny.vocabularies().target
    (source,) = vocabulary.encode(["A dog."])
    first = logits(translators["tensorflow"], vocabulary.framed(source), [])[0] / 0.7
    first[[*vocabulary.banned_ids, vocabulary.end_id]] = -np.inf
    expected = softmax(first)
    order = np.argsort(-expected)
    expected[order[np.cumsum(expected[order]) - expected[order] >= 0.6]] = 0
    expected /= expected.sum()
    drawn = translators[engine].engine.sampler(0.7, 0.6, seed=1)([source] * DRAWS)
    seen = np.bincount([ids[0] for ids in drawn], minlength=vocabulary.size) / DRAWS
    assert np.count_nonzero(expected) > 2 and not seen[expected == 0].any()
    assert np.abs(seen - expected).max() < 0.035
    assert all(ids[-1] == vocabulary.end_id and len(ids) <= len(source) + 5 for ids in drawn)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_same_seed_gives_the_same_text_however_the_lines_arrive(translators, engine):
    def sample(**options):
        options |= {"sample": True, "temperature": 0.7, "top_p": 0.6}
        return translators[engine].translate(TEXTS, **options)

    pauses = itertools.cycle([False, False, True])
    assert sample(seed=5) == sample(seed=5, has_paused=pauses.__next__) != sample(seed=6)
    assert sample() != sample()


def test_a_repeated_line_is_drawn_anew_and_n_best_may_pass_the_beam(translators):
    translator = translators["ctranslate2"]
    assert len(set(translator.translate(["A dog."] * 6, sample=True, seed=1))) > 3
    assert len(translator.n_best(["A dog."], 9, sample=True, seed=1)[0]) > 4
    protected = Translator(translator.trained.with_decoding(protect=True), translator.engine)
    assert len(protected.n_best(["A {name}."], 9, sample=True, seed=1)[0]) > 4


def test_the_command_samples_as_python_does_and_keeps_placeholders(cli, tmp_path):
    (tmp_path / "in.txt").write_text("I gave %(name)s a book.\n" * 8)
    flags = f"--model_dir={tiny.SHIPPED}", "--engine=ctranslate2", f"--input={tmp_path}/in.txt"
    lines = cli("translate", *flags, "--sample", "--seed=3", "--temperature=1.2").out.splitlines()
    loaded = Translator.load(tiny.SHIPPED, engine="ctranslate2", sample=True, seed=3)
    assert lines == loaded.translate(["I gave %(name)s a book."] * 8, temperature=1.2)
    assert len(set(lines)) > 3 and all(line.count("%(name)s") == 1 for line in lines)


@pytest.mark.parametrize(
    ("flags", "mend"),
    [
        (["--top_p=0.9"], "add --sample"),
        (["--sample", "--top_p=2"], "give 1 or less"),
        (["--sample", "--temperature=0"], "0.01 or more"),
        (["--sample", "--beam_size=3"], "remove --beam_size"),
    ],
)
def test_a_wrong_setting_gets_its_mend(cli, flags, mend):
    status, _, err = cli("translate", "--model_dir=nowhere", *flags)
    assert status == 2 and mend in err


@pytest.mark.parametrize("engine", ENGINES)
def test_a_score_is_the_mean_log_probability_of_the_targets_pieces(translators, engine):
    pairs, vocabulary = [("A dog.", "Ein Hund."), ("Yes", "Nein")], tiny.vocabularies().target
    expected = []
    for source, target in (map(vocabulary.framed, vocabulary.encode(pair)) for pair in pairs):
        chances = softmax(logits(translators["tensorflow"], source, target[:-1]))
        expected.append(np.log(chances[range(len(target)), target]).mean())
    # CTranslate2 shares out the little that the banned pieces have.
    assert translators[engine].score(pairs) == pytest.approx(expected, abs=0.05)
    with pytest.raises(UserError, match="list of pairs"):
        translators[engine].score(("ab", "cd"))


def test_the_score_command_ranks_a_wrong_pair_last(cli, tmp_path):
    pairs = [("I am tired.", "Ich bin müde."), ("I am tired.", "Der Zug fährt ab.")]
    data = tiny.write_corpus(tmp_path, [*pairs, ("Go. " * 70, "Geh. " * 70)])
    status, out, err = cli(
        "score", f"--model_dir={tiny.SHIPPED}", f"--data={data}", "--engine=ctranslate2"
    )
    right, wrong, _ = rows = list(map(json.loads, out.splitlines()))
    assert status == 0 and Counter(key for row in rows for key in row).total() == 9
    assert (right["source"], right["target"]) == pairs[0] and 0 > right["score"] > wrong[
        "score"
    ] + 3
    assert "1 pairs are longer than the model's 96 tokens" in err


def test_a_keyword_that_is_no_setting_gets_its_mend():
    with pytest.raises(UserError, match="glossary is not a decoding option"):
        Translator.load(tiny.SHIPPED, glossary={"dog": "Hund"})
