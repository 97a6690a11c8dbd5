"""The layouts of a source and its translation, merged against the one that the lock has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from t2t_keras.sync.layout import Line
from t2t_keras.sync.matching import opcodes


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
        self._in_source = _Following(base, source).found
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
        rescued, last, followed = self._rescued(), -1, set(self._in_source.values())
        at[last] += self._persons(self._added[-1])
        for index, line in enumerate(self.base):
            own, is_changed = self._in_target.get(index, []), self._is_changed(index)
            new = self._in_source.get(index)
            is_new_too = new is None or not self.source[new].says(line)
            if is_changed and is_new_too and not line.blocks:
                self.conflicts += own[:1]
            if new is None:
                # What is left of it comes after the lines that took its place.
                while last + 1 not in followed and self._is_attached(last + 1):
                    last += 1
                    at[last] = at[last] or [_Place(last, None)]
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

    def _is_attached(self, index: int) -> bool:
        return any(not x.blocks and x.breaks == 1 for x in self.source[index : index + 1])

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


class _Following:
    """The new index of each line, also if it moved or changed.

    Lines that are sure come first, and then their neighbours, as in Heckel's method (1978).
    """

    def __init__(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        self.old, self.new, self.found = old, new, dict[int, int]()
        self._free_old, self._free_new = set(range(len(old))), set(range(len(new)))
        holders = {number: index for index, line in enumerate(new) for number in line.blocks}
        for index, line in enumerate(old):
            for number in line.blocks:
                self._pair(index, holders.get(number, -1))
        self._pair_frames()
        self._pair_unique()
        for index, other in [(-1, -1), *sorted(self.found.items())]:
            self._pair_runs(index, other, 1)
        for index, other in sorted(self.found.items()):
            self._pair_runs(index, other, -1)

    def _pair(self, index: int, other: int) -> None:
        if index in self._free_old and other in self._free_new:
            self.found[index] = other
            self._free_old.remove(index)
            self._free_new.remove(other)

    def _pair_frames(self) -> None:
        """Lines that stand apart with one block go where it goes, as the times of a cue do."""
        frames = dict(_frames(self.new))
        for index, frame in _frames(self.old):
            if index not in self.found:
                self._free_old -= set(frame)
            elif self.found[index] in frames:
                self._pair_alike(frame, frames[self.found[index]])

    def _pair_unique(self) -> None:
        counts = [Counter(line.identity for line in side) for side in (self.old, self.new)]
        places = {line.identity: index for index, line in enumerate(self.new)}
        for index, line in enumerate(self.old):
            if counts[0][line.identity] == counts[1][line.identity] == 1:
                self._pair(index, places[line.identity])

    def _pair_runs(self, index: int, other: int, step: int) -> None:
        runs: tuple[list[int], list[int]] = [], []
        for run, at, lines, free in zip(
            runs,
            (index, other),
            (self.old, self.new),
            (self._free_old, self._free_new),
            strict=True,
        ):
            while (at := at + step) in free and not lines[at].blocks:
                run.append(at)
        if all(runs):
            self._pair_alike(*runs)

    def _pair_alike(self, olds: Sequence[int], news: Sequence[int]) -> None:
        """Also as many other lines in the same place, which are those lines changed."""
        sides = [self.old[x].identity for x in olds], [self.new[x].identity for x in news]
        for _, a, b, c, d in opcodes(*sides):
            for step in range(b - a) if b - a == d - c else ():
                self._pair(olds[a + step], news[c + step])


def _frames(lines: Sequence[Line]) -> Iterator[tuple[int, range]]:
    """Each run between blank lines that has just one line with blocks, after that line."""
    starts = [index for index, line in enumerate(lines) if not index or line.breaks > 1]
    last = len(lines) - 1  # It is the end, and no line.
    for start, end in zip(starts, [*starts[1:], last], strict=False):
        holders = [index for index in range(start, end) if lines[index].blocks]
        if len(holders) == 1:
            yield holders[0], range(start, end)
