import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras import Translator, UserError
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.export import saved_model, text_ops
from t2t_keras.export.contract import MAX_TEXT_BYTES, NAMES
from t2t_keras.text.cleaning import clean
from tests import tiny
from tests.export import contract

TEXTS = [pair.source for pair in generate()[:10]]
AWKWARD = ["", " ", "Ma\u0308dchen 🦜", "a\nb\x00c", "\u2581", " ".join(TEXTS), "x" * 200]


@pytest.fixture(scope="module")
def trained():
    """Without protection, as the paper's recipes are."""
    return tiny.untrained(max_length=40, protect=False, split_sentences=True)


@pytest.fixture(scope="module")
def version(trained, tmp_path_factory):
    base = tmp_path_factory.mktemp("exports")
    (base / "7").mkdir()
    return saved_model.export_saved_model(trained, base)


@pytest.fixture(scope="module")
def serve(version):
    loaded = contract.Loaded(version)
    yield loaded
    loaded.session.close()


def test_it_takes_the_next_free_version(version):
    assert version.name == "8"


@pytest.fixture(scope="module")
def translator(trained):
    return Translator(trained)


def filled(strings):
    return [text.decode() for text in strings if text]


@pytest.mark.parametrize("name", ["serving_default", "greedy"])
def test_a_session_gives_the_text_and_scores_of_translate(translator, serve, name):
    if name == "greedy":
        translator = Translator(translator.trained.with_decoding(beam_size=1))
    answer, expected = serve(TEXTS + AWKWARD, name), translator.n_best(TEXTS + AWKWARD, 1)
    assert [text.decode() for text in answer["translation"]] == [best.text for (best,) in expected]
    np.testing.assert_allclose(answer["score"], [best.score for (best,) in expected], rtol=1e-4)
    assert answer["truncated"].tolist() == [False] * len(expected)


def test_a_paragraph_joins_its_sentences_and_adds_their_scores(serve):
    answer = serve([*TEXTS[:2], " ".join(TEXTS[:2])])
    first, second, both = (text.replace(b" ", b"") for text in answer["translation"])
    assert both == first + second
    assert answer["score"][2] == pytest.approx(sum(answer["score"][:2]), rel=1e-4)


def test_n_best_gives_the_list_of_the_whole_text(translator, serve):
    texts = [*TEXTS[:5], " ".join(TEXTS[:2])]
    answer = serve([*texts, ""], "n_best")
    for row, expected in enumerate(translator.n_best(texts)):
        texts, scores = zip(*expected, strict=True)
        assert filled(answer["translations"][row]) == list(texts)
        np.testing.assert_allclose(answer["scores"][row, : len(scores)], scores, rtol=1e-4)
    assert not answer["truncated"].any()
    assert filled(answer["translations"][-1]) == []


def test_attention_gives_the_pieces_and_weights_of_the_first_part(translator, serve):
    answer, vocabulary = serve(["", " ".join(TEXTS), "x" * 30], "attention"), tiny.vocabularies()[0]
    source, target = (filled(answer[f"{side}_pieces"][1]) for side in ("source", "target"))
    assert "".join(source) == f" {TEXTS[0]}</s>".replace(" ", "\u2581")
    source, target = ([vocabulary.pieces.index(p) for p in side] for side in (source, target))
    assert [vocabulary.decode(target)] == translator.translate(TEXTS[:1])
    expected = np.zeros_like(answer["weights"][1])
    maps = attention_maps(
        translator.model, *map(tf.constant, (source, target)), vocabulary.start_id
    )
    expected[: len(target), : len(source)] = np.mean(maps.cross, (0, 1))
    np.testing.assert_allclose(answer["weights"][1], expected, atol=1e-5)
    assert not answer["weights"][0].any()
    assert filled(answer["source_pieces"][0]) == filled(answer["target_pieces"][0]) == []


@pytest.mark.parametrize("name", NAMES)
def test_no_string_fails_a_batch_or_changes_its_neighbour(serve, name):
    contract.check_batching(serve, name)


def test_the_graph_holds_only_what_tf_serving_can_run_on_many_threads(serve):
    contract.check_graph(serve)
    contract.check_threads(serve)


def test_text_past_the_limit_is_cut_and_marked(serve):
    assert serve(["a " * MAX_TEXT_BYTES, "a"])["truncated"].tolist() == [True, False]


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_the_graph_tokenises_as_python_does(texts):
    vocabulary = tiny.vocabularies().source
    cleaned = text_ops.clean(tf.constant([text.encode() for text in texts]))
    assert [text.decode() for text in cleaned.numpy()] == [clean(text) for text in texts]
    assert text_ops.tokenizer(vocabulary).tokenize(cleaned).to_list() == vocabulary.encode(texts)


def test_an_export_opens_as_the_model_that_it_was_made_from(trained, version):
    for path in (version, version.parent):
        loaded = tiny.load(path)
        assert loaded.info == trained.info
        np.testing.assert_equal(loaded.weights, trained.weights)


def test_a_failed_export_leaves_no_version(trained, tmp_path, monkeypatch):
    def fail(module, folder, *arguments):
        raise tf.errors.ResourceExhaustedError(None, None, f"{folder}; No space left on device")

    monkeypatch.setattr(tf.saved_model, "save", fail)
    with pytest.raises(UserError, match="No space left"):
        saved_model.export_saved_model(trained, tmp_path)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []


@pytest.mark.slow
def test_exporting_prints_the_folder_and_nothing_else(version, tmp_path):
    command = ["export", f"--model_dir={version}", f"--export_dir={tmp_path}", "--beam_size=2"]
    assert tiny.finish(tiny.start(command, hidden=())) == (f"{tmp_path / '1'}\n", "")
    assert tiny.load(tmp_path).info.decoding.beam_size == 2
