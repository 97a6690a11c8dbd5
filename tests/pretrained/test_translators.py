import json

import numpy as np
import pytest
import sentencepiece
import tensorflow as tf
from safetensors.numpy import load_file, save_file

from t2t_keras import Translator, UserError
from t2t_keras.decoding.pipeline import build_model
from t2t_keras.export import text_ops
from t2t_keras.pretrained.loading import open_model
from tests import tiny
from tests.pretrained import translators
from tests.pretrained.translators import make_marian, make_t5

SOURCE, TARGET = [17, 30, 41, 8, 9, 50, 12, 13, 14, 15, 1], [99, 60, 7, 20, 21, 22, 23, 24, 25]
TEXTS = ["The dog </s> is <pad> >>deu<< here.", "ﬁve ² {dogs} 😀😀 é", "", "a  b\u00a0c\td"]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (make_t5, translators.t5_logits),
        (lambda folder: make_t5(folder, later=True), translators.t5_logits),
        (make_marian, translators.marian_logits),
    ],
    ids=["t5", "t5 1.1", "marian"],
)
def test_our_model_computes_what_theirs_does_from_its_padding_piece(tmp_path, make, expected):
    trained = open_model(make(tmp_path / "model"))
    pieces = trained.vocabularies.target
    assert pieces.start_id == pieces.pad_id in pieces.banned_ids
    target = [pieces.start_id, *TARGET]
    logits = build_model(trained)(
        {"source": tf.constant([SOURCE]), "target": tf.constant([target])}
    )
    np.testing.assert_allclose(logits[0], expected(tmp_path / "model", SOURCE, target), atol=1e-4)


@pytest.mark.parametrize(
    ("family", "settings", "is_used"),
    [
        ("marian", {}, False),
        ("marian", {"tie_word_embeddings": False}, True),
        ("t5", {"tie_word_embeddings": True}, False),
        # As `transformers` 5 saves a T5 1.1.
        ("t5", {"tie_word_embeddings": True, "scale_decoder_outputs": False}, True),
    ],
)
def test_the_config_says_whether_a_stored_output_layer_is_used(
    request, copy, family, settings, is_used
):
    folder = copy(request.getfixturevalue(family))
    tensors = load_file(folder / "model.safetensors")
    (table,) = (array for name, array in tensors.items() if name.endswith("shared.weight"))
    save_file(tensors | {"lm_head.weight": -table}, folder / "model.safetensors")
    edit(folder / "config.json", **settings)
    weights = open_model(folder).weights
    output = weights.get("output_embedding", weights["target_embedding"])
    np.testing.assert_array_equal(output, -table if is_used else table)


def test_marians_ids_are_those_of_its_json_file(marian):
    ids = json.loads((marian / "vocab.json").read_text())
    for side, vocabulary in zip(("source", "target"), open_model(marian).vocabularies, strict=True):
        text = "The dog sieht den Hund."
        pieces = sentencepiece.SentencePieceProcessor(f"{marian}/{side}.spm").encode(
            text, out_type=str
        )
        assert vocabulary.encode([text]) == [[ids.get(piece, ids["<unk>"]) for piece in pieces]]
        assert vocabulary.end_id == ids["</s>"] != 0


@pytest.mark.parametrize("family", ["t5", "marian"])
def test_the_exports_tokeniser_is_pythons_and_markers_stay_text(request, family):
    vocabulary = open_model(request.getfixturevalue(family)).vocabularies.source
    ids, exported = vocabulary.encode(TEXTS), text_ops.tokenizer(vocabulary)
    assert exported.tokenize(text_ops.clean(tf.constant(TEXTS))).to_list() == ids
    assert not {vocabulary.end_id, *vocabulary.banned_ids} & set(ids[0])
    texts = text_ops.clean(exported.detokenize(tf.ragged.constant(ids))).numpy()
    assert [text.decode() for text in texts] == list(map(vocabulary.decode, ids))
    assert vocabulary.decode(ids[3]) == "a b c d"
    assert vocabulary.unspellable(["the {dog} 😀😀"]) == ["{", "}", "😀", "😀"]


