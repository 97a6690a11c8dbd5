"""YAML as nodes that know their places, and a string written again in its own style."""

import dataclasses
import json
import re
import textwrap

import yaml

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Source, line_end
from t2t_keras.formats.limits import MAX_NESTING

# libyaml, where PyYAML is built with it. Ruby parses with it too.
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_BLANK = re.compile(r"(?:\s|#[^\r\n]*)*+")
_PROPERTIES = re.compile(rf"(?:[&!]\S*{_BLANK.pattern})*+")  # An anchor and a tag.
# What Ruby, YAML 1.1 or YAML 1.2 reads as another type, unless it is quoted.
_NO_STRING = re.compile(
    r"(?i)|~|<<|=|null|yes|no|true|false|on|off|[-+]?\.(inf|nan)"
    r"|\d{4}-\d\d?-\d\d?([t ]+\d[-+:.\dz ]*)?"
    r"|[-+]?(0[box][\da-f_,]+|[\d.][\d_,.:]*(e[-+]?\d+)?)"
)
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclasses.dataclass(slots=True)
class Node:
    """text[start:end] is the node, without its anchor and tag if it is a scalar."""

    kind: str  # scalar, alias, mapping or sequence.
    start: int
    end: int
    value: str = ""
    style: str = ""  # A scalar's quote, | or >. Of a collection in brackets, "flow".
    anchor: str = ""
    tag: str = ""
    is_in_flow: bool = False
    children: list["Node"] = dataclasses.field(default_factory=list)  # Keys and values by turns.

    @property
    def is_string(self) -> bool:
        """Ruby's symbols count, and `is_symbol` tells them apart."""
        if self.kind != "scalar" or self.tag not in ("", "!", "tag:yaml.org,2002:str"):
            return False
        return bool(self.style or self.tag or not _NO_STRING.fullmatch(self.value))

    @property
    def is_null(self) -> bool:
        is_bare = self.kind == "scalar" and not (self.style or self.tag or self.anchor)
        return is_bare and self.value.lower() in ("", "~", "null")

    @property
    def is_symbol(self) -> bool:
        return not self.style and self.value.startswith(":")

    def pairs(self) -> list[tuple["Node", "Node"]]:
        children = self.children if self.kind == "mapping" else []
        return list(zip(children[::2], children[1::2], strict=True))


def parse(text: str, source: Source, first_line: int = 1) -> list[Node]:
    """The root of each document. An alias is not followed, so it costs nothing."""
    try:
        return _roots(text, source, first_line)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        is_tab = error.problem_mark and text.startswith("\t", error.problem_mark.index)
        fix = "use spaces in place of the tab" if is_tab else "fix it"
        cause = f"this is not valid YAML ({error.problem}): {fix}"
    except yaml.YAMLError:
        sign = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, sign.start()) if sign else 0
        cause = "YAML allows no control character: remove it"
    raise source.fault(f"line {first_line + line}", cause)


def _roots(text: str, source: Source, first_line: int) -> list[Node]:
    opened = [Node("sequence", 0, len(text))]
    values, anchors = 0, set[str]()

    def fault(node: Node, cause: str) -> UserError:
        line = first_line + text.count("\n", 0, node.start)
        return source.fault(f"line {line}", cause)

    for event in yaml.parse(text, _LOADER):
        parent = opened[-1]
        if isinstance(event, yaml.CollectionEndEvent):
            assert event.end_mark
            opened.pop()
            parent.end = event.end_mark.index if parent.style else parent.children[-1].end
        elif isinstance(event, yaml.NodeEvent):
            node = _node(event, text)
            if node.kind == "alias" and node.anchor not in anchors:
                raise fault(node, f"*{node.anchor} has no anchor: add one, or put it in quotes")
            anchors.add(node.anchor)
            node.is_in_flow = parent.style == "flow"
            parent.children.append(node)
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append(node)
            elif parent.kind == "sequence" or len(parent.children) % 2 == 0:
                source.check_count(values := values + 1)
            if len(opened) > MAX_NESTING:
                raise fault(node, f"values are nested over {MAX_NESTING} deep: flatten them")
    return opened[0].children


