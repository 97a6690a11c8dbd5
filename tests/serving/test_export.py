import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras import Translator, UserError
from t2t_keras.corpus.builtin import generate
from t2t_keras.data.vocabulary import clean
from t2t_keras.serving import export, text_ops
from t2t_keras.storage.loading import load_trained_model
from tests import tiny

TEXTS = [pair.source for pair in generate()[:10]]
AWKWARD = ["", " ", "Ma\u0308dchen 🦜", "a\nb\x00c", "\u2581", " ".join(TEXTS), "x" * 200]


@pytest.fixture(scope="module")
def trained():
    return tiny.untrained()


@pytest.fixture(scope="module")
def version(trained, tmp_path_factory):
    base = tmp_path_factory.mktemp("exports")
    (base / "7").mkdir()
    return export.export_saved_model(trained, base)


@pytest.fixture(scope="module")
def serve(version):
    """As TF Serving does it: a v1 Session, with no Python objects behind the graph."""
    with tf.Graph().as_default():
        session = tf.compat.v1.Session()
        loaded = tf.compat.v1.saved_model.load(session, ["serve"], str(version))
    signature = loaded.signature_def["serving_default"]
    outputs = {name: tensor.name for name, tensor in signature.outputs.items()}
    yield lambda texts: session.run(outputs, {signature.inputs["text"].name: texts})
    session.close()


def test_it_takes_the_next_free_version(version):
    assert version.name == "8"


def test_a_session_gives_the_text_and_scores_of_translate(trained, serve):
    answer, expected = serve(TEXTS + AWKWARD), Translator(trained).n_best(TEXTS + AWKWARD, 1)
    assert [text.decode() for text in answer["translation"]] == [best.text for (best,) in expected]
    np.testing.assert_allclose(answer["score"], [best.score for (best,) in expected], rtol=1e-4)
    assert answer["truncated"].tolist() == [False] * len(expected)


def test_invalid_bytes_neither_fail_a_batch_nor_change_their_neighbours(serve):
    translations = serve([b"\xff\xfe\xc3", TEXTS[0]])["translation"]
    assert translations[0].decode()
    assert translations[1] == serve(TEXTS[:1])["translation"][0]


def test_an_empty_batch_gives_empty_outputs(serve):
    assert {each.shape for each in serve(np.array([], object)).values()} == {(0,)}


def test_text_past_the_limit_is_cut_and_marked(serve):
    assert serve(["a " * export.MAX_TEXT_BYTES, "a"])["truncated"].tolist() == [True, False]


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_the_graph_tokenises_as_python_does(texts):
    vocabulary = tiny.vocabularies().source
    cleaned = text_ops.clean(tf.constant([text.encode() for text in texts]))
    assert [text.decode() for text in cleaned.numpy()] == [clean(text) for text in texts]
    assert text_ops.tokenizer(vocabulary).tokenize(cleaned).to_list() == vocabulary.encode(texts)


def test_an_export_opens_as_the_model_that_it_was_made_from(trained, version):
    for path in (version, version.parent):
        loaded = load_trained_model(path)
        assert loaded.info == trained.info
        np.testing.assert_equal(loaded.weights, trained.weights)


def test_a_failed_export_leaves_no_version(trained, tmp_path, monkeypatch):
    def fail(module, folder, *arguments):
        raise tf.errors.ResourceExhaustedError(None, None, f"{folder}; No space left on device")

    monkeypatch.setattr(tf.saved_model, "save", fail)
    with pytest.raises(UserError, match="No space left"):
        export.export_saved_model(trained, tmp_path)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []


def test_exporting_prints_the_folder_and_nothing_else(version, tmp_path):
    command = ["export", f"--model_dir={version}", f"--export_dir={tmp_path}", "--beam_size=2"]
    assert tiny.finish(tiny.start(command, hidden=())) == (f"{tmp_path / '1'}\n", "")
    assert load_trained_model(tmp_path).info.decoding.beam_size == 2
