"""All of a page but its blocks: marks, code, front matter, times and the order of things.

The lock has a digest of each line of the source's layout. So what a person changed in a translation
can be told from what changed in its source.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from t2t_keras.formats.document import LINE_END
from t2t_keras.formats.outline import Outline
from t2t_keras.sync.lock import digest

_HOLE = "\ud800"  # Where a block stands. No text that was decoded holds it.
_LINE = re.compile(r"((?:[ \t]*(?:\r\n|\r|\n))*)([^\r\n]*)")


class Line(NamedTuple):
    """One that is not blank, or the end of the text. Those of the lock have no `text`."""

    breaks: int  # The line ends before it.
    digest: str
    blocks: tuple[int, ...] = ()  # By numbers that a source, its translation and the lock share.
    text: str = ""
    before: str = ""  # Those line ends as they are written.

    @classmethod
    def stored_as(cls, token: str) -> "Line":
        return cls(len(token) - len(token.lstrip("/")), token.lstrip("/"))

    @property
    def token(self) -> str:
        return "/" * self.breaks + self.digest

    @property
    def identity(self) -> object:
        return self.blocks[:1] or self.digest

    def says(self, other: "Line") -> bool:
        return (self.digest, self.blocks) == (other.digest, other.blocks)


def lines_of(outline: Outline, numbers: Sequence[int]) -> list[Line]:
    """`numbers` are those of its blocks."""
    blocks = outline.root.children
    starts, ends = [0, *(x.end for x in blocks)], [*(x.start for x in blocks), None]
    layout = _HOLE.join(outline.text[start:end] for start, end in zip(starts, ends, strict=True))
    lines, unused = [], iter(numbers)
    for before, text in _LINE.findall(layout):
        own = tuple(next(unused) for _ in range(text.count(_HOLE)))
        name = digest(text)[:8] if text else "end"
        lines.append(Line(len(LINE_END.findall(before)), name, own, text, before))
        if not text:
            break
    return lines


def text_of(lines: Sequence[Line], blocks: Mapping[int, str]) -> str:
    pieces = []
    for line in lines:
        first, *rest = line.text.split(_HOLE)
        pieces += [line.before, first]
        for number, after in zip(line.blocks, rest, strict=True):
            pieces += [blocks[number], after]
    return "".join(pieces)
