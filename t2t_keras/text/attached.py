"""Tags that the model must not read across: 10<sup>6</sup>, and <li>Open</li><li>Close</li>."""

import dataclasses

import regex

from t2t_keras.text.segments import Code, Role, Segment, joined, written

LONGEST_SCRIPT = 12  # Characters. A longer superscript is text to translate.

_SCRIPT_TAG = regex.compile(r"(?i)<su[bp]\b")
# In XML, any other element that stands in no text is part of the outline.
_XML_BLOCK = regex.compile(
    r"(?i)<(?!(?:[abgiqsux]|em|strong|span|font|mark|small|big|su[bp]|mrk|pc|\d+)\b)\pL"
)
_WORD_END = regex.compile(r"(?r)[\p{LC}\d]+(?:[.,]\d+)*$")
_WORD_START = regex.compile(r"[\p{LC}\d]+")


@dataclasses.dataclass(eq=False)
class Group(Code):
    """Text and codes that are copied together."""

    items: Segment = dataclasses.field(default_factory=list)


def ungrouped(segment: Segment) -> Segment:
    return joined(
        each for x in segment for each in (ungrouped(x.items) if isinstance(x, Group) else [x])
    )


def with_attached_spans(segment: Segment) -> Segment:
    """A power or a formula becomes one word, and a footnote's mark a point after its word."""
    items: Segment = []
    for item in segment:
        items.append(item)
        if len(items) > 2 and _is_span(items[-3:]):
            *before, opening, inner, closing = items[-4:]
            assert isinstance(opening, Code) and isinstance(inner, str)
            if _is_attached(before[0] if before else "", opening, inner):
                items[-4:] = _attached(before[0] if before else "", [opening, inner, closing])
        elif isinstance(item, str) and len(items) > 1:
            items[-2:] = _continued(items[-2], item)
        if isinstance(item, str) and len(items) > 3 and _is_span(items[-4:-1]):
            items[-4:] = _before_digits(items[-4:-1], item)
    return joined(items)


def _is_span(items: Segment) -> bool:
    opening, inner, closing = items
    roles = [each.role for each in (opening, closing) if isinstance(each, Code)]
    return roles == [Role.OPEN, Role.CLOSE] and isinstance(inner, str)


def _is_attached(before: str | Code, opening: Code, inner: str) -> bool:
    if opening.is_script or _SCRIPT_TAG.match(opening.text):
        return len(inner) <= LONGEST_SCRIPT
    if not isinstance(before, str):
        return False
    # Between two letters, a tag is only the look of a part of a word.
    has_no_word = not regex.search(r"\pL", inner) and regex.match(r"[\d*†‡\[]", inner)
    is_after_word = regex.search(r"(?r)(?:[\p{LC}\d]|\p{LC}[.,;:!?])$", before)
    return bool(has_no_word and is_after_word or before[-1:].isdecimal() and inner[0].isalnum())


def _attached(before: str | Code, span: Segment) -> Segment:
    base = _WORD_END.search(before) if isinstance(before, str) else None
    # A number, a unit or a formula is copied. A word has to be translated.
    if base and (len(base[0]) <= 2 or not regex.search(r"\p{Ll}{2}", base[0])):
        return [base.string[: base.start()], Group(Role.WORD, items=[base[0], *span])]
    is_apart = isinstance(before, str) and not before[-1:].strip()
    return [before, Group(Role.WORD if is_apart else Role.POINT, items=span)]


def _continued(last: str | Code, text: str) -> Segment:
    """The O of H<sub>2</sub>O."""
    if isinstance(last, Group) and last.role is Role.WORD and (rest := _WORD_START.match(text)):
        last.items.append(rest[0])
        return [last, text[rest.end() :]]
    return [last, text]


def _before_digits(span: Segment, text: str) -> Segment:
    """As in <b>10</b>6, where the model would read one number."""
    inner = written(span[1:2])
    if regex.fullmatch(r"[\d.,]+", inner) and (rest := regex.match(r"\d+", text)):
        return [Group(Role.WORD, items=[*span, rest[0]]), text[rest.end() :]]
    return [*span, text]


def with_siblings_apart(segment: Segment, is_xml: bool) -> Segment:
    """With a break of no width between two elements that each hold a text of their own."""
    in_text = _spans_in_text(segment)
    items: Segment = []
    has_closed = False  # Nothing but space has come since an element ended.
    for number, item in enumerate(segment):
        if isinstance(item, Code) and item.role is Role.OPEN and has_closed:
            text = next((x for x in segment[number : number + 9] if isinstance(x, str)), "")
            begins_anew = text[:1].isupper() or is_xml and _XML_BLOCK.match(item.text)
            if begins_anew and not (item in in_text and isinstance(items[-1], str)):
                items.append(Group(Role.BREAK))
        items.append(item)
        has_closed = (
            has_closed and item.isspace() if isinstance(item, str) else item.role is Role.CLOSE
        )
    return items


def _spans_in_text(segment: Segment) -> set[Code]:
    """Those whose parent also has text outside its spans."""
    parents: dict[Code, Code | None] = {}
    opened: list[Code | None] = [None]
    with_text: set[Code | None] = set()
    for item in segment:
        if isinstance(item, str):
            with_text.update(opened[-1:] if item.strip() else ())
        elif item.role is Role.OPEN:
            parents[item] = opened[-1]
            opened.append(item)
        elif item.role is Role.CLOSE and len(opened) > 1:
            opened.pop()
    return {span for span, parent in parents.items() if parent in with_text}
