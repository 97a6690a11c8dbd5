"""XLIFF's inline elements as codes, and back."""

import copy
import re
from typing import NamedTuple

from t2t_keras.formats.xml import SPACE, Element, add_text, emptied, name_of
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes

HOLDERS = ("g", "pc", "mrk")
# Two empty elements may also stand around a span.
STARTS = {"ex": "bx", "ept": "bpt", "ec": "sc", "em": "sm"}
_LINE_END = re.compile(r"\blb\b|\bx-br\b|LINE_BREAK|<br\b")


class Node(NamedTuple):
    element: Element
    holds_span: bool = False


def to_segment(source: Element) -> Segment:
    keeps_space = any(each.get(SPACE) == "preserve" for each in (source, *source.iterancestors()))
    # A tool that indents the file puts line ends inside a sentence. Other line ends are meant.
    spaced = (lambda text: text) if keeps_space else lambda text: re.sub(r"\s*\n[ \t]+", " ", text)
    return joined(spaced(item) if isinstance(item, str) else item for item in _within(source))


def _within(parent: Element) -> Segment:
    segment: Segment = [parent.text or ""]
    started: list[tuple[tuple[str, str], Code]] = []
    for child in parent:
        name = name_of(child)
        is_locked = child.get("translate") == "no" or child.get("mtype") == "protected"
        code = Code(Role.WORD if is_locked else _role(child), node=Node(child))
        if name in HOLDERS and not is_locked:
            node = Node(child, holds_span=True)
            segment += [Code(Role.OPEN, node=node), *_within(child), Code(Role.CLOSE, node=node)]
        else:
            segment.append(code)
        key = child.get("rid") or child.get("startRef") or child.get("id", "")
        if name in STARTS.values():
            started.append(((name, key), code))
        elif name in STARTS:
            if started and started[-1][0] == (STARTS[name], key):
                started.pop()[1].role, code.role = Role.OPEN, Role.CLOSE
            else:
                started.clear()  # Spans that overlap stay points, which keep their order.
        segment.append(child.tail or "")
    return segment


def _role(element: Element) -> Role:
    if name_of(element) not in ("x", "ph", "cp"):
        return Role.POINT
    described = " ".join([*element.attrib.values(), element.text or ""])
    if _LINE_END.search(described):
        return Role.BREAK
    # Angular's and others' variables.
    return Role.WORD if re.search(r"INTERPOLATION|[{%$]", described) else Role.LONE


def fill(target: Element, segment: Segment) -> None:
    target[:], target.text = [], None
    holders = [target]
    for item in with_own_codes(segment):
        if isinstance(item, str):
            add_text(holders[-1], item)
        elif not item.node.holds_span:
            holders[-1].append(copy.deepcopy(item.node.element))
            holders[-1][-1].tail = None
        elif item.role is Role.OPEN:
            holders[-1].append(holder := emptied(item.node.element))
            holders.append(holder)
        else:
            holders.pop()
