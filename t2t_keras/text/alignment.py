"""Which words of a translation stand for which characters of its source."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from t2t_keras.text.masks import MASK
from t2t_keras.text.splitting import letters

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# A word, a mask, a line's end, or any other character by itself.
TOKEN = regex.compile(rf"{MASK}|(?:(?!{MASK})[^\W{_UNSPACED}])+|\n|[^\s]\pM*")
LINE_END_WEIGHT = 1000  # So that a break never leaves the span that it is in.


class Attended(NamedTuple):
    """Cross-attention [target pieces, source pieces], without the prefix and the end pieces."""

    weights: np.ndarray
    source_pieces: Sequence[str]
    target_pieces: Sequence[str]


class Part:
    """A sentence and its translation. Without attention, they are taken to run side by side."""

    def __init__(self, source: str, target: str, attended: Attended | None = None) -> None:
        self.source, self.target = source, target
        spans = [token.span() for token in TOKEN.finditer(target)]
        self.tokens = np.array(spans, int).reshape(-1, 2)
        self._sums: np.ndarray | None = None
        # For each character of the source, the most attention that a piece gives it.
        self.peaks: np.ndarray | None = None
        if attended and attended.weights.size and spans:
            spelled = character_shares(source, attended.source_pieces)
            total = np.maximum(attended.weights.sum(1, keepdims=True), 1e-12)
            self.peaks = ((attended.weights / total).max(0)[:, None] * (spelled > 0)).max(0)
            written = character_shares(target, attended.target_pieces)
            by_character = written.T @ _mutual(attended.weights)
            by_token = np.array([by_character[start:end].sum(0) for start, end in spans])
            weights = by_token @ spelled
            weights /= np.maximum(weights.sum(1, keepdims=True), 1e-12)
            self._sums = np.pad(weights.cumsum(1), [(0, 0), (1, 0)])

    def shares(self, start: int, end: int) -> np.ndarray:
        """For each token of the target, how much of it comes from source[start:end]."""
        start, end = np.clip([start, end], 0, len(self.source))
        if self._sums is not None:
            return self._sums[:, end] - self._sums[:, start]
        scaled = self.tokens * len(self.source) / max(1, len(self.target))
        return np.diff(np.clip(scaled, start, end))[:, 0] / np.maximum(np.diff(scaled)[:, 0], 1e-9)


class Alignment:
    """Of a whole text, whose parts follow each other on both sides."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.source, self.target = (
            "".join(getattr(part, side) for part in parts) for side in ("source", "target")
        )
        self._starts = np.cumsum([0, *(len(part.source) for part in parts)]).tolist()
        self._first_tokens = np.cumsum([0, *(len(part.tokens) for part in parts)]).tolist()
        offsets = np.cumsum([0, *(len(part.target) for part in parts)])
        self.tokens = np.concatenate([p.tokens + at for p, at in zip(parts, offsets, strict=False)])
        is_line_end = np.array([self.target[start] == "\n" for start, _ in self.tokens], bool)
        self._weights = np.where(is_line_end, LINE_END_WEIGHT, 1)

    def votes(self, start: int, end: int, near: int | None = None) -> tuple[int, np.ndarray]:
        """From some token on, a vote above 0 for each that comes from source[start:end].

        Only the tokens of the parts that the span touches vote, or of the part at `near`.
        """
        first = bisect.bisect_right(self._starts, start if near is None else near) - 1
        first = min(first, len(self.parts) - 1)
        numbers = range(first, max(first + 1, bisect.bisect_left(self._starts, end)))
        shares = np.concatenate(
            [self.parts[n].shares(start - self._starts[n], end - self._starts[n]) for n in numbers]
        )
        token = self._first_tokens[first]
        return token, (shares - 0.5) * self._weights[token : token + len(shares)]

    def span(self, start: int, end: int, is_free: np.ndarray) -> tuple[float, int, int] | None:
        """The run of free tokens that best translates source[start:end], after its votes' sum."""
        first, votes = self.votes(start, end)
        best, total, since = None, 0.0, first
        for token, vote in enumerate(votes.tolist(), first):
            if total <= 0 or not is_free[token - 1]:
                total, since = 0.0, token
            total += vote
            if is_free[token] and (best is None or total > best[0]):
                best = total, since, token + 1
        return best and (best[0], *self._trimmed(best[1], best[2], self.source[start:end].strip()))

    def _trimmed(self, low: int, high: int, source: str) -> tuple[int, int]:
        """Without punctuation at an end where the source has a word."""

        def is_mark(token: int) -> bool:
            return bool(regex.match(r"\pP", self.target[self.tokens[token, 0]]))

        while high - low > 1 and source[:1].isalnum() and is_mark(low):
            low += 1
        while high - low > 1 and source[-1:].isalnum() and is_mark(high - 1):
            high -= 1
        return low, high

    def cut(self, at: int) -> int:
        """The token before which the target is best cut, if the source is cut at `at`."""
        first, votes = self.votes(0, at, near=at)
        return first + int(np.argmax(np.concatenate([[0], votes.cumsum()])))


def _mutual(weights: np.ndarray) -> np.ndarray:
    """An article looks at its noun too, but the noun's translation looks harder."""
    return weights * weights / np.maximum(weights.max(0), 1e-12)


def character_shares(text: str, pieces: Sequence[str]) -> np.ndarray:
    """[pieces, characters]: each piece spread over what it spells. Each row sums to 1, or to 0.

    By counting bytes, which also holds up where a tokeniser has rewritten the text.
    """
    sizes = np.array([0 if each.isspace() else len(each.encode()) for each in text])
    ends = np.cumsum([len(letters(piece)) for piece in pieces])
    middles = (sizes.cumsum() - sizes / 2) * ends[-1] / max(1, sizes.sum())
    # A piece that is only a space belongs to the word after it.
    starts = np.concatenate([[0], ends[:-1]])
    spells = (starts[:, None] <= middles) & (middles < np.maximum(ends, starts + 1)[:, None])
    spells &= sizes > 0
    return spells / np.maximum(spells.sum(1, keepdims=True), 1)
