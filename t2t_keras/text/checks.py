"""What can be wrong with a translation. A flag says that no candidate passed that check."""

import functools
from collections import Counter
from collections.abc import Iterable

import regex

from t2t_keras.text.clauses import count_clauses
from t2t_keras.text.copies import copied_phrases, is_copy, plain_words
from t2t_keras.text.likeness import words_of
from t2t_keras.text.masks import Mask
from t2t_keras.text.numbers import numbers_differ
from t2t_keras.text.punctuation import loses_brackets, lost_signs
from t2t_keras.text.sentences import has_words

NUMBERS, LOOP, LIMIT, SHORT = "numbers changed", "loops", "hit the length limit", "far too short"
UNCOVERED, UNCHANGED, SIGNS = "leaves a part out", "unchanged", "lost a bracket or a sign"
LONG = "far too long"
PARTLY_UNCHANGED = "leaves words untranslated"
COPIES = {UNCHANGED, PARTLY_UNCHANGED}
PLACEHOLDER, TERM = "a placeholder was put back", "a term was put in"
UNSPELT = "lacks a character that the model cannot write"
LONGEST_LABEL = 4  # Words. In so short a text, attention does not show a word that is left out.
MANY_CLAUSES = 6  # Among more, a model may say one twice in place of another.

_HAN, _SYLLABLE = regex.compile(r"\p{Han}"), regex.compile(r"[\p{Hangul}\p{Hiragana}\p{Katakana}]")


@functools.lru_cache(maxsize=1024)  # Each step of a repair asks for the best candidate again.
def faults(source: str, translation: str) -> tuple[str, ...]:
    """Those that show in the two texts."""
    found = {
        NUMBERS: numbers_differ(source, translation),
        LOOP: _loops(translation) and not _loops(source),
        SHORT: _is_short(source, translation),
        LONG: _length(translation) > 3 * _length(source) + 15,
        SIGNS: loses_brackets(source, translation) or bool(lost_signs(source, translation)),
        UNCHANGED: is_copy(source, translation),
    }
    found[PARTLY_UNCHANGED] = not found[UNCHANGED] and bool(copied_phrases(source, translation))
    return tuple(flag for flag, is_found in found.items() if is_found)


def may_leave_part_out(source: str, translation: str) -> bool:
    """A quick test, which spares most sentences a look at their attention."""
    ratio = _relative_length(source, translation)
    is_cut_off = source.endswith(".") and translation[-1:].isalnum()
    has_fewer_clauses = count_clauses(translation) < count_clauses(source)
    if count_clauses(source) > MANY_CLAUSES:
        return True
    return len(source) >= 25 and ratio < (1.05 if is_cut_off or has_fewer_clauses else 0.9)


def lacks_words_of(source: str, translation: str, others: Iterable[str]) -> bool:
    """Whether a label's short translation is one of the others with words left out."""
    if _relative_length(source, translation) >= 0.72:
        return False
    words = words_of(translation.casefold())
    is_short = len(words) < len(words_of(source)) <= LONGEST_LABEL
    return is_short and any(set(words) < set(words_of(each.casefold())) for each in others)


def count_untranslated(source: str, translation: str) -> int:
    """The words that it copies, or all if it dodges them by saying less or one thing twice."""
    words, found = plain_words(source), plain_words(translation)
    repeats = len(set(found)) < len(found) and len(set(words)) == len(words)
    if repeats or _relative_length(source, translation) < 0.7:
        return len(words)
    stems = {*found, *(word[:-1] for word in found)}  # Another last letter is a dodge too.
    return sum(word in stems or word[:-1] in found for word in words)


def _is_short(source: str, translation: str) -> bool:
    if plain_words(source) and not has_words(translation):
        return True
    is_phrase = len(source) >= 30 or len(source) >= 10 and " " in source
    return is_phrase and _relative_length(source, translation) < 0.45


def _relative_length(source: str, translation: str) -> float:
    return _length(translation) / _length(source)


@functools.lru_cache(maxsize=1024)  # Most checks of a candidate ask for it.
def _length(text: str) -> int:
    return len(text) + 2 * len(_HAN.findall(text)) + len(_SYLLABLE.findall(text))


def _loops(text: str) -> bool:
    words = regex.findall(r"\w+", Mask.replace(text, lambda _: " ").casefold())
    trigrams = Counter(zip(words, words[1:], words[2:], strict=False))
    is_stuck = regex.search(r"(\pL{2,10})\1{4}", text)
    return bool(is_stuck) or any(n >= 3 or len(set(each)) == 1 for each, n in trigrams.items())
