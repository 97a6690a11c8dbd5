"""Entries are moved from one file's text to another's, and all else keeps its bytes."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from t2t_keras.formats.document import LINE_END, Edit, edited, line_end
from t2t_keras.formats.outline import Entry, Outline

_REST_OF_LINE = re.compile(r"[^\r\n]*")
_BLANK_REST = re.compile(r"[ \t]*(\r\n|\r|\n|\Z)")


def units_in(entry: Entry) -> Iterator[int]:
    yield from entry.units
    for child in entry.children:
        yield from units_in(child)


# Taking entries out


@dataclasses.dataclass
class Removal:
    """A group goes with the last of its units."""

    outline: Outline
    unwanted: Collection[int]
    takes_comment: Callable[[Entry], bool] = lambda entry: True

    def text(self, source: Outline) -> str:
        """An array keeps as many items as it has in `source`, since their places are their keys."""
        old = self.outline.text
        text = edited(old, self.edits(self.outline.root, source.root))
        return text if LINE_END.match(old) else text.lstrip("\r\n")

    def edits(self, group: Entry, in_source: Entry | None) -> Iterator[Edit]:
        twins = {child.name: child for child in in_source.children} if in_source else {}
        going = [self._is_unwanted(child) for child in group.children]
        if _is_array(group):
            staying = [n for n, goes in enumerate(going) if not goes or n < len(twins)]
            going = [n > max(staying, default=-1) for n in range(len(going))]
        for child, goes in zip(group.children, going, strict=True):
            if goes:
                yield self._cut(child)
            elif child.children:
                yield from self.edits(child, twins.get(child.name))
        kept = [child for child, goes in zip(group.children, going, strict=True) if not goes]
        if kept and going[-1] and not _separator_after(self.outline, group.children[-1]):
            yield kept[-1].end, kept[-1].end + len(_separator_after(self.outline, kept[-1])), ""

    def _is_unwanted(self, entry: Entry) -> bool:
        units = list(units_in(entry))
        is_language = not entry.name and entry.inside is not None  # As the root key of Rails is.
        return bool(units) and not is_language and all(unit in self.unwanted for unit in units)

    def _cut(self, entry: Entry) -> Edit:
        text, start = self.outline.text, entry.start
        if entry.comment_start is not None and self.takes_comment(entry):
            start = entry.comment_start
        end = entry.end + len(_separator_after(self.outline, entry))
        space, rest = _space_before(text, start), _BLANK_REST.match(text, end)
        if not _starts_line(text, start):
            return start - len(space), end, ""
        if not rest:
            return start, end, ""
        *above, indentation = space.splitlines(keepends=True) or [""]
        if indentation.strip(" \t"):
            above, indentation = [*above, indentation], ""
        start -= len(indentation)
        if len(above) > 1 and _BLANK_REST.match(text, rest.end()):  # One blank line is enough.
            start -= len(above[-1])
        return start, rest.end(), ""


# Putting entries in


@dataclasses.dataclass
class Insertion:
    """The entries of `new` that hold wanted units go into `old`, beside the same siblings."""

    old: Outline
    new: Outline
    wanted: Collection[int]  # Units of `new`.
    replaceable: Collection[int]  # Units of `old`.
    part: str = ""  # Of an entry that cannot be replaced, the child of this name is.
    reindents: bool = True  # Its later lines too, which in some formats changes a text.

    def text(self) -> str:
        self._unwanted = set(units_in(self.new.root)) - set(self.wanted)
        self._ends = {x.end + len(_separator_after(self.new, x)) for x in _all_in(self.new.root)}
        self._steps = _step(self.old), _step(self.new)
        self._line_end = line_end(self.old.text if self.old.text.strip() else self.new.text)
        return edited(self.old.text, self._edits(self.old.root, self.new.root))

    def _edits(self, old: Entry, new: Entry) -> Iterator[Edit]:
        twins = {child.name: child for child in old.children}
        last_wanted = max((n for n, x in enumerate(new.children) if self._is_wanted(x)), default=-1)
        earlier: list[Entry] = []
        run: list[Entry] = []
        for number, child in enumerate(new.children):
            if child.name in twins:
                cut = self._section_start([*earlier, *run, child]) if earlier and run else 0
                if run[:cut]:
                    yield from self._added_after(old, twins[earlier[0].name], run[:cut])
                if run[cut:]:
                    yield self._added_before(twins[child.name], [*run[cut:], child])
                yield from self._updates(twins[child.name], child)
                earlier, run = [child], []
            elif self._is_wanted(child) or _is_array(new) and number < last_wanted:
                run.append(child)
        if run and old.children:
            anchor = twins[earlier[0].name] if earlier else old.children[-1]
            yield from self._added_after(old, anchor, run)
        elif run and old.inside is not None:
            yield self._added_inside(old, new, run)

    def _section_start(self, entries: Sequence[Entry]) -> int:
        """The last of the widest gaps between them. Those after it belong with the next sibling."""
        gaps = []
        for number, entry in enumerate(entries[1:]):
            space = _space_before(self.new.text, _start(entry))
            has_heading = _start(entry) - len(space) not in self._ends
            gaps.append((has_heading, len(LINE_END.findall(space)), number))
        return max(gaps)[-1]

    def _is_wanted(self, entry: Entry) -> bool:
        return any(unit in self.wanted for unit in units_in(entry))

    def _updates(self, old: Entry, new: Entry) -> Iterator[Edit]:
        if not self._is_wanted(new):
            return
        units = list(units_in(old))
        parts = [child for x in (old, new) for child in x.children if child.name == self.part]
        if self.part and len(parts) == 2:
            yield self._replaced(*parts)
        elif not old.units and not new.units and (old.children or old.inside is not None):
            yield from self._edits(old, new)
        elif old.is_null or units and all(unit in self.replaceable for unit in units):
            yield self._replaced(old, new)

    def _replaced(self, old: Entry, new: Entry) -> Edit:
        return old.start, old.end, self._moved(new, new.start, _indentation(self.old, old))

    def _added_after(self, group: Entry, anchor: Entry, entries: Sequence[Entry]) -> Iterator[Edit]:
        text, separator = self.old.text, self.old.separator
        own_separator = _separator_after(self.old, anchor)
        at = anchor.end + len(own_separator)
        if _starts_line(text, anchor.start):
            # A comment at the end of the anchor's line stays there, but a closing brace does not.
            line = _REST_OF_LINE.match(text, at)
            assert line
            shares_line = line[0].strip() and any(
                at <= x.start < line.end() for x in group.children
            )
            closes_on_line = bool(group.inside) and at < group.end <= line.end()
            if not shares_line and not closes_on_line:
                at = line.end()
        added = separator.join(self._spaced(each, anchor) for each in entries)
        if not own_separator:
            yield anchor.end, anchor.end, separator
        yield at, at, added + own_separator.strip()

    def _added_before(self, anchor: Entry, entries: Sequence[Entry]) -> Edit:
        """The last of the entries is the anchor's twin."""
        indentation = _indentation(self.old, anchor)
        added = (
            self._moved(entry, _start(entry), indentation)
            + self.old.separator
            + self._space(following, anchor)
            for entry, following in itertools.pairwise(entries)
        )
        return _start(anchor), _start(anchor), "".join(added)

    def _added_inside(self, old: Entry, new: Entry, entries: Sequence[Entry]) -> Edit:
        assert old.inside is not None
        outer = _indentation(self.old, old)
        inner = outer + _indentation(self.new, entries[0]).removeprefix(_indentation(self.new, new))
        lines = (self._line_end + inner + self._moved(x, _start(x), inner) for x in entries)
        added = self.old.separator.join(lines)
        if not self.old.text[: old.inside].strip():
            added = added.lstrip("\r\n")
        is_line_end = LINE_END.match(self.old.text, old.inside)
        return old.inside, old.inside, added if is_line_end else added + self._line_end + outer

    def _spaced(self, entry: Entry, sibling: Entry) -> str:
        indentation = _indentation(self.old, sibling)
        return self._space(entry, sibling) + self._moved(entry, _start(entry), indentation)

    def _space(self, entry: Entry, sibling: Entry) -> str:
        """The blank lines that it has in its own file, and the indentation of its new sibling."""
        space = _space_before(self.new.text, _start(entry))
        if not _starts_line(self.old.text, sibling.start):
            # A sibling that touches its opening brace says nothing of the space after a comma.
            after_comma = " " if space and self.old.separator else ""
            return _space_before(self.old.text, sibling.start) or after_comma
        count = max(1, len(LINE_END.findall(space)))
        return self._line_end * count + _indentation(self.old, sibling)

    def _moved(self, entry: Entry, start: int, indentation: str) -> str:
        """Its text without its unwanted children, laid out for its new place."""
        cuts = Removal(self.new, self._unwanted).edits(entry, entry)
        shifted = ((cut - start, end - start, new) for cut, end, new in cuts)
        lines = LINE_END.split(edited(self.new.text[start : entry.end], shifted).rstrip("\r\n"))
        above = len(LINE_END.findall(self.new.text, start, entry.start))
        for number in range(1, len(lines) if self.reindents else above + 1):
            own = _indentation(self.new, entry)
            lines[number] = self._reindented(lines[number], own, indentation)
        return self._line_end.join(lines)

    def _reindented(self, line: str, old: str, new: str) -> str:
        content = line.lstrip(" \t")
        if not content or not line.startswith(old):
            return line
        deeper = line[len(old) : len(line) - len(content)]
        if all(self._steps):
            deeper = deeper.replace(self._steps[1], self._steps[0])
        return new + deeper + content


