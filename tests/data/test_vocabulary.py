import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras.base.errors import UserError
from t2t_keras.text.cleaning import clean
from t2t_keras.vocabulary.sentence_pieces import SentencePieces, learn_vocabulary
from tests import tiny


def round_trip(text):
    vocabulary = tiny.vocabularies().source
    return vocabulary.decode(vocabulary.encode([text])[0])


@pytest.mark.parametrize("text", ["ﬁ ½ ² Ａ …", "🦜 中文 ẞ", "a  b\tc\u00a0d", "<unk> </s> ⁇"])
def test_rare_and_compatibility_characters_come_back_unchanged(text):
    assert round_trip(text) == text


@given(st.text())
def test_any_text_comes_back(text):
    assert round_trip(text) == clean(text)


def test_decomposed_accents_get_the_pieces_of_composed_ones():
    first, second = tiny.vocabularies().source.encode(["Mädchen", "Ma\u0308dchen"])
    assert first == second


def test_a_corpus_that_cannot_fill_the_vocabulary_gets_a_smaller_one():
    vocabulary = learn_vocabulary(["a dog", "ein Hund"], 37_000)
    assert vocabulary.size < 400
    assert SentencePieces(vocabulary.model).pieces == vocabulary.pieces


def test_more_characters_than_pieces_names_the_size_that_is_needed():
    with pytest.raises(UserError, match="--vocab_size=300 .* give 2260"):
        learn_vocabulary(["".join(map(chr, range(0x4E00, 0x4E00 + 1000)))], 300)
