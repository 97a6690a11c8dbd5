"""What every source of parallel text gives."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Pair(NamedTuple):
    source: str
    target: str


class Message(NamedTuple):
    """A pair with what its file says of it, as a memory needs that. See `Unit`."""

    source: str
    target: str
    sense: str = ""
    key: str = ""
    plural_form: str = ""


# Streams pairs from the start, and counts what it leaves out by reason.
Reader = Callable[[Counter[str]], Iterator[Pair]]


@dataclass(frozen=True)
class Corpus:
    """Files or a data set, not yet read. A split that it lacks is None."""

    name: str  # As users see it, in messages and model cards.
    fingerprint: str  # Quick to get, and changes whenever the pairs may have.
    train: Reader
    dev: Reader | None = None
    test: Reader | None = None
    languages: tuple[str, str] = ("", "")  # Source and target, where they are known.
