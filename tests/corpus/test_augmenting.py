import re

from t2t_keras.corpus.augmenting import augmented, without_stop, word_pairs
from t2t_keras.corpus.pairs import Pair
from t2t_keras.formats.lines import read_lines

PAIR = Pair(
    "Maria paid 1,050 euros to Anton at 9:30.", "Maria zahlte um 9.30 Uhr 1.050 Euro an Anton."
)


def test_both_sides_change_alike():
    copies = list(augmented([PAIR] * 600, [PAIR], seed=1))
    assert copies == list(augmented([PAIR] * 600, [PAIR], seed=1))
    shape = r"(?i)(.+) paid 1,050 euros to (.+) at (\d+):(\d+)(\.?)"
    for source, target in copies:
        one, other, hour, minute, stop = re.fullmatch(shape, source).groups()
        assert int(hour) < 24 and int(minute) < 60
        expected = f"{one} zahlte um {hour}.{minute} Uhr 1.050 Euro an {other}{stop}"
        assert target == (expected.upper() if source.isupper() else expected)
    sources = [source for source, _ in copies]
    kinds = r"^X1 .* X2 ", r"^Marton ", r"^MARIA PAID", r"30$", r" 23:\d\d\."
    assert all(any(re.search(kind, source) for source in sources) for kind in kinds)


def test_numbers_that_a_translation_rewrites_stay():
    pair = Pair("It opens at 3 pm!", "Es öffnet um 15 Uhr!")
    assert set(augmented([pair] * 300, [], seed=1)) <= {Pair(*map(str.upper, pair))}


def test_times_in_digits_get_more_copies_where_they_are_rare():
    timed = Pair("At 2:30!", "Um 2.30 Uhr!")
    rare = len(set(augmented([timed], [timed, *[Pair("?", "?")] * 3000], seed=1)))
    assert rare > 25 > 5 > len(set(augmented([timed], [timed] * 3000, seed=1)))


def test_an_ordinal_keeps_the_digits_that_its_ending_needs():
    copies = list(augmented([Pair("2nd of 12!", "2. von 12!")] * 50, [], seed=1))
    assert {source[:2].lower() for source, _ in copies} == {"2n"}
    assert any(re.search(r" \d{3}!", source) for source, _ in copies)


def test_only_a_lone_stop_on_both_sides_goes():
    assert without_stop(Pair("Go.", "走。")) == ("Go", "走")
    for pair in (Pair("Well...", "Nun..."), Pair("Go.", "Geh!"), Pair(".", ".")):
        assert without_stop(pair) == pair


def test_the_dictionary_of_a_real_corpus_has_words_in_their_usual_case(real_data):
    sides = (read_lines(real_data / "multi30k" / f"train.{each}.gz") for each in ("en", "de"))
    words = dict(word_pairs(list(map(Pair, *sides))))
    known = {"dog": "Hund", "water": "Wasser", "two": "zwei", "children": "Kinder", "and": "und"}
    assert known.items() <= words.items() and len(words) > 500
