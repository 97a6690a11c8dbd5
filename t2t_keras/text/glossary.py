"""The user's terms: finding them in a source, and telling whether a translation uses them."""

import functools
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import regex

from t2t_keras.text.alignment import TOKEN
from t2t_keras.text.languages import Language

LONG_WORD = 5  # From this length, a word may be part of a compound, or change its last vowel.
# A source word's plural, and what stands in place of that ending in the term.
_ENGLISH_PLURALS = {r"(?<=\w\w[^s])(?<!^new)s": "", "(?<=[sxzo]|[cs]h)es": "", r"(?<=\w\w)ies": "y"}
_OTHER_PLURALS = {rf"(?<=\w{{3}}){ending}": "" for ending in ("s", "x", "es", "n", "en", "e")}
# What may follow a whole term, and what may take the place of its last vowel.
_ENDINGS = {
    "de": ("e[mnrs]?|ern|ns?|s|nen|s?se[ns]?", "en"),
    "en": ("e?s|e?d|ing", "ie[sd]"),
    "fr": ("e?s?|x", "(?!)"),
}
_OTHER_ENDINGS = r"\w{1,3}", r"[aeiouyăąęаеиоуыэюяь]\w{0,2}"
_WITHOUT_COMPOUNDS = ("en", "fr", "es", "it", "pt", "ro")


class Term(NamedTuple):
    start: int  # In the source.
    end: int
    target: str
    language: str = ""  # The target's.

    def is_used_in(self, translation: str) -> bool:
        """As it is, with an ending, in a compound, or with an adjective that agrees."""
        pattern = _pattern(self.target.casefold(), self.language)
        return bool(pattern.search(translation.casefold()))


class Glossary:
    """A lookup for each word, so the number of terms costs no time. The last of a term wins."""

    def __init__(
        self,
        terms: Mapping[str, str] | Iterable[tuple[str, str]],
        source_lang: str = "",
        target_lang: str = "",
    ) -> None:
        self.terms: dict[tuple[str, ...], str] = {}
        self._lengths: dict[str, set[int]] = {}  # By the first word.
        self._language = Language.of(target_lang).code
        plurals = (
            _ENGLISH_PLURALS if Language.of(source_lang).code in ("en", "") else _OTHER_PLURALS
        )
        self._plurals = {regex.compile(f"{old}$"): new for old, new in plurals.items()}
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
                keys = self._keys([token[0] for token in some])
                if target := next(filter(None, map(self.terms.get, keys)), None):
                    found.append(Term(some[0].start(), some[-1].end(), target, self._language))
                    at += length - 1
                    break
            at += 1
        return found

    def _keys(self, words: list[str]) -> Iterator[tuple[str, ...]]:
        *first, last = (word.casefold() for word in words)
        yield from (tuple(words), (*first, last))
        if words[-1][:-1].isupper():  # As in URLs.
            yield *words[:-1], words[-1].removesuffix("s")
        for ending, singular in self._plurals.items():
            yield *first, ending.sub(singular, last)


@functools.lru_cache(maxsize=4096)
def _pattern(term: str, language: str) -> regex.Pattern[str]:
    if not regex.match(r"[\p{LC}\d]", term):  # Its script has no spaces, or joins its words.
        return regex.compile(regex.escape(term))
    *first, last = term.split()
    ending, other_vowel = _ENDINGS.get(language, _OTHER_ENDINGS)
    forms = [rf"{regex.escape(last)}(?:{ending})?"]
    if len(last) >= LONG_WORD and last[-1] in "aoyаяоыйь":
        forms.append(rf"{regex.escape(last[:-1])}(?:{other_vowel})")
    if language == "de":  # Buch and Bücher.
        forms.append(regex.sub("[aou]", _with_umlaut, regex.escape(last)) + "(?:ern?|en?)")
    stems = [word[:-1] if len(word) >= LONG_WORD else word for word in first]
    words = "".join(rf"{regex.escape(stem)}\w{{0,3}}\s" for stem in stems)
    if len(term) >= LONG_WORD and language not in _WITHOUT_COMPOUNDS:
        forms.append(rf"{regex.escape(last)}\w{{4,}}")
        return regex.compile(rf"(?:(?<!\w)|(?<=\w{{3}})){words}(?:{'|'.join(forms)})(?!\w)")
    return regex.compile(rf"(?<!\w){words}(?:{'|'.join(forms)})(?!\w)")


def _with_umlaut(vowel: regex.Match[str]) -> str:
    return f"[{vowel[0]}{'äöü'['aou'.index(vowel[0])]}]"


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
