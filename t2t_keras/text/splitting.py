"""Cutting a text into parts that a model can take, and joining their translations.

It works on pieces. None spans a space, so cutting at a word gives the pieces of the two parts.
`decoding/splitting.py` makes the same cuts inside a SavedModel, and a test holds the two equal.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from t2t_keras.text.cleaning import WORD_START, spell

INSIDE_CHARACTER, INSIDE_WORD, BETWEEN_WORDS = range(3)
CONTINUATION_BYTE = regex.compile(r"<0x[89AB].>")
CLOSERS = "\"')]»«”“’」』"

# Patterns of whole words. A missed end costs less than a cut sentence, so they err that way.
_CLOSER = "[" + CLOSERS.replace("]", r"\]") + "]"
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|Gen|Sen|vs|Nr|Hr|Fr|Mme|Mlle|bzw|ca|vgl"
ONLY_CLOSERS = f"{_CLOSER}*"
_STOPS, _UNSPACED_STOPS = ".!?…؟।", "。！？"
STOPPED = f".*[{_STOPS}]{_CLOSER}*"
# An initial (but for the English "I"), "U.S.", an ordinal such as the German "3.", or a title.
ABBREVIATED = rf"[^\pL\pN]*([^\PLI]|(\pL\.)+\pL|\pN{{1,2}}|{_TITLES})\."
LOWER_CASE = r"[^\pL\pN]*\p{Ll}.*"
# Of a piece, as Chinese and Japanese have no spaces.
UNSPACED_STOP = f".*[{_UNSPACED_STOPS}]{_CLOSER}*"
_INNER_STOP = regex.compile(f"[{_STOPS}{_UNSPACED_STOPS}].")

Ids = list[int]


class Hypothesis(NamedTuple):
    ids: Ids  # With the end piece.
    score: float


class Splitter:
    def __init__(self, pieces: Sequence[str], limit: int, every_sentence: bool = False) -> None:
        """`limit` is the most pieces in a part. A text within it stays whole by default."""
        self.pieces, self.limit, self.every_sentence = pieces, limit, every_sentence

    def __call__(self, ids: Ids) -> list[Ids]:
        if not ids or len(ids) <= self.limit and not self.every_sentence:
            return [ids] if ids else []
        words = self._after_stops(ids, BETWEEN_WORDS, _ends_sentence)
        characters = self._after_stops(ids, INSIDE_WORD, regex.compile(UNSPACED_STOP).fullmatch)
        cuts = {at for at, word in words if not regex.fullmatch(LOWER_CASE, word)}
        cuts |= {0, len(ids), *(at for at, _ in characters)}
        sentences = (ids[start:end] for start, end in itertools.pairwise(sorted(cuts)))
        return [part for sentence in sentences for part in self._halved(sentence)]

    def _after_stops(
        self, ids: Ids, least: int, is_stop: Callable[[str], object]
    ) -> Iterator[tuple[int, str]]:
        """The place and text of each unit that follows a stop and any closing quotes behind it."""
        pieces = [self.pieces[piece] for piece in ids]
        starts = [at for at, piece in enumerate(pieces) if at == 0 or cut_before(piece) >= least]
        stopped = False
        for start, end in itertools.pairwise([*starts, len(ids)]):
            unit = b"".join(map(letters, pieces[start:end])).decode(errors="replace")
            if not regex.fullmatch(ONLY_CLOSERS, unit):
                if stopped:
                    yield start, unit
                stopped = bool(is_stop(unit))

    def _halved(self, ids: Ids) -> list[Ids]:
        """Cut at the best kind of place, nearest to the middle, until each part fits."""
        if len(ids) <= self.limit:
            return [ids]
        middle = (len(ids) - 1) / 2
        cut = max(
            range(1, len(ids)), key=lambda at: (cut_before(self.pieces[ids[at]]), -abs(at - middle))
        )
        return self._halved(ids[:cut]) + self._halved(ids[cut:])


def sentences_of(text: str) -> list[str]:
    """The same cuts in a text itself, with each character as a piece."""
    if not _INNER_STOP.search(text):
        return [text]
    parts = Splitter(text.replace(" ", WORD_START), len(text), True)(list(range(len(text))))
    return [text[part[0] : part[-1] + 1] for part in parts]


def join(parts: Sequence[Sequence[Hypothesis]]) -> list[Hypothesis]:
    """From each part's best hypotheses, those of the text: the i-th joins the i-th of each."""
    return [
        Hypothesis([piece for each in rank for piece in each.ids], sum(each.score for each in rank))
        for rank in zip(*parts, strict=False)
    ] or [Hypothesis([], 0.0)]


def cut_before(piece: str) -> int:
    if piece.startswith(WORD_START):
        return BETWEEN_WORDS
    return INSIDE_CHARACTER if CONTINUATION_BYTE.fullmatch(piece) else INSIDE_WORD


def letters(piece: str) -> bytes:
    return spell(piece).strip(b" ")


def _ends_sentence(word: str) -> bool:
    return bool(regex.fullmatch(STOPPED, word)) and not regex.fullmatch(ABBREVIATED, word)
