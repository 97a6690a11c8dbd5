"""Inline elements as codes, and back."""

import dataclasses
import re
from collections import Counter
from collections.abc import Mapping

from lxml import etree

from t2t_keras.formats.inline import gap_of
from t2t_keras.formats.xml import SPACE, Element, name_of
from t2t_keras.formats.xml_tree import Tree, with_attributes
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written
from t2t_keras.text.tags import escaped

_HOLDERS = ("g", "pc", "mrk")
# Two empty elements may also stand around a span.
_STARTS = {"ex": "bx", "ept": "bpt", "ec": "sc", "em": "sm"}
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
# In XLIFF 2 an id is unique, so a code that stands in one more branch of a plural gets a new one.
_ID = re.compile(r"""\s(id|startRef)\s*=\s*(["'])(.*?)\2""")
_START_TAG = re.compile(r"""<\w(?:[^"'>]|"[^"]*"|'[^']*')*+>""")
_COPY = re.compile(r"""-copy\d+(?=["'])|\scopyOf="[^"]*"(?=\s*/?>)""")

# Each mark that is open by its id, and whether it lets its text be translated. The last decides.
Marks = dict[str, bool]


class Reader:
    def __init__(self, tree: Tree, stored: Mapping[str, str], side: Element, marks: Marks) -> None:
        """`marks` are those that are open where the source or target `side` begins."""
        self.tree, self.stored, self.marks = tree, stored, dict(marks)
        around = (side, *side.iterancestors())
        self.keeps_space = any(each.get(SPACE) == "preserve" for each in around)
        self.locked: set[Code] = set()  # Texts that are not to be translated, and their marks.
        self.segment = self._with_locked_spans_whole(joined(self._within(side)))

    def _within(self, parent: Element) -> Segment:
        segment = [self._text(parent.text)]
        started: list[tuple[tuple[str, str], Code]] = []
        for child in parent:
            if name_of(child) in _HOLDERS and (len(child) or child.text):
                segment += self._span(child)
            else:
                segment.append(code := self._code(child))
                _pair(child, code, started)
                follow_mark(child, self.marks)
            segment.append(self._text(child.tail))
        return segment

    def _span(self, holder: Element) -> Segment:
        span, around = self.tree.spans[holder], dict(self.marks)
        opening = self._own(Role.OPEN, self.tree.start_tag(holder), holder)
        closing = self._own(Role.CLOSE, self.tree.text[span.inner_end : span.end], holder)
        if (translates := _translates(holder)) is None:
            return [opening, *self._within(holder), closing]
        self.marks[f"<{span.start}>"] = translates
        inner, self.marks = self._within(holder), around
        return [opening, *inner, closing]

    def _code(self, element: Element) -> Code:
        if not name_of(element):  # A comment.
            text = etree.tostring(element, encoding="unicode", with_tail=False)
            return Code(Role.POINT, text, node=text)
        return self._own(_role(element, self.stored), self.tree.outer(element), element)

    def _own(self, role: Role, text: str, element: Element) -> Code:
        text = _COPY.sub("", text) if "-copy" in text else text
        code = Code(role, text, node=text)
        if _translates(element) is False:
            self.locked.add(code)
        return code

    def _text(self, text: str | None) -> str | Code:
        text = text or ""
        if not self.keeps_space:
            # A tool that indents the file puts line ends inside a sentence. Others are meant.
            text = re.sub(r"(?<!\s)\s*\n[ \t]+", " ", text)
        if not text or list(self.marks.values())[-1]:
            return text
        return Code(Role.BREAK, escaped(text), node=text)

    def _with_locked_spans_whole(self, segment: Segment) -> Segment:
        """One that holds nothing to translate is a word of the sentence around it."""
        items: Segment = []
        starts = []
        for item in segment:
            items.append(item)
            if isinstance(item, Code) and item.role is Role.OPEN:
                starts.append(len(items) - 1)
            elif isinstance(item, Code) and item.role is Role.CLOSE:
                span = items[(start := starts.pop()) :]
                if span[0] in self.locked and all(isinstance(each, Code) for each in span):
                    items[start:] = [Code(Role.WORD, written(span), node=span)]
        return items


def follow_mark(element: Element, marks: Marks) -> None:
    """What <sm> says holds up to its <em>, which may be in a later segment."""
    if name_of(element) == "sm" and (translates := _translates(element)) is not None:
        marks[element.get("id", "?")] = translates
    elif name_of(element) == "em" and element.get("startRef"):
        marks.pop(element.get("startRef"), None)


def markup(segment: Segment, line_end: str) -> str:
    """A code's text is all that is needed of it, so it may be another file's."""

    def escape(text: str) -> str:
        return escaped(text).replace("\r", "&#13;").replace("\n", line_end)

    return written(with_own_codes(segment), escape)


def with_unique_ids(segment: Segment) -> Segment:
    taken: Counter[tuple[str, str]] = Counter()

    def unique(tag: re.Match[str]) -> str:
        if not (found := _ID.search(tag[0])):
            return tag[0]
        attribute, name = found[1], found[3]
        taken[attribute, name] += 1
        if taken[attribute, name] == 1:
            return tag[0]
        attributes: dict[str, str | None] = {attribute: f"{name}-copy{taken[attribute, name]}"}
        # A code with original data shares that, and may not be called a copy.
        if re.match(r"<(\w+:)?(ph|pc|sc)\b", tag[0]) and not re.search(
            r"\s(dataRef|copyOf)", tag[0]
        ):
            attributes["copyOf"] = name
        return with_attributes(tag[0], attributes)

    def renamed(code: Code) -> Code:
        return dataclasses.replace(code, text=_START_TAG.sub(unique, code.text))

    return [renamed(x) if isinstance(x, Code) else x for x in with_own_codes(segment)]


def _translates(element: Element) -> bool | None:
    """None if it does not say."""
    if element.get("mtype") == "protected":
        return False
    return {"yes": True, "no": False}.get(element.get("translate", ""))


def _angular_name(element: Element) -> str:
    return element.get("id" if name_of(element) == "x" else "equiv", "")


def _role(element: Element, stored: Mapping[str, str]) -> Role:
    if name_of(element) not in ("x", "ph", "cp"):
        return Role.POINT
    name = _angular_name(element)
    if gap_of(element, stored) == "\n" or re.match("LINE_BREAK|(START|CLOSE)_BLOCK_", name):
        return Role.BREAK
    # Angular's and others' variables.
    described = " ".join([*element.attrib.values(), element.text or ""])
    is_variable = re.search(r"INTERPOLATION|[{%$]", described) or re.match(r"(ICU|PH)(_|$)", name)
    return Role.WORD if is_variable else Role.LONE


def _pair(element: Element, code: Code, started: list[tuple[tuple[str, str], Code]]) -> None:
    """Makes a span of an element that ends what the last of `started` began."""
    name = name_of(element)
    if name in _STARTS or name in _STARTS.values():
        number = element.get("rid") or element.get("startRef") or element.get("id", "")
        key, is_start = (_STARTS.get(name, name), number), name not in _STARTS
    elif name and (tag := _ANGULAR_TAG.fullmatch(_angular_name(element))):
        if code.role is Role.BREAK:
            return
        key, is_start = ("angular", tag[2]), tag[1] == "START"
    else:
        return
    if is_start:
        started.append((key, code))
    elif started and started[-1][0] == key:
        started.pop()[1].role, code.role = Role.OPEN, Role.CLOSE
    else:
        started.clear()  # Spans that overlap stay points, which keep their order.
