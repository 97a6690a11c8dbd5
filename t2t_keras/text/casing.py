"""Text in capitals, which no model has seen much of, as it would be written otherwise."""

from collections.abc import Callable, Iterable

import regex

from t2t_keras.text.masks import MASK

LONGEST_HEADLINE = 15  # Words. A longer text with so many capitals is a list of names.

_WORD = regex.compile(rf"(?<![\pL\d])(?!{MASK})\pL+(?:['’]\pL+)*")
_CAPITALS = regex.compile(r"\p{Lu}{4}|\p{Lu}{2}\W+\p{Lu}{2}")
_SENTENCE_START = regex.compile(r"(?:^|[.!?] )[^\pL\d]*\K\pL")


def is_in_capitals(text: str) -> bool:
    """A short abbreviation alone is not."""
    return text.isupper() and bool(_CAPITALS.search(text))


def recased(text: str, cut: Callable[[Iterable[str]], list[list[int]]]) -> str:
    """Each word in the case that the model knows best: the fewest and the commonest pieces."""
    words = list(set(_WORD.findall(text)))
    forms = [form for word in words for form in (word.lower(), word.capitalize(), word)]
    costs = {form: (len(ids), sum(ids)) for form, ids in zip(forms, cut(forms), strict=True)}
    best = {
        word: min(forms[3 * n : 3 * n + 3], key=costs.__getitem__) for n, word in enumerate(words)
    }
    text = _WORD.sub(lambda word: best[word[0]], text)
    return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)


def is_headline(text: str) -> bool:
    words = [word for word in _WORD.findall(text) if word.istitle() or word.islower()]
    return sum(map(str.istitle, words)) > len(words) / 2 and len(words) <= LONGEST_HEADLINE


def in_small_letters(text: str) -> str:
    """A model copies a word with a capital as a name, which in a sentence it mostly is."""
    count = 0 if is_headline(text) else 1
    return _WORD.sub(
        lambda word: word[0].lower() if word[0].istitle() else word[0], text, count=count
    )


def with_capitals_of(source: str, translation: str) -> str:
    """On its first letter, and on the words that it copies."""
    capitals = {word.lower(): word for word in _WORD.findall(source)[1:]}
    translation = _WORD.sub(lambda word: capitals.get(word[0], word[0]), translation)
    return with_first_capital_of(source, translation)


def with_first_capital_of(source: str, translation: str) -> str:
    return translation[:1].upper() + translation[1:] if source[:1].isupper() else translation


def as_later_clause(translation: str, cut: Callable[[Iterable[str]], list[list[int]]]) -> str:
    """Without the capital that a model begins with, unless the word is better known with it."""
    if not (word := _WORD.match(translation)) or not word[0].istitle():
        return translation
    small, capital = cut([word[0].lower(), word[0]])
    is_small = (len(small), sum(small)) < (len(capital), sum(capital))
    return word[0].lower() + translation[word.end() :] if is_small else translation