def test_every_sentence_of_a_split_text_gets_the_prefix(t5):
    trained = tiny.load(t5, "en", "fr")
    source = trained.vocabularies.source
    assert list(source.prefix_ids) == source.encode(["a French:"])[0]
    translator = Translator(trained.with_decoding(split_sentences=True, extra_length=3))
    sentences = ["The dog sleeps.", "The cat sings."]
    whole, *parts = translator.n_best([" ".join(sentences), *sentences], 1)
    assert whole[0].score == pytest.approx(sum(part[0].score for part in parts), abs=1e-3)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    tags = [">>deu<<", ">>fra<<", ">>cmn_Hans<<", ">>cmn_Hant<<", ">>pt_br<<", ">>pt<<"]
    return make_marian(tmp_path_factory.mktemp("models") / "tagged", tags, "en+nl")


@pytest.mark.parametrize(
    ("language", "tag"),
    [
        ("de", "deu"),
        ("DE-at", "deu"),
        ("zh", "cmn_Hans"),
        ("zh_TW", "cmn_Hant"),
        ("pt-BR", "pt_br"),
        ("pt", "pt"),
    ],
)
def test_a_language_picks_its_tag_which_no_output_may_hold(tagged, language, tag):
    source, target = tiny.load(tagged, "en", language).vocabularies
    (prefix,) = source.prefix_ids
    assert source.pieces[prefix] == f">>{tag}<<"
    assert prefix in target.banned_ids


def test_a_group_of_sources_that_no_card_lists_takes_any_language(tmp_path):
    info = tiny.load(make_marian(tmp_path / "m", source_lang="ROMANCE"), "it").info
    assert (info.source_lang, info.target_lang) == ("it", "de")


@pytest.mark.parametrize(
    ("family", "flags", "message"),
    [
        ("t5", [], "several directions: give --source_lang and --target_lang for en to de or fr."),
        ("t5", ["--target_lang=es"], "cannot translate with --target_lang=es: give"),
        (
            "marian",
            ["--source_lang=de", "--target_lang=en"],
            " for en to de, or try the model hf://Helsinki-NLP/opus-mt-de-en.",
        ),
        ("tagged", ["--target_lang=ja"], "en or nl to deu, fra, cmn_Hans, cmn_Hant, pt_br or pt."),
    ],
)
def test_a_direction_that_is_lacking_gets_the_list(cli, request, family, flags, message):
    open_model(folder := request.getfixturevalue(family))
    status, out, err = cli("attention", f"--model_dir={folder}", "--text=a", *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_changed_folder_is_converted_again(t5, copy):
    folder = copy(t5)
    before = open_model(folder).weights["target_embedding"]
    tensors = load_file(folder / "model.safetensors")
    save_file({name: -array for name, array in tensors.items()}, folder / "model.safetensors")
    np.testing.assert_array_equal(open_model(folder).weights["target_embedding"], -before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: edit(f / "config.json", tie_word_embeddings=False), "lacks the weight lm_head"),
        (lambda f: edit(f / "config.json", num_layers=1), "weights that are not supported"),
        (lambda f: edit(f / "config.json", vocab_size=9), "more tokens than its config"),
        (lambda f: edit(f / "config.json", feed_forward_proj="mish"), "mish, which is not"),
        (lambda f: (f / "added_tokens.json").write_text('{"{": 151}'), "such as '{'"),
        (lambda f: (f / "spiece.model").write_bytes(b"cut"), "spiece.model is missing or damaged"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "has damaged weights"),
        (lambda f: (f / "model.safetensors").unlink(), "run `python -c .*ForSeq2SeqLM"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(t5, copy, change, message):
    change(folder := copy(t5))
    with pytest.raises(UserError, match=message):
        open_model(folder)
