"""A paragraph of Word as a segment, and back. A run that differs from the usual one is a span."""

import copy
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from t2t_keras.formats.docx_language import by_direction, set_direction
from t2t_keras.formats.xml import SPACE, Element, add_text, beside, children, name_of
from t2t_keras.text.languages import Language
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes

HOLDERS = ("hyperlink", "ins", "moveTo", "smartTag", "sdt", "sdtContent", "customXml", "dir", "bdo")
ROLES = dict.fromkeys(("tab", "ptab", "br", "cr"), Role.BREAK)
ROLES |= dict.fromkeys(("sym", "oMath", "fldSimple", "object", "ruby"), Role.WORD)
TEXTS = {"t": None, "noBreakHyphen": "-", "softHyphen": "", "lastRenderedPageBreak": ""}
UNSEEN = ("lang", "noProof", "rtl")  # Of a run's properties.
# As Word, LibreOffice and pandoc name them, for a run and for a paragraph.
CODE_STYLES = (
    "HTMLCode",
    "SourceText",
    "VerbatimChar",
    "HTMLPreformatted",
    "PreformattedText",
    "SourceCode",
)


class Atom(NamedTuple):
    """A text or another element. `run` is the one that it stands in, if any."""

    content: str | Element
    run: Element | None = None


class Look(NamedTuple):
    run: Element  # One that has it.


class Holder(NamedTuple):
    element: Element


def to_segment(paragraph: Element) -> tuple[Segment, Element | None]:
    """And a run with the look that most of its text has."""
    sizes: Counter[bytes] = Counter()
    runs = {}
    for content, run in _atoms(paragraph):
        if isinstance(content, str) and not is_code(run):
            sizes[_look(run)] += len(content)
            runs[_look(run)] = run
    usual = b"" if b"" in sizes or not sizes else sizes.most_common(1)[0][0]
    return joined(_within(paragraph, usual)), runs.get(usual)


def is_code(element: Element) -> bool:
    """Whether a run or a paragraph has a style for code."""
    styles = (*element.iterfind("{*}rPr/{*}rStyle"), *element.iterfind("{*}pPr/{*}pStyle"))
    return any(name in CODE_STYLES for style in styles for name in style.attrib.values())


def _atoms(parent: Element) -> Iterator[Atom]:
    for child in parent:
        if name_of(child) == "r":
            for part in child:
                if name_of(part) in TEXTS:
                    yield Atom(TEXTS[name_of(part)] or part.text or "", child)
                elif name_of(part) != "rPr":
                    yield Atom(part, child)
        elif not name_of(child).endswith("Pr") and name_of(child) != "proofErr":
            yield Atom(child)


def _look(run: Element | None) -> bytes:
    properties = (each for rPr in children([] if run is None else run, "rPr") for each in rPr)
    return b"".join(etree.tostring(each) for each in properties if name_of(each) not in UNSEEN)


def _within(parent: Element, usual: bytes) -> Iterator[str | Code]:
    items = _with_fields(list(_atoms(parent)))
    for look, group in itertools.groupby(items, _look_of_text):
        some = list(group)
        if look is None:
            yield from (code for item in some for code in _codes(item, usual))
            continue
        text = "".join(atom.content for atom in some if isinstance(atom, Atom))
        node = Look(some[0].run) if isinstance(some[0], Atom) else None
        if node and is_code(node.run):
            yield Code(Role.WORD, node=some)
        elif look != usual and text.strip():
            is_script = bool(re.search(rb'vertAlign [^>]*"su', look))
            yield from (
                Code(Role.OPEN, node=node, is_script=is_script),
                text,
                Code(Role.CLOSE, node=node),
            )
        else:
            yield text


def _look_of_text(item: Atom | Code) -> bytes | None:
    return _look(item.run) if isinstance(item, Atom) and isinstance(item.content, str) else None


def _codes(item: Atom | Code, usual: bytes) -> Iterator[str | Code]:
    if isinstance(item, Code):
        yield item
    elif name_of(item.content) in HOLDERS and item.run is None:
        yield Code(Role.OPEN, node=Holder(item.content))
        yield from _within(item.content, usual)
        yield Code(Role.CLOSE, node=Holder(item.content))
    else:
        yield Code(ROLES.get(name_of(item.content), Role.POINT), node=[item])


def _with_fields(atoms: list[Atom]) -> list[Atom | Code]:
    """A field, such as a page number, is one word. But a link's text is translated."""
    items: list[Atom | Code] = []
    field: list[Atom] = []
    depth = 0
    for atom in atoms:
        depth += _field_mark(atom) == "begin"
        if not depth:
            items.append(atom)
            continue
        field.append(atom)
        if _field_mark(atom) == "end" and not (depth := depth - 1):
            items += _field(field)
            field = []
    # One that goes on in the next paragraph, as a table of contents does, stays where it is.
    return items + ([Code(Role.BREAK, node=field)] if field else [])


def _field(atoms: list[Atom]) -> list[Atom | Code]:
    marks = [_field_mark(atom) for atom in atoms]
    order = "".join(a.content.text or "" for a in atoms if not isinstance(a.content, str))
    if order.split()[:1] != ["HYPERLINK"] or list(filter(None, marks)) != [
        "begin",
        "separate",
        "end",
    ]:
        return [Code(Role.WORD, node=atoms)]
    shown = marks.index("separate") + 1
    return [
        Code(Role.OPEN, node=atoms[:shown]),
        *atoms[shown:-1],
        Code(Role.CLOSE, node=atoms[-1:]),
    ]


def _field_mark(atom: Atom) -> str:
    if isinstance(atom.content, str) or name_of(atom.content) != "fldChar":
        return ""
    return next((v for k, v in atom.content.attrib.items() if k.endswith("fldCharType")), "")


def fill(
    paragraph: Element,
    original: Element,
    segment: Segment,
    usual: Element | None,
    language: Language,
) -> None:
    """`paragraph` is a copy of the original, to which the segment's codes belong."""
    # Elements are moved and not copied, as a text box among them has paragraphs to fill.
    twins = dict(zip(original.iter(), paragraph.iter(), strict=True))
    holders, looks = [_emptied(paragraph)], [usual]

    def add(content: str | Element, run: Element | None) -> None:
        if isinstance(content, str):
            _add_text(holders[-1], content, run, language)
        else:
            (holders[-1] if run is None else _add_run(holders[-1], run)).append(twins[content])

    for item in with_own_codes(segment):
        if isinstance(item, str):
            add(item, looks[-1])
        elif isinstance(item.node, list):
            for atom in item.node:
                add(*atom)
        elif item.role is Role.CLOSE:
            (looks if isinstance(item.node, Look) else holders).pop()
        elif isinstance(item.node, Look):
            looks.append(item.node.run)
        else:
            holders[-1].append(holder := _emptied(copy.deepcopy(item.node.element)))
            holders.append(holder)


def _emptied(element: Element) -> Element:
    element[:] = [child for child in element if name_of(child).endswith("Pr")]
    return element


def _add_run(holder: Element, like: Element | None) -> Element:
    holder.append(run := beside(holder, "r"))
    run.extend(map(copy.deepcopy, children([] if like is None else like, "rPr")))
    return run


def _add_text(holder: Element, text: str, like: Element | None, language: Language) -> None:
    for stretch, is_right_to_left in by_direction(text, language):
        run = _add_run(holder, like)
        set_direction(run, is_right_to_left)
        run.append(element := beside(holder, "t"))
        element.set(SPACE, "preserve")
        add_text(element, stretch)
