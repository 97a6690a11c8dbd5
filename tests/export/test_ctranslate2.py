import dataclasses

import ctranslate2
import numpy as np
import pytest
import sentencepiece

from t2t_keras.base.errors import UserError
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.decoding.pipeline import build_model
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.model.transformer import Transformer
from t2t_keras.model.weights import named_variables
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.translation.translator import Translator
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies

ENGLISH = ["A dog runs over the meadow.", "Two children play.", "The old man reads a paper 🙂."]
GERMAN = ["Ein Hund läuft über die Wiese.", "Zwei Kinder spielen.", "Der alte Mann liest Zeitung."]
EXTRA_LENGTH = 4


def tiny_model(encoder=(), decoder=(), separate=False, tied=True, **both):
    if separate:
        vocabularies = Vocabularies(learn_vocabulary(ENGLISH, 310), learn_vocabulary(GERMAN, 320))
    else:
        vocabularies = Vocabularies(*[learn_vocabulary(ENGLISH + GERMAN, 330)] * 2)
    shape = {"num_layers": 1, "d_model": 16, "d_ff": 24, "num_heads": 2} | both
    architecture = TransformerConfig(
        encoder=StackConfig(vocab_size=vocabularies.source.size, **shape | dict(encoder)),
        decoder=StackConfig(vocab_size=vocabularies.target.size, **shape | dict(decoder)),
        share_embeddings=tied and not separate,
        tie_output=tied,
    )
    # Noise in the gains and biases too, so that a swap of any two weights shows.
    random = np.random.RandomState(0)
    weights = {
        name: random.normal(name.endswith("gain"), 0.3, variable.shape).astype("float32")
        for name, variable in named_variables(Transformer(architecture, dtype="float32")).items()
    }
    decoding = DecodingConfig(beam_size=1, extra_length=EXTRA_LENGTH, protect=False)
    info = ModelInfo(architecture=architecture, decoding=decoding, max_length=64)
    return TrainedModel(info, vocabularies, weights)


def translate_greedily(folder, texts):
    """With nothing but the folder, as a user would."""
    files = sorted(folder.glob("*sentencepiece.model"))
    source, target = (sentencepiece.SentencePieceProcessor(str(files[i])) for i in (0, -1))
    translator = ctranslate2.Translator(str(folder))
    translations = []
    for pieces in source.encode(texts, out_type=str):
        limit = len(pieces) + EXTRA_LENGTH
        (result,) = translator.translate_batch([pieces], beam_size=1, max_decoding_length=limit)
        translations.append(target.decode(result.hypotheses[0]).strip())
    return translations


def score_error(model, folder):
    """The largest difference between the two engines' log probabilities of a reference.

    In float32 whatever the weights are stored in, as int8 sums differ from CPU to CPU.
    """
    source, target = model.vocabularies
    (source_ids,), (target_ids,) = source.encode(ENGLISH[:1]), target.encode(GERMAN[:1])
    inputs = {"source": [[*source_ids, source.end_id]], "target": [[target.start_id, *target_ids]]}
    logits = build_model(model)({side: np.array(ids) for side, ids in inputs.items()}).numpy()[0]
    logits[:, target.banned_ids] = -np.inf
    log_probs = logits - np.logaddexp.reduce(logits, 1, keepdims=True)
    ours = log_probs[range(len(logits)), [*target_ids, target.end_id]]
    (theirs,) = ctranslate2.Translator(str(folder), compute_type="float32").score_batch(
        [[source.pieces[i] for i in source_ids]], [[target.pieces[i] for i in target_ids]]
    )
    return np.abs(ours - theirs.log_probs).max()


