"""How alike two texts are, and their words as a memory compares them."""

import functools
from collections.abc import Set

import regex

from t2t_keras.text.alignment import TOKEN
from t2t_keras.text.masks import MASK

STEM_LETTERS = 6
_LETTERS = regex.compile(r"\w+")
_WORD = regex.compile(rf"(?!{MASK})\w")


def likeness(first: str, second: str) -> float:
    """From 0 to 1: the Dice coefficient of their letters, three at a time."""
    ours, theirs = trigrams(first), trigrams(second)
    return 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))


@functools.lru_cache(maxsize=4096)
def trigrams(text: str) -> Set[str]:
    spaced = " ".join(["", *_LETTERS.findall(text.casefold()), ""])
    return {spaced[at : at + 3] for at in range(len(spaced) - 2)}


def words_of(text: str) -> list[str]:
    """Without masks and signs."""
    return [token for token in TOKEN.findall(text) if _WORD.match(token, concurrent=False)]


def stem(word: str) -> str:
    """Rough, so that it needs no rules for each language."""
    return word.casefold().removesuffix("s")[:STEM_LETTERS] or word
