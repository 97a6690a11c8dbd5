"""Where a text is cut, and attention between words. These need no browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras.config.direction import Direction
from t2t_keras.server.parts import cut, results_by_parts
from t2t_keras.server.word_attention import word_attention
from t2t_keras.text.placeholders import formats
from t2t_keras.translation.memory import Memory
from tests import engines
from tests.server.page.scripted import Backwards, backwards

EN_DE = Direction("en", "de")
WRAPPED = (
    "This line is as long as a line that an editor has\nwrapped in the middle of its sentence."
)
PLURAL = "{n, plural,\n  one {One file}\n  other {# files}\n}"
SENTENCE = "The cat of Dr. Smith sees a <b>dog. A big</b> one. "
SCRAPS = [*engines.RUBBISH, " ", " ", "\n", "\n\n", ". ", "\u200b", "e\u0301", "&uuml;", PLURAL]


def translator():
    made = engines.translator(str)
    made.engine = Backwards(backwards)
    return made


@pytest.mark.parametrize(
    "parts",
    [
        [WRAPPED, "Next"],
        ["<b>One\nTwo</b>", "Three"],
        ['See <a\nhref="x">this</a>', "Next"],
        ["<pre>One\nTwo</pre>", "<p>Three", "Four</p>"],
        ["<!-- One\nTwo -->", PLURAL],
        ["Cafe\u0301 f&uuml;r\u200b %s", "<i>Ne\u0301e\nto</i>"],
        [SENTENCE * 20 + WRAPPED],
    ],
)
def test_a_text_is_cut_only_where_a_line_ends_for_good(parts):
    gaps = [" ", *[" \n\n"] * (len(parts) - 1), "\n"]
    assert cut(" " + " \n\n".join(parts) + "\n", EN_DE, None) == (gaps, parts)


def test_a_long_paragraph_is_cut_into_sentences_unless_the_memory_has_it():
    text = (SENTENCE * 20).strip()
    assert cut(text, EN_DE, None)[1] == [SENTENCE.strip()] * 20
    assert cut(text, EN_DE, None, splits_sentences=False)[1] == [text]
    assert cut(f"Hi\n{text}", EN_DE, Memory.of({text: "Kurz"}, EN_DE))[1] == ["Hi", text]


def test_chinese_sentences_get_a_space_between_their_translations():
    for target, gap in (("en", " "), ("ja", "")):
        gaps, _ = cut("我有一只狗。" * 101, Direction("zh", target), None)
        assert gaps == ["", *[gap] * 100, ""]


def test_no_part_makes_up_a_placeholder_beside_the_real_ones_of_another():
    inventing = engines.in_english(lambda text: f"{text} %d")
    ((best,),) = results_by_parts(inventing, ["Hello %s\nNice day"], 1)
    assert formats(best.text) == {"%s": 1}


def test_a_text_has_alternatives_although_one_of_its_parts_has_none():
    blank, ranked = results_by_parts(translator(), [" ", "My dog.\n12"], 2)
    assert [each.text for each in blank + ranked] == [" ", "dogo Myo.\n12", "doga Mya.\n12"]


def test_a_word_attends_to_its_own_source_in_each_sentence():
    text, translation = "1. My %s dog. A {cat} sees %s", "1. dogo %s Myo. %s seeso {cat} A"
    source, target, shares, truncated = word_attention(translator(), text, translation)
    assert (source, target, truncated) == (text.split(), translation.split(), False)
    assert not any(shares[0])
    assert [row.index(max(row)) for row in shares[1:]] == [3, 2, 1, 7, 6, 5, 4]


def test_attention_shows_the_first_sentences_and_a_plurals_branches():
    found = word_attention(translator(), "My dog. " * 7, "Dogo myo. " * 7)
    assert (found.source, found.truncated) == (["My", "dog."] * 5, True)
    assert word_attention(translator(), PLURAL, PLURAL).source == ["One", "file", "#", "files"]


@pytest.mark.parametrize("text", ["%s 12", "My dog " * 200, "1\n" * 1001 + "My dog"], ids=len)
def test_a_text_with_no_sentence_or_too_many_words_has_no_attention(text):
    assert word_attention(translator(), text, text).shares == []


@given(*[st.lists(st.sampled_from(SCRAPS), max_size=20).map("".join)] * 2)
def test_any_text_is_cut_without_loss_and_has_attention_to_any_other(text, other):
    gaps, parts = cut(text, EN_DE, None)
    assert "".join(gap + part for gap, part in zip(gaps, [*parts, ""], strict=True)) == text
    found = word_attention(translator(), text, other)
    assert [len(row) for row in found.shares] == [len(found.source)] * len(found.target)
