import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st

from t2t_keras.export import text_ops
from t2t_keras.text.cleaning import clean, spell
from tests.pretrained import checkpoints

ALPHABET = (
    checkpoints.RARE + "The dog [SEP]\t\0\x0b\x85\xa0\u200b\u2028\u3000\u0301\ufffd\ue000🦜，"
)


@pytest.fixture(scope="module", params=[False, True], ids=["cased", "uncased"])
def word_pieces(request, tmp_path_factory):
    folder = checkpoints.make_bert(tmp_path_factory.mktemp("models") / "bert", request.param)
    vocabulary = checkpoints.start(encoder_from=folder)[1][0]
    return vocabulary, text_ops.tokenizer(vocabulary)


@pytest.fixture(scope="module")
def byte_pieces(gpt2):
    return checkpoints.start(decoder_from=gpt2)[1][1]


@given(texts=st.lists(st.text(ALPHABET), min_size=1))
@example(texts=["é" * 100, "e" * 101, "σΣ ΣΣ.", "", checkpoints.RARE, ALPHABET])
def test_the_export_cuts_word_pieces_as_python_does(word_pieces, texts):
    vocabulary, tokenizer = word_pieces
    assert tokenizer.tokenize(text_ops.clean(tf.constant(texts))).to_list() == vocabulary.encode(
        texts
    )


def test_a_marker_in_a_text_stays_text(word_pieces, byte_pieces):
    for vocabulary in (word_pieces[0], byte_pieces):
        assert vocabulary.end_id not in vocabulary.encode(["a [SEP] <|endoftext|>"])[0]


@given(text=st.text(ALPHABET))
def test_byte_pieces_lose_nothing(byte_pieces, text):
    (ids,) = byte_pieces.encode([text])
    assert byte_pieces.decode(byte_pieces.framed(ids)) == clean(text)
    assert b"".join(spell(byte_pieces.pieces[each]) for each in ids) == clean(text).encode()


@given(rows=st.lists(st.lists(st.integers(0, 399)), min_size=1))
def test_the_export_joins_any_byte_pieces_as_python_does(byte_pieces, rows):
    ids = tf.ragged.constant(rows, tf.int32, ragged_rank=1)
    texts = text_ops.clean(text_ops.tokenizer(byte_pieces).detokenize(ids)).numpy()
    assert [text.decode() for text in texts] == list(map(byte_pieces.decode, rows))
