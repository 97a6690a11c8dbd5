"""All of a page but its blocks: marks, code, front matter, times and the order of things.

The lock has a digest of each line of the source's layout. So what a person changed in a translation
can be told from what changed in its source, and the two are merged as git merges.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from t2t_keras.formats.outline import Outline
from t2t_keras.sync.lock import digest
from t2t_keras.sync.matching import opcodes

_HOLE = "\ud800"  # Where a block stands. No text that was decoded holds it.
_LINE = re.compile(r"((?:[ \t]*(?:\r\n|\r|\n))*)([^\r\n]*)")
_LINE_END = re.compile(r"\r\n|\r|\n")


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
        lines.append(Line(len(_LINE_END.findall(before)), name, own, text, before))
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


class _Place(NamedTuple):
    """A line of the result, by its index on either side."""

    in_source: int | None
    in_target: int | None
    is_persons: bool = False


class Merge:
    """The source's layout, with what a person changed in the target's.

    Of the blocks that the source lacks, those in `staying` keep their lines.
    """

    def __init__(
        self, base: list[Line], source: list[Line], target: list[Line], staying: Collection[int]
    ) -> None:
        self.base, self.source, self.target, self.staying = base, source, target, staying
        self.conflicts: list[int] = []  # Lines of the target that both sides changed.
        self._in_source = _followed(base, source)
        self._in_target: dict[int, list[int]] = {}  # What stands in place of each line of the base.
        self._added: dict[int, list[int]] = defaultdict(list)  # After each line of the base.
        self._compare_target()
        self.lines = list(self._spaced(self._places()))

    def _compare_target(self) -> None:
        present = {number for line in self.target for number in line.blocks}
        sides = ([line.identity for line in side] for side in (self.base, self.target))
        for tag, a, b, c, d in opcodes(*sides):
            is_lost = any(x.blocks and present.isdisjoint(x.blocks) for x in self.base[a:b])
            if tag == "delete" and is_lost:  # It is missing, as a message that was deleted is.
                continue
            if tag == "insert":
                self._added[a - 1] += range(c, d)
            elif b - a == d - c:
                self._in_target |= {a + step: [c + step] for step in range(b - a)}
            else:
                self._in_target |= {index: [] for index in range(a, b)} | {a: list(range(c, d))}

    def _is_changed(self, index: int) -> bool:
        """By a person."""
        own = self._in_target.get(index)
        return own is not None and not (own and self.target[own[0]].says(self.base[index]))

    def _places(self) -> Iterator[_Place]:
        at: dict[int, list[_Place]] = defaultdict(list)  # By the line of the source.
        rescued, last = self._rescued(), -1
        at[last] += self._persons(self._added[-1])
        for index, line in enumerate(self.base):
            own, is_changed = self._in_target.get(index, []), self._is_changed(index)
            new = self._in_source.get(index)
            is_new_too = new is None or not self.source[new].says(line)
            if is_changed and is_new_too and not line.blocks:
                self.conflicts += own[:1]
            if new is None:
                at[last] += self._persons(own if index in rescued else [])
            elif is_changed:
                at[last := new] += self._persons(own, new)
            else:
                at[last := new] += [_Place(new, own[0] if own else None), *self._persons(own[1:])]
            at[last] += self._persons(self._added[index])
        # A person may have moved a block, or kept one that has come back.
        places = (place for own in at.values() for place in own if place.is_persons)
        placed = {number for place in places for number in self._line(place).blocks}
        yield from at[-1]
        for new, line in enumerate(self.source):
            if new in at:
                yield from at[new]
            elif not line.blocks or not placed.issuperset(line.blocks):
                yield _Place(new, None)

    def _persons(self, indices: Sequence[int], in_source: int | None = None) -> list[_Place]:
        """Without the lines whose blocks have all gone."""
        return [
            _Place(in_source if len(indices) == 1 else None, index, True)
            for index in indices
            if not (blocks := self.target[index].blocks) or any(x in self.staying for x in blocks)
        ]

    def _rescued(self) -> set[int]:
        """Lines that the source dropped and a person needs, with their times or their fences."""
        dropped = {index for index in range(len(self.base)) if index not in self._in_source}
        plain = {index for index in dropped if not self.base[index].blocks}
        rescued = set()
        for index in sorted(dropped):
            own = self._in_target.get(index, [])
            is_kept = any(x in self.staying for line in own for x in self.target[line].blocks)
            is_edited = index in plain and bool(own and self._is_changed(index))
            is_edited |= bool(self._added[index]) and {index, index + 1} <= plain
            if not (is_kept or is_edited or own[1:] or own and self._is_changed(index)):
                continue
            start = end = index
            while start - 1 in plain and (is_edited or self.base[start].breaks == 1):
                start -= 1
            while end + 1 in plain and (is_edited or self.base[end + 1].breaks == 1):
                end += 1
            rescued |= set(range(start, end + 1))
        return rescued

    def _line(self, place: _Place) -> Line:
        if place.is_persons or place.in_source is None:
            assert place.in_target is not None
            return self.target[place.in_target]
        return self.source[place.in_source]

    def _spaced(self, places: Iterator[_Place]) -> Iterator[Line]:
        """A line has the blank lines of the side on which it follows the same line."""
        in_base = {new: index for index, new in self._in_source.items()}
        last = _Place(-1, -1)
        for place in places:
            line = spaced = self._line(place)
            new, own = place.in_source, place.in_target
            if new is not None and new - 1 == last.in_source:
                spaced = self.source[new]
            if own is not None and own - 1 == last.in_target:
                is_respaced = new in in_base and spaced.breaks != self.base[in_base[new]].breaks
                spaced = spaced if is_respaced else self.target[own]
            if last == _Place(-1, -1):
                spaced = (self.target if len(self.target) > 1 else self.source)[0]
            elif line.text and not spaced.before:  # It was the first.
                spaced = spaced._replace(before="\n\n")
            yield line._replace(before=spaced.before)
            last = place


def _followed(old: Sequence[Line], new: Sequence[Line]) -> dict[int, int]:
    """The new index of each line, also if it moved or changed, by Heckel's method (1978)."""
    holders = {number: index for index, line in enumerate(new) for number in line.blocks}
    found, taken = {-1: -1}, {-1}

    def pair(index: int, other: int) -> bool:
        is_free = index not in found and other not in taken
        if is_free := is_free and 0 <= index < len(old) and 0 <= other < len(new):
            found[index] = other
            taken.add(other)
        return is_free

    def are_plain(index: int, other: int) -> bool:
        is_inside = 0 <= index < len(old) and 0 <= other < len(new)
        return is_inside and not old[index].blocks and not new[other].blocks

    counts = [Counter(line.digest for line in side) for side in (old, new)]
    by_digest = {line.digest: index for index, line in enumerate(new)}
    for index, line in enumerate(old):
        for number in line.blocks:
            pair(index, holders.get(number, -1))
        if not line.blocks and counts[0][line.digest] == counts[1][line.digest] == 1:
            pair(index, by_digest[line.digest])
    for step in (1, -1):
        for index, other in sorted(found.items()):
            while are_plain(index := index + step, other := other + step):
                if old[index].digest != new[other].digest or not pair(index, other):
                    break
    # As many other lines between the same two neighbours are those lines, changed.
    for index, other in sorted(found.items()):
        size = 1
        while index + size not in found and are_plain(index + size, other + size):
            size += 1
        for step in range(1, size) if found.get(index + size) == other + size else ():
            pair(index + step, other + step)
    del found[-1]
    return found
