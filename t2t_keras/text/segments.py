"""A segment is text with codes in it. A translation has other text, and every one of the codes."""

import dataclasses
import enum
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


class Role(enum.Enum):
    WORD = "It stands for a word, as %s does. The model sees a mask."
    OPEN = "It begins a span, as <b> does. The model sees nothing."
    CLOSE = "It ends the innermost span that is open."
    POINT = "It marks a place, as a bookmark does. The model sees nothing."
    SPACE = "It stands for a space, as the end of a wrapped line does."
    BREAK = "No sentence goes on past it."
    LONE = "A tag that may be a word, a point or a space. Its neighbours decide."


@dataclasses.dataclass(eq=False)
class Code:
    role: Role
    text: str = ""  # As it is written.
    node: Any = None  # Whatever a document needs to write it again. None if found in the text.
    # Of an ICU plural or select, in place of `text`: its syntax, and between that its branches.
    parts: "list[str | Segment]" = dataclasses.field(default_factory=list)
    is_script: bool = False  # It opens a superscript or a subscript.
    count: int | None = None  # Of a plural's count: the number that the model sees in its place.


Segment = list[str | Code]


class SentencePair(NamedTuple):
    """A sentence and its translation, as the model read and wrote them."""

    source: str
    target: str
    words: Sequence[str] = ()  # What each mask stands for, from the first on.


class Judgement(NamedTuple):
    """What a reviewer wants to know of a translation."""

    confidence: float = 1.0  # The chance that it is good.
    origin: str = "source"  # Or "memory", "guided" (by the memory) or "model".
    doubts: tuple[str, ...] = ()  # What lowers the confidence, beside the flags.
    nearest: tuple[str, str] | None = None  # The memory's pair.


class Translated(NamedTuple):
    segment: Segment
    score: float = 0.0
    flags: tuple[str, ...] = ()  # See `checks.py`.
    sentences: tuple[SentencePair, ...] = ()
    judgement: Judgement = Judgement()
    is_reviewed: bool = False  # It is a person's, so a file with states takes it as finished.
    # A person's earlier source and translation, which a file with states keeps beside this one.
    outdated: tuple[Segment, Segment] | None = None


def written(segment: Segment, escape: Callable[[str], str] = str) -> str:
    """As one string. `escape` keeps its text from reading as markup."""

    def write(item: str | Code) -> str:
        if isinstance(item, str):
            return escape(item)
        parts = (each if isinstance(each, str) else written(each, escape) for each in item.parts)
        return item.text + "".join(parts)

    return "".join(map(write, segment))


def with_own_codes(segment: Segment) -> Segment:
    """Only the document's codes. Those that were found in its text are text again."""
    return joined(
        x if isinstance(x, Code) and x.node is not None else written([x]) for x in segment
    )


def joined(items: Iterable[str | Code]) -> Segment:
    """With neighbouring texts made one, and without empty ones."""
    segment: Segment = []
    for item in items:
        if isinstance(item, str) and segment and isinstance(segment[-1], str):
            segment[-1] += item
        elif item:
            segment.append(item)
    return segment
