"""The text of a TMX or XLIFF segment, without its inline codes and its tracked deletions."""

import html
import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

# What these hold is the markup of the original document, not text.
_CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec"}
_BLOCKS = "br|hr|tab|cr|line-?break|p|div|li|dt|dd|td|th|tr|h[1-6]"
_SPACE_TYPE = re.compile(
    rf"(?:^|[-:_ ])(?:lb|pb|cb|lf|nl|nbsp|(?:white)?space|newline|\w*break|\w*return|{_BLOCKS})$",
    re.I,
)
_SPACE_MARKUP = re.compile(
    rf"""^(?:\s|\\[nrt]|%n)+$  # The space itself, or as a program writes it.
    |</?(?:\w+:)?(?:{_BLOCKS})[\s/>]  # HTML, Word and OpenDocument.
    |\\(?:line|par|tab|page|cell)\b|\\~  # RTF.
    |<mq:ch\ val="\s"  # memoQ.
    """,
    re.I | re.X,
)
_TYPES = ("type", "ctype", "subType", "name")
_MARKUP = ("equiv-text", "equiv", "disp", "equivStart", "dispStart")
_GAP = "\uffff"  # No XML text has it.


def text_of(element: Element, stored: Mapping[str, bool] | None = None) -> str:
    """`stored` says, by id, which of the codes that the file keeps apart mean a space."""
    if not len(element):
        return element.text or ""
    text = _with_gaps(element, stored or {})
    return re.sub(rf"(\s?){_GAP}[{_GAP} ]*", lambda gap: gap[1] or " ", text)


def means_space(code: Element) -> bool:
    """Whether a code parts words: a line break, a tab or the edge of a paragraph."""
    markup = [code.get(name, "") for name in _MARKUP]
    if code.tag not in ("g", "pc", "hi", "mrk"):  # Those hold text.
        markup.append((code.text or "").strip() if len(code) else code.text or "")
    types = [code.tag, *(code.get(name, "") for name in _TYPES)]
    return any(_SPACE_TYPE.search(name) for name in types if name) or any(
        _SPACE_MARKUP.search(html.unescape(text)) for text in markup if text
    )


def _with_gaps(element: Element, stored: Mapping[str, bool]) -> str:
    text = element.text or ""
    for child in element:
        tail = child.tail or ""
        name = child.get("dataRef") or child.get("dataRefStart")
        key = f"data {name}" if name else f"tag {child.get('id')}"
        gap = _GAP if stored.get(key) or means_space(child) else ""
        if child.tag == "cp":  # XLIFF 2's way to write a control character.
            text += _character(child.get("hex", ""))
        elif child.tag not in _CODES and not _is_deleted(child):
            text += gap + _with_gaps(child, stored) + gap
        elif text.endswith(" "):
            tail = tail.removeprefix(" ")
        else:
            text += gap
        text += tail
    return text


def _is_deleted(mark: Element) -> bool:
    """Trados and memoQ keep what a reviser struck out."""
    kind = mark.get("mtype") or mark.get("type", "")
    return kind.endswith("deleted") or mark.get("mq:tctype") == "del"


def _character(hexadecimal: str) -> str:
    try:
        return chr(int(hexadecimal, 16)).encode().decode()
    except (ValueError, OverflowError):
        return ""
