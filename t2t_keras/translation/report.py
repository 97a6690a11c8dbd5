"""What became of each unit of a run, and which translations a person should check."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from t2t_keras.text.segments import Judgement

SHOWN_PLACES = 10

log = logging.getLogger(__name__)


class Details(NamedTuple):
    """A translation with all that its reviewer wants to know."""

    place: str
    source: str
    translation: str
    confidence: float  # From 0 to 1.
    origin: str
    flags: tuple[str, ...]
    doubts: tuple[str, ...]
    nearest: tuple[str, str] | None

    @classmethod
    def of(cls, place: str, source: str, text: str, flags: tuple[str, ...], by: Judgement) -> Self:
        return cls(place, source, text, by.confidence, by.origin, flags, by.doubts, by.nearest)


class Report:
    def __init__(self, keeps_details: bool = False) -> None:
        self.keeps_details, self.details = keeps_details, list[Details]()
        self.translated = 0
        self.kept: Counter[str] = Counter()  # By the reason why they need no translation.
        self.left_out: Counter[str] = Counter()  # By the reason why they got none.
        self.counts: Counter[str] = Counter()  # Of the translations with each flag.
        self.places: dict[str, list[str]] = {}  # The first ones, of each flag and left_out reason.

    def add(self, place: str, flags: Iterable[str]) -> None:
        for flag in flags:
            self._count(self.counts, flag, place)

    def leave_out(self, place: str, reason: str) -> None:
        self._count(self.left_out, reason, place)

    def _count(self, counts: Counter[str], cause: str, place: str) -> None:
        counts[cause] += 1
        if counts[cause] <= SHOWN_PLACES:
            self.places.setdefault(cause, []).append(place)

    def lines(self) -> list[str]:
        """What a person has to look at."""
        lines = []
        for cause, count in self.left_out.most_common():
            lines.append(f"{count:,} left out, {cause}: {self._listed(cause, count)}.")
        for cause, count in self.counts.most_common():
            what = "1 translation" if count == 1 else f"{count:,} translations"
            lines.append(f"Check {what} ({cause}): {self._listed(cause, count)}.")
        return lines

    def _listed(self, cause: str, count: int) -> str:
        more = f" and {count - SHOWN_PLACES:,} more" if count > SHOWN_PLACES else ""
        return ", ".join(self.places[cause]) + more

    def summary(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.kept.most_common())
        kept = f"{self.kept.total():,} ({reasons})" if reasons else "0"
        return f"Translated {self.translated:,}, kept {kept}, left out {self.left_out.total():,}."

    def log(self) -> None:
        for line in self.lines():
            log.warning(line)
        if self.translated or self.kept or self.left_out:
            log.info(self.summary())
