"""What is doubtful about a translation. A check only tells a person where to look."""

import logging
import re
import unicodedata
from collections import Counter

from t2t_keras.text.sentences import MASK

NUMBERS, LOOP, LIMIT, SHORT = "numbers changed", "loops", "hit the length limit", "far too short"
PLACEHOLDER, TERM = "a placeholder was put back", "a term was put in"
UNSPELT = "lacks a character that the model cannot write"
COPIED = "copied, as its translation broke the format"
SHOWN_PLACES = 10

_NUMBER = re.compile(r"\d+")
_THOUSANDS = re.compile(r"(?<=\d)[.,'’\s](?=\d{3}(?!\d))")

log = logging.getLogger(__name__)


def doubts(source: str, translation: str) -> list[str]:
    source, translation = MASK.sub(" ", source), MASK.sub(" ", translation)
    found = {
        NUMBERS: bool(_numbers(source) - _numbers(translation)),
        LOOP: _loops(translation) and not _loops(source),
        # In bytes, by which Chinese is about as long as English.
        SHORT: len(source) >= 30 and len(translation.encode()) < 0.35 * len(source.encode()),
    }
    return [flag for flag, is_found in found.items() if is_found]


def _numbers(text: str) -> set[str]:
    """1,000.50 and 1.000,50 are the same, and so are 9:30 and 09.30, in any script."""
    runs = _NUMBER.findall(_THOUSANDS.sub("", text))
    return {"".join(str(unicodedata.digit(each)) for each in run).lstrip("0") for run in runs} - {
        ""
    }


def _loops(text: str) -> bool:
    words = re.findall(r"\w+", text.casefold())
    trigrams = Counter(zip(words, words[1:], words[2:], strict=False))
    return any(count >= 3 or len(set(trigram)) == 1 for trigram, count in trigrams.items())


class Report:
    """The flags of a whole run, with their counts and first places."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.places: dict[str, list[str]] = {}

    def add(self, place: str, flags: tuple[str, ...]) -> None:
        self.counts.update(flags)
        for flag in flags:
            if self.counts[flag] <= SHOWN_PLACES:
                self.places.setdefault(flag, []).append(place)

    def lines(self) -> list[str]:
        return [
            f"{count:,} to check, {flag}: {', '.join(self.places[flag])}"
            f"{f' and {count - SHOWN_PLACES:,} more' * (count > SHOWN_PLACES)}."
            for flag, count in self.counts.most_common()
        ]

    def log(self) -> None:
        for line in self.lines():
            log.warning(line)
