"""The user's terms: finding them in a source, and telling whether a translation uses them."""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import regex

from t2t_keras.text.alignment import TOKEN

LONG_WORD = 5  # From this length, a word may end a compound, or change its last vowel.
_ENDINGS = ("s", "es", "n", "en", "e")  # Of plurals, after a source term.


class Term(NamedTuple):
    start: int  # In the source.
    end: int
    target: str


class Glossary:
    """A lookup for each word, so the number of terms costs no time. The last of a term wins."""

    def __init__(self, terms: Mapping[str, str] | Iterable[tuple[str, str]]) -> None:
        self.terms: dict[tuple[str, ...], str] = {}
        self._lengths: dict[str, set[int]] = {}  # By the first word.
        for source, target in terms.items() if isinstance(terms, Mapping) else terms:
            # IT is a term, and "it" is not.
            words = TOKEN.findall(_nfc(source if source.isupper() else source.casefold()))
            if words and target.strip():
                self.terms[tuple(words)] = " ".join(_nfc(target).split())
                self._lengths.setdefault(words[0].casefold(), {1}).add(len(words))

    def find(self, text: str) -> list[Term]:
        """From the left, the longest that fits."""
        tokens, found, at = list(TOKEN.finditer(text)), [], 0
        while at < len(tokens):
            for length in sorted(self._lengths.get(tokens[at][0].casefold(), {1}), reverse=True):
                some = tokens[at : at + length]
                if target := self._look_up([token[0] for token in some]):
                    found.append(Term(some[0].start(), some[-1].end(), target))
                    at += length - 1
                    break
            at += 1
        return found

    def _look_up(self, words: list[str]) -> str | None:
        *first, last = (word.casefold() for word in words)
        stems = [last.removesuffix(each) for each in _ENDINGS if len(last) - len(each) >= 4]
        keys = [tuple(words), *((*first, each) for each in (last, *stems))]
        return next(filter(None, map(self.terms.get, keys)), None)


def uses(translation: str, term: str) -> bool:
    """As it is, or inflected: with an ending, in a compound, or with an adjective that agrees."""
    *first, last = term.casefold().split()
    stems = [word[:-1] if len(word) >= LONG_WORD else word for word in first]
    if len(last) >= LONG_WORD and last[-1] in "aoyаяоыйь":
        last = last[:-1]
    pattern = r"\w{0,3}\s".join(map(regex.escape, [*stems, last]))
    if len(term) < LONG_WORD and regex.match(r"[\p{LC}\d]", term):
        pattern = rf"(?<!\w){pattern}\w{{0,3}}(?!\w)"
    return bool(regex.search(pattern, translation.casefold()))


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
