"""JSON values with their places in the text, for the formats that edit it in place."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Edit, Lines, Source, line_end
from t2t_keras.formats.limits import MAX_NESTING

_DECODER = json.JSONDecoder()
_UP_TO_BRACKET = re.compile(r'(?:[^][{}"]++|"(?:[^"\\]++|\\.)*+"?)*+(.?)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")


class Node(NamedTuple):
    """A value, with its key if it has one."""

    text: str  # Of the whole file.
    name: str  # Its key, or its index in an array.
    value: Any
    start: int  # Of its key.
    key_end: int
    value_start: int
    end: int

    @property
    def literal(self) -> str:
        return self.text[self.value_start : self.end]

    @property
    def colon(self) -> str:
        """With the spaces around it."""
        return self.text[self.key_end : self.value_start]

    @property
    def space_before(self) -> str:
        at = self.start
        while at and self.text[at - 1].isspace():
            at -= 1
        return self.text[at : self.start]

    def children(self) -> Iterator["Node"]:
        """As they stand in an object or an array, where a key may come twice."""
        at, index = self.value_start + 1, 0
        while isinstance(self.value, dict | list):
            start = _after_gap(self.text, at)
            if start == self.end - 1:
                return
            name, key_end = str(index), start
            if isinstance(self.value, dict):
                name, key_end = _DECODER.raw_decode(self.text, start)
            value_start = _after_gap(self.text, key_end)
            value, at = _DECODER.raw_decode(self.text, value_start)
            yield Node(self.text, name, value, start, key_end, value_start, at)
            index += 1

    def members(self) -> dict[str, "Node"]:
        """By name. Of two with one key, programs take the last."""
        return {child.name: child for child in self.children()}


class Layout(NamedTuple):
    """How a file with sorted keys spells its objects."""

    line_end: str  # Empty if it is all on one line.
    indent: str
    colon: str

    @staticmethod
    def of(root: Node) -> "Layout":
        first = next(root.children())
        indent = first.space_before.lstrip("\r\n")
        if indent == first.space_before:
            return Layout("", "", first.colon)
        return Layout(line_end(first.space_before), indent, first.colon)

    def edits(self, node: Node, value: Any) -> Iterator[Edit]:
        """The least that gives a node this value."""
        if node.value == value:
            return
        if not (isinstance(value, dict) and node.value and node.value.keys() <= value.keys()):
            yield node.value_start, node.end, self._spelled(value, node)
            return
        members = node.members()
        for name in sorted(value, key=str.casefold):
            if name in members:
                yield from self.edits(members[name], value[name])
                continue
            later = [each for each in members.values() if each.name.casefold() > name.casefold()]
            beside = later[0] if later else list(members.values())[-1]
            member = quoted(name) + self.colon + self._spelled(value[name], beside)
            if later:
                yield beside.start, beside.start, f"{member},{beside.space_before}"
            else:
                yield beside.end, beside.end, f",{beside.space_before}{member}"

    def _spelled(self, value: Any, beside: Node) -> str:
        indent = self.indent if self.line_end else None
        text = quoted(value, indent=indent, separators=(",", self.colon), sort_keys=True)
        return text.replace("\n", self.line_end + beside.space_before.lstrip("\r\n"))


def parse(source: Source) -> Node:
    text, depth = source.text(), 0
    for found in _UP_TO_BRACKET.finditer(text):
        depth += 1 if found[1] in ("[", "{") else -1
        if depth > MAX_NESTING:
            cause = f"values are nested over {MAX_NESTING} deep: flatten them"
            raise source.fault(Lines(text).place(found.start(1)), cause)
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')}): fix it"
        raise source.fault(Lines(text).place(error.pos), cause) from None
    except ValueError:
        raise UserError(f"{source.file} has a number with thousands of digits: quote it.") from None
    start = _after_gap(text, 0)
    return Node(text, "", value, start, start, start, len(text.rstrip()))


def quoted(value: Any, **layout: Any) -> str:
    """Letters stay as they are, but for half a surrogate pair, which UTF-8 cannot hold."""
    text = json.dumps(value, ensure_ascii=False, **layout)
    return text.encode(errors="backslashreplace").decode()


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
