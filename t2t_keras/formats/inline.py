"""The inline codes that TMX and XLIFF share: which of them part words, and a text without them."""

import html
import re
from collections.abc import Mapping

from t2t_keras.formats.xml import Element, attributes_of, name_of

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
_ONLY_SPACE = re.compile(r'nbsp|space$|\\~|(?:^|val=")[ \xa0]+(?:$|")', re.I)
_TYPES = ("type", "ctype", "subType", "name")
_MARKUP = ("equiv-text", "equiv", "disp", "equivStart", "dispStart")
_GAP = "\uffff"  # No XML text has it.


def text_of(element: Element, stored: Mapping[str, str] | None = None) -> str:
    """Also without tracked deletions. `stored` is as for `gap_of`."""
    if not len(element):
        return element.text or ""
    text = _with_gaps(element, stored or {})
    return re.sub(rf"(\s?){_GAP}[{_GAP} ]*", lambda gap: gap[1] or " ", text)


def gap_of(code: Element, stored: Mapping[str, str]) -> str:
    """A line end for a break, a tab or a paragraph's edge, a space for a space, and else "".

    `stored` has the gaps of the codes that the file keeps apart, by their kind and id.
    """
    name = code.get("dataRef") or code.get("dataRefStart")
    if gap := stored.get(f"data {name}" if name else f"tag {code.get('id')}"):
        return gap
    markup = [code.get(name, "") for name in _MARKUP]
    if name_of(code) not in ("g", "pc", "hi", "mrk"):  # Those hold text.
        markup.append((code.text or "").strip() if len(code) else code.text or "")
    types = [name_of(code), *(code.get(name, "") for name in _TYPES)]
    found = [name for name in types if name and _SPACE_TYPE.search(name)]
    found += [text for text in map(html.unescape, markup) if _SPACE_MARKUP.search(text)]
    if not found:
        return ""
    return " " if all(map(_ONLY_SPACE.search, found)) else "\n"


def _with_gaps(element: Element, stored: Mapping[str, str]) -> str:
    text = element.text or ""
    for child in element:
        tail = child.tail or ""
        gap = _GAP if gap_of(child, stored) else ""
        if name_of(child) == "cp":  # XLIFF 2's way to write a control character.
            text += _character(child.get("hex", ""))
        elif name_of(child) not in _CODES and not _is_deleted(child):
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
    return kind.endswith("deleted") or attributes_of(mark).get("mq:tctype") == "del"


def _character(hexadecimal: str) -> str:
    try:
        return chr(int(hexadecimal, 16)).encode().decode()
    except (ValueError, OverflowError):
        return ""
