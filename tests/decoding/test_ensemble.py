"""Ensembles, against the mean of the probabilities that each model's full pass gives."""

import dataclasses
import json
import math

import numpy as np
import pytest

from t2t_keras import Translator, UserError
from t2t_keras.decoding.pipeline import build_model
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.export.saved_model import export_saved_model
from t2t_keras.formats.trees import parse_tree
from t2t_keras.model.weights import named_variables, read_variables
from t2t_keras.pretrained import loading
from t2t_keras.storage.ensembles import ensemble
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies, encode_pairs
from tests import tiny

PAIRS = tiny.pairs(3)
TEXTS = [source for source, _ in PAIRS]


def with_info(model, **fields):
    return dataclasses.replace(model, info=dataclasses.replace(model.info, **fields))


def reshaped(model, **shape):
    config = tiny.architecture(model.vocabularies.source.size, **shape)
    weights = read_variables(named_variables(tiny.random_model(config)))
    return dataclasses.replace(with_info(model, architecture=config), weights=weights)


@pytest.fixture(scope="module")
def members():
    """The first asks for the other engine, as the shipped model does."""
    first = tiny.untrained(64, protect=False, engine="ctranslate2")
    first = with_info(first, source_lang="en", target_lang="de")
    second = reshaped(first, num_layers=1, d_model=24, num_heads=3, positions="learned")
    return {"a": first, "b": with_info(second, max_length=60)}


@pytest.fixture(scope="module")
def translator(members):
    return Translator(ensemble(members))


@pytest.fixture(scope="module")
def probabilities(members):
    """[target, vocab], before each piece of the target."""
    models, vocabulary = list(map(build_model, members.values())), tiny.vocabularies().target

    def mean(source, target, as_searched=False):
        ids = {"source": [source], "target": [[vocabulary.start_id, *target[:-1]]]}
        inputs = {side: np.array(each) for side, each in ids.items()}
        weights = np.exp([np.array(model(inputs), float)[0] for model in models])
        if as_searched:
            weights[:, :, vocabulary.banned_ids] = weights[:, 0, vocabulary.end_id] = 0
        return (weights / weights.sum(-1, keepdims=True)).mean(0)

    return mean


@pytest.fixture
def folders(members, monkeypatch):
    """The models by the names that they are opened under."""
    named = dict(members)
    monkeypatch.setattr(loading, "_read_model", lambda name, *_: named[str(name)])
    return named


def log_probability(probabilities, source, target, **options):
    rows = probabilities(source, target, **options)
    return np.log(rows[range(len(target)), target]).sum()


@pytest.mark.slow
def test_the_beam_is_ranked_by_the_mean_probability_of_each_piece(translator, probabilities):
    vocabulary = tiny.vocabularies().source
    sources = vocabulary.encode(["A dog.", "The king sees a dog."])
    for source, found in zip(sources, translator.engine.search(sources, 2), strict=True):
        assert len(found) == 2
        for ids, score in found:
            total = log_probability(probabilities, vocabulary.framed(source), ids, as_searched=True)
            assert score == pytest.approx(total / ((5 + len(ids)) / 6) ** 0.6, abs=1e-3)


def test_scores_are_those_of_the_mean_probability(translator, probabilities):
    pairs = encode_pairs(PAIRS, tiny.vocabularies())
    expected = [log_probability(probabilities, *pair) / len(pair[1]) for pair in pairs]
    np.testing.assert_allclose(translator.score(PAIRS), expected, atol=1e-4)


@pytest.mark.slow
def test_pieces_are_drawn_by_the_mean_probability(translator, probabilities):
    vocabulary, draws = tiny.vocabularies().source, 2000
    (source,) = vocabulary.encode(["A dog."])
    (expected,) = probabilities(vocabulary.framed(source), [0], as_searched=True) ** 4
    drawn = translator.engine.sampler(0.25, 1.0, seed=1)([source] * draws)
    seen = np.bincount([ids[0] for ids in drawn], minlength=vocabulary.size) / draws
    assert np.abs(seen - expected / expected.sum()).max() < 0.03


@pytest.mark.slow
def test_an_output_begins_with_its_opening_and_the_alignment_is_the_mean(translator, members):
    source, opening = tiny.vocabularies().source.encode(["A dog.", "Ein Hund"])
    ((best, *_),) = translator.engine.search([source], 2, [opening])
    assert best.ids[: len(opening)] == opening
    pairs = [(source, best.ids)]
    alone = [Translator(each.with_decoding(engine="tensorflow")) for each in members.values()]
    expected = np.mean([each.engine.align(pairs) for each in alone], 0)
    np.testing.assert_allclose(translator.engine.align(pairs), expected, atol=1e-6)