def _node(event: yaml.NodeEvent, text: str) -> Node:
    assert event.start_mark and event.end_mark
    start, end = event.start_mark.index, event.end_mark.index
    node = Node("alias", start, end, anchor=event.anchor or "", tag=getattr(event, "tag", "") or "")
    if isinstance(event, yaml.ScalarEvent):
        node.kind, node.value, node.style = "scalar", event.value, event.style or ""
        node.start = _after(_PROPERTIES, text, start, end)
        node.end = node.start + len(text[node.start : end].rstrip(" \t\r\n"))
    elif isinstance(event, yaml.CollectionStartEvent):
        node.kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "sequence"
        node.style = "flow" if event.flow_style else ""
        node.start = end - text.endswith(("[", "{", "-"), start, end)
    return node


def after_blanks(text: str, at: int) -> int:
    """Past white space and comments."""
    return _after(_BLANK, text, at, len(text))


def _after(pattern: re.Pattern[str], text: str, start: int, end: int) -> int:
    return found.end() if (found := pattern.match(text, start, end)) else start


def scalar(value: str, like: Node, text: str) -> str:
    """What to write in place of a string of `text`: in its style if that can hold the value."""
    value = _SURROGATE.sub("", value)
    old = text[like.start : like.end]
    if value == like.value:
        return old
    is_printable = not _UNPRINTABLE.search(value)
    if like.style in ("|", ">"):
        block = _block(value, like, old) if is_printable else ""
        comment = re.match(r"\S+([ \t]+#[^\r\n]*)?", old)
        return block or _double_quoted(value) + (comment and comment[1] or "")
    if like.style == "'" and is_printable and "\n" not in value:
        return "'" + value.replace("'", "''") + "'"
    if not like.style and is_printable and _may_be_plain(value, like.is_in_flow):
        return value
    return _double_quoted(value)


def _double_quoted(value: str) -> str:
    quoted = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda sign: f"\\u{ord(sign[0]):04X}", quoted)


def _may_be_plain(value: str, is_in_flow: bool) -> bool:
    # Parsers differ on y and n, on a tab, and on a colon or a question mark in brackets.
    is_doubtful = re.search(r"(?i)^:|^[yn]$|\t", value) or is_in_flow and re.search("[:?]", value)
    if is_doubtful or _NO_STRING.fullmatch(value):
        return False
    return _last_value(f"key: [{value}]" if is_in_flow else f"key: {value}") == value


def _block(value: str, like: Node, old: str) -> str:
    """Empty if the block cannot hold the value. Its header stays, and the blank lines after it."""
    header, *rows = re.split(r"\r\n|\r|\n", old)
    body, old_body = value.rstrip(" \t\n"), like.value.rstrip(" \t\n")
    if not body or not old_body or value[len(body) :] != like.value[len(old_body) :]:
        return ""
    indent = _indent("\n".join(rows)) - _indent(old_body)
    lines = body.split("\n")
    if like.style == ">":
        # One line's end is folded to a space, so a blank line has to follow it.
        lines = re.sub(r"(?m)^[^ \t\n].*\n+(?=[^ \t\n])", "\\g<0>\n", body).split("\n")
        width = max(map(len, rows)) - indent if rows[1:] else len(body)
        lines = [row for line in lines for row in _wrapped(line, max(width, 40))]
    block = line_end(old).join([header, *(" " * indent + line if line else "" for line in lines)])
    stated = re.match(r".[-+]?(\d)", header)  # The indentation, counted from the key's.
    key = " " * (indent - int(stated[1]) if stated else 0) + "key: "
    return block if _last_value(key + block) == body else ""


def _indent(text: str) -> int:
    """Of the first line that is not blank."""
    return len(found[1]) if (found := re.search(r"(?m)^( *)[^ \n]", text)) else 0


def _wrapped(line: str, width: int) -> list[str]:
    if not line or re.search(r"^ | $|  |\t", line):  # Only a single space can be folded.
        return [line]
    return textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def _last_value(snippet: str) -> str | None:
    try:
        events = list(yaml.parse(snippet, _LOADER))
    except yaml.YAMLError:
        return None
    return [event.value for event in events if isinstance(event, yaml.ScalarEvent)][-1]
