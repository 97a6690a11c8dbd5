import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras.decoding.splitting import Splitter
from t2t_keras.text import splitting
from tests import tiny


def split(text, limit, every_sentence=False):
    """In the graph and in Python, which have to agree."""
    vocabulary = tiny.vocabularies().source
    (ids,) = vocabulary.encode([text])
    starts = Splitter(vocabulary.pieces, limit, every_sentence)(
        tf.constant(ids), tf.zeros(len(ids), tf.int32)
    )
    parts = np.split(ids, np.flatnonzero(starts)[1:])
    in_python = splitting.Splitter(vocabulary.pieces, limit, every_sentence)(ids)
    assert in_python == [part.tolist() for part in parts]
    assert max(map(len, parts)) <= limit
    return [vocabulary.decode(part) for part in parts]


def test_a_text_that_fits_stays_whole():
    assert split("The dog sees. The man buys.", 50) == ["The dog sees. The man buys."]


def test_a_long_text_is_cut_at_sentence_ends():
    sentences = ['He says "the dog sees."', "Must the man buy e.g. the apple?", "The king helps!"]
    assert split(" ".join(sentences), 26) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Smith met Dr. J. Doe in the U.S. Army.", "So did I.", "Really?!", "No.", "Yes"],
        ["Am 3. Oktober, z.B. Montag.", "Es kostet 3.50.", "„Wer?“ fragte er."],
        ["« Oui. »", "Été… et puis.", "(It was 1990.)", "Then."],
        ["他来了。", "她说：「好。」", "走吧！"],
    ],
)
def test_every_sentence_is_a_part_on_request(sentences):
    space = "" if sentences[0].endswith("。") else "  "
    assert split(space.join(sentences), 99, every_sentence=True) == sentences


def test_a_long_sentence_is_cut_at_spaces():
    text = " ".join(["the beautiful teachers visit"] * 9)
    assert " ".join(split(text, 12)) == text


def test_a_long_word_is_cut_between_characters():
    assert "".join(split("中文字" * 9, 8)) == "中文字" * 9


@given(st.text("ab. A?ü中🦜。”1", min_size=1).filter(str.strip), st.integers(5, 12), st.booleans())
def test_no_character_is_lost(text, limit, every_sentence):
    assert "".join(split(text, limit, every_sentence)).replace(" ", "") == text.replace(" ", "")
