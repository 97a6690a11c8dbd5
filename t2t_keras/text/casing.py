"""Text in capitals, which no model has seen much of, as it would be written otherwise."""

from collections.abc import Callable, Iterable

import regex

_WORD = regex.compile(r"(?<![\pL\d])(?!X\d)\pL+(?:['’]\pL+)*")
_CAPITALS = regex.compile(r"\p{Lu}{4}|\p{Lu}{2}\W+\p{Lu}{2}")
_SENTENCE_START = regex.compile(r"(?:^|[.!?] )[^\pL\d]*\K\pL")


def is_in_capitals(text: str) -> bool:
    """A short abbreviation alone is not."""
    return text.isupper() and bool(_CAPITALS.search(text))


def recased(text: str, encode: Callable[[Iterable[str]], list[list[int]]]) -> str:
    """Each word in the case that the model knows best: the fewest and the commonest pieces."""
    words = list(set(_WORD.findall(text)))
    forms = [form for word in words for form in (word.lower(), word.capitalize(), word)]
    costs = {form: (len(ids), sum(ids)) for form, ids in zip(forms, encode(forms), strict=True)}
    best = {
        word: min(forms[3 * n : 3 * n + 3], key=costs.__getitem__) for n, word in enumerate(words)
    }
    text = _WORD.sub(lambda word: best[word[0]], text)
    return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)