@pytest.fixture(scope="module")
def model():
    return tiny_model()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"norm": "pre", "tied": False, "positions": "learned", "encoder": {"num_layers": 2}},
        {"separate": True, "activation": "gelu", "decoder": {"num_layers": 2}},
        {"positions": "relative", "num_layers": 2},
        {"positions": "rotary", "activation": "swish"},
        {"gated": True, "rms_norm": True, "attention_dropout": 0.5, "activation_dropout": 0.5},
    ],
    ids=str,
)
def test_greedy_translations_and_scores_equal_ours(settings, tmp_path):
    model = tiny_model(**settings)
    folder = export_ctranslate2(model, tmp_path, "float32")
    assert translate_greedily(folder, ENGLISH) == Translator(model).translate(ENGLISH)
    assert score_error(model, folder) < 1e-4


@pytest.mark.parametrize(
    "settings",
    [
        {"d_k": 5, "d_v": 5, "num_heads": 3},
        {"norm_epsilon": 0.1, "attention": "flash"},
        {"tied": False, "encoder": {"d_model": 24, "num_heads": 4, "norm": "pre", "d_ff": 8}},
    ],
    ids=["heads-of-any-width", "epsilon-and-flash", "unlike-stacks"],
)
def test_unusual_shapes_keep_their_scores(settings, tmp_path):
    model = tiny_model(**settings)
    assert score_error(model, export_ctranslate2(model, tmp_path, "float32")) < 1e-4


def test_int8_is_smaller_and_scores_nearly_the_same(model, tmp_path):
    full, small = (export_ctranslate2(model, tmp_path, kind) for kind in ("float32", "int8"))
    assert (small / "model.bin").stat().st_size < (full / "model.bin").stat().st_size
    assert ctranslate2.Translator(str(small)).compute_type.startswith("int8")
    assert score_error(model, small) < 0.1


def test_banned_pieces_are_never_given(model, tmp_path):
    # With no gain the decoder's output is its last bias, which here points at the banned pieces.
    weights = {name: array.copy() for name, array in model.weights.items()}
    weights["decoder/0/feed_forward/norm/gain"][:] = 0
    weights["decoder/0/feed_forward/norm/bias"][:] = 1
    target = model.vocabularies.target
    weights["target_embedding"][target.banned_ids] = 5
    folder = export_ctranslate2(dataclasses.replace(model, weights=weights), tmp_path, "int8")
    (result,) = ctranslate2.Translator(str(folder)).translate_batch([["a"]], max_decoding_length=3)
    assert not set(result.hypotheses[0]) & {target.pieces[i] for i in target.banned_ids}


def test_each_export_takes_the_next_version_and_holds_the_tokeniser(model, tmp_path):
    (tmp_path / "7").mkdir()
    folder = export_ctranslate2(model, tmp_path, "float32")
    assert folder == tmp_path / "8"
    assert (folder / "sentencepiece.model").read_bytes() == model.vocabularies.source.model


def test_a_failed_export_leaves_no_folder(model, tmp_path, monkeypatch):
    def full_disk(folder, vocabularies):
        raise OSError("No space left on device")

    monkeypatch.setattr("t2t_keras.export.ctranslate2.write_vocabularies", full_disk)
    with pytest.raises(OSError):
        export_ctranslate2(model, tmp_path, "float32")
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_an_export_beside_a_saved_model_warns(model, tmp_path, caplog):
    (tmp_path / "1").mkdir()
    (tmp_path / "1" / "saved_model.pb").touch()
    export_ctranslate2(model, tmp_path, "float32")
    assert "TF Serving cannot load" in caplog.text


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"encoder": {"window": 3}}, "--window=3"),
        ({"decoder": {"window": 2}}, "--window=2"),
        ({"d_k": 4}, "--d_k=4 .* --d_v=8"),
        ({"encoder": {"norm_epsilon": 1e-12}}, "norm_epsilon"),
        ({"qk_norm": True}, "--qk_norm"),
    ],
)
def test_what_it_cannot_express_is_refused_by_name(settings, name, tmp_path):
    with pytest.raises(UserError, match=name):
        export_ctranslate2(tiny_model(**settings), tmp_path / "export", "float32")
    assert not (tmp_path / "export").exists()


def test_an_unknown_quantization_is_refused(model, tmp_path):
    with pytest.raises(UserError, match="int4 .* float32 or int8"):
        export_ctranslate2(model, tmp_path, "int4")
