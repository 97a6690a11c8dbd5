"""ICU's plural and select: {count, plural, one {# file} other {# files}}."""

import itertools
import re
from typing import NamedTuple

from t2t_keras.config.direction import Direction
from t2t_keras.text.plurals import Form, forms_for, with_count
from t2t_keras.text.segments import Code, Role, Segment, joined, written

DEEPEST = 10
_START = re.compile(
    r"\{\s*(?P<name>[\w.]+)\s*,\s*(?P<kind>plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"
)
_SELECTOR = re.compile(r"(\s*)(=?[\w.-]+)(\s*\{)")
_END = re.compile(r"\s*\}")
# An apostrophe before a brace quotes all up to the next one.
_BRACE = re.compile(r"''|'[{}][^']*'|[{}]")
_HASH = re.compile(r"((?<![&'])#)")


class _Count(NamedTuple):
    """Of the innermost plural."""

    name: str
    example: int | None


def find_choices(segment: Segment, direction: Direction) -> Segment:
    """Each plural or select as a code with its branches, which may hold the segment's own codes.

    A plural has the branches that the target language needs.
    """
    if not any(isinstance(item, str) and _START.search(item) for item in segment):
        return segment
    message = _Message(segment, direction)
    return message.parse(0, len(message.text), 0, None)


class _Message:
    def __init__(self, segment: Segment, direction: Direction) -> None:
        self.direction = direction
        # An item for each character of the text, where a code is a sign that ICU has no use for.
        self.items: Segment = [
            x for item in segment for x in (item if isinstance(item, str) else [item])
        ]
        self.text = "".join(x if isinstance(x, str) else "\ufffc" for x in self.items)

    def parse(self, done: int, end: int, depth: int, count: _Count | None) -> Segment:
        segment: Segment = []
        at = done
        while depth < DEEPEST and (start := _START.search(self.text, at, end)):
            branches, at = self._branches(start.end(), end)
            closed = _END.match(self.text, at, end)
            if branches and closed:
                parts = self._parts(start, branches, closed[0], depth, count)
                segment += [*self._plain(done, start.start(), count), Code(Role.WORD, parts=parts)]
                done = at = closed.end()
        return [*segment, *self._plain(done, end, count)]

    def _branches(self, at: int, end: int) -> tuple[dict[str, tuple[re.Match[str], int]], int]:
        """Each one's selector and end, and where they stop. None if they are not well formed."""
        branches: dict[str, tuple[re.Match[str], int]] = {}
        while selector := _SELECTOR.match(self.text, at, end):
            if (closing := self._closing_brace(selector.end(), end)) is None:
                return {}, end
            if selector[2] in branches or not _has_whole_spans(
                self.items[selector.end() : closing]
            ):
                return {}, closing
            branches[selector[2]], at = (selector, closing), closing + 1
        return branches, at

    def _parts(
        self,
        start: re.Match[str],
        branches: dict[str, tuple[re.Match[str], int]],
        ending: str,
        depth: int,
        count: _Count | None,
    ) -> list[str | Segment]:
        # Angular names every plural alike, and its count is the first variable.
        name = "INTERPOLATION" if start["name"].startswith("VAR_PLURAL") else start["name"]
        parts: list[str | Segment] = []
        syntax = start[0]
        for form in self._forms(start["kind"], branches):
            selector, end = branches[form.source_category]
            layout, _ = branches.get(form.category, (selector, end))
            inner = count if start["kind"] == "select" else _Count(name, form.count)
            parts.append(syntax + layout[1] + form.category + layout[3])
            parts.append(self.parse(selector.end(), end, depth + 1, inner))
            syntax = "}"
        return [*parts, syntax + ending]

    def _forms(self, kind: str, branches: dict[str, tuple[re.Match[str], int]]) -> list[Form]:
        if kind == "select":
            return [Form(name, name, None) for name in branches]
        texts = {n: written(self.items[x.end() : end]) for n, (x, end) in branches.items()}
        forms = forms_for(texts, *self.direction, is_ordinal=kind == "selectordinal")
        if {form.category for form in forms} == set(branches):
            forms.sort(key=lambda form: list(branches).index(form.category))
        return forms

    def _closing_brace(self, start: int, end: int) -> int | None:
        depth = 0
        for brace in _BRACE.finditer(self.text, start, end):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth < 0:
                return brace.start()
        return None

    def _plain(self, start: int, end: int, count: _Count | None) -> Segment:
        """Within a plural, # is the count."""
        segment = joined(self.items[start:end])
        if count is None:
            return segment
        if not _HASH.search(self.text, start, end):
            return with_count(segment, count.example, count.name)
        pieces = (
            x for item in segment for x in (_HASH.split(item) if isinstance(item, str) else [item])
        )
        return joined(Code(Role.WORD, "#", count=count.example) if x == "#" else x for x in pieces)


def _has_whole_spans(items: Segment) -> bool:
    roles = (item.role for item in items if isinstance(item, Code))
    depths = [
        0,
        *itertools.accumulate((role is Role.OPEN) - (role is Role.CLOSE) for role in roles),
    ]
    return min(depths) == depths[-1] == 0