@pytest.mark.slow
def test_an_ensemble_of_parsers_writes_a_tree():
    parser = tiny.untrained_parser()
    both = Translator(ensemble({"a": parser, "b": reshaped(parser, num_layers=1)}))
    (tree,) = both.translate(["The dog sees the king ."])
    assert parse_tree(tree).words == ["The", "dog", "sees", "the", "king", "."]


@pytest.mark.slow
def test_the_commands_and_python_take_several_models(
    folders, translator, probabilities, cli, tmp_path
):
    both, data = ("--model_dir=a", "--model_dir=b"), tiny.write_corpus(tmp_path, PAIRS)
    expected = translator.translate(TEXTS)
    assert Translator.load(["a", "b"]).translate(TEXTS) == expected
    assert Translator.load("a").translate(TEXTS) != expected
    assert cli("translate", *both, f"--input={tmp_path}/train.en").out.splitlines() == expected

    pairs = encode_pairs(PAIRS, tiny.vocabularies())
    totals = [log_probability(probabilities, *pair) for pair in pairs]
    lengths = [len(target) for _, target in pairs]
    scores = json.loads(cli("evaluate", *both, f"--test_data={data}", "--json").out)
    assert scores["perplexity"] == pytest.approx(math.exp(-sum(totals) / sum(lengths)), rel=1e-3)
    rows = map(json.loads, cli("score", *both, f"--data={data}").out.splitlines())
    assert [row["score"] for row in rows] == pytest.approx(np.divide(totals, lengths), abs=1e-4)


def test_it_cuts_text_for_its_shortest_member_and_knows_any_members_languages(members):
    unnamed = with_info(members["a"], source_lang="", target_lang="")
    info = ensemble(members | {"a": unnamed}).info
    assert (info.max_length, info.direction) == (60, ("en", "de"))


def test_each_member_takes_the_direction_that_is_asked_for(folders):
    folders["b"] = with_info(folders["b"], directions={"en>de": "", "en>fr": ""})
    with pytest.raises(UserError, match=r"^b: The model has several directions"):
        Translator.load(["a", "b"])
    assert Translator.load(["b", "a"], target_lang="de").trained.info.direction == ("en", "de")


def test_models_that_do_not_fit_together_are_refused_in_one_line(folders, cli, tmp_path):
    model, own = folders["a"], tiny.vocabularies()
    other = learn_vocabulary((side for pair in tiny.pairs(100) for side in pair), 400)
    (tmp_path / "shared_vocabulary.json").write_text(json.dumps(own.source.pieces))
    prefixed = own._replace(source=own.source.with_prefix(">>de<<"))
    folders |= {
        "french": with_info(model, target_lang="fr"),
        "parser": with_info(model, task="parsing"),
        "pieces": dataclasses.replace(model, vocabularies=Vocabularies(own.source, other)),
        "prefixed": dataclasses.replace(model, vocabularies=prefixed),
        "converted": dataclasses.replace(model, ctranslate2=tmp_path),
    }
    data = tiny.write_corpus(tmp_path, PAIRS)
    for flags, cause in {
        "--model_dir=french": "a translates en to de and french en to fr",
        "--model_dir=parser": "a is for translation and parser for parsing",
        "--model_dir=pieces": "a and pieces have different vocabularies",
        "--model_dir=prefixed": "a and prefixed read a different language tag",
        "--model_dir=converted": "converted is a CTranslate2 export",
        "--model_dir=b --engine=ctranslate2": "remove --engine=ctranslate2",
        "--model_dir=b --quantization=int8": "remove --quantization=int8",
    }.items():
        for command in (["translate"], ["evaluate", f"--test_data={data}"]):
            status, out, err = cli(*command, "--model_dir=a", *flags.split())
            assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_no_member_is_exported_or_drawn_in_the_place_of_the_ensemble(translator, cli, tmp_path):
    for use in (
        lambda: export_saved_model(translator.trained, tmp_path),
        lambda: export_ctranslate2(translator.trained, tmp_path, "float32"),
        lambda: translator.attention("A dog.", "Ein Hund."),
        lambda: translator.model,
    ):
        with pytest.raises(UserError, match="give one of its models"):
            use()
    status, _, err = cli("export", "--model_dir=a", "--model_dir=b", f"--export_dir={tmp_path}")
    assert status == 2 and "give one" in err and not list(tmp_path.iterdir())