def _all_in(entry: Entry) -> Iterator[Entry]:
    for child in entry.children:
        yield child
        yield from _all_in(child)


def _is_array(group: Entry) -> bool:
    return bool(group.children) and all(x.name == str(n) for n, x in enumerate(group.children))


def _start(entry: Entry) -> int:
    return entry.start if entry.comment_start is None else entry.comment_start


def _separator_after(outline: Outline, entry: Entry) -> str:
    """With the white space before it."""
    found = re.compile(rf"\s*{re.escape(outline.separator)}").match(outline.text, entry.end)
    return found[0] if found and outline.separator else ""


def _space_before(text: str, at: int) -> str:
    start = at
    while start and text[start - 1] in " \t\r\n":
        start -= 1
    return text[start:at]


def _starts_line(text: str, at: int) -> bool:
    space = _space_before(text, at)
    return len(space) == at or bool(LINE_END.search(space))


def _indentation(outline: Outline, entry: Entry) -> str:
    return LINE_END.split(_space_before(outline.text, entry.start))[-1]


def _step(outline: Outline) -> str:
    """The indentation of one level."""
    level = list(outline.root.children)
    while level:
        for entry in level:
            if _starts_line(outline.text, entry.start) and (found := _indentation(outline, entry)):
                return found
        level = [child for entry in level for child in entry.children]
    return ""
