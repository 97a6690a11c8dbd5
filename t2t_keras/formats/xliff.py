"""XLIFF 1.2 and 2, also as Trados, memoQ and Phrase write it.

A target that is filled gets a state that asks for review.
"""

import copy
import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lxml import etree

from t2t_keras.formats import xml
from t2t_keras.formats.document import Document, Source, State, Unit, line_end
from t2t_keras.formats.inline import gap_of, text_of
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xml import SPACE, Element, add_text, beside, children, emptied, name_of
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, with_own_codes

_UNITS = ("trans-unit", "segment")
_STORED_CODES = ("data", "tag")  # XLIFF 2 and Trados keep the markup of a code apart from the text.
_UNTRANSLATED = {"new", "needs-translation", "initial", "NotStarted"}
_SETTLED = {"final", "signed-off", "reviewed"}
_SUGGESTED = {"fuzzy-match", "tm-suggestion", "mt-suggestion", "leveraged-mt"}
_DRAFTS = {
    "Draft",
    "PartiallyEdited",
    "PreTranslated",
    "MachineTranslated",
    "AssembledFromFragments",
}
HOLDERS = ("g", "pc", "mrk")
# Two empty elements may also stand around a span.
STARTS = {"ex": "bx", "ept": "bpt", "ec": "sc", "em": "sm"}


class Part(NamedTuple):
    """A unit of the file, or one of the sentences that a tool has marked in it."""

    unit: Element
    mark: str  # The sentence's name, or "" for a whole unit.
    source: Element
    target: Element | None
    attributes: dict[str, str]  # Of the target and all around it. Inner ones beat outer ones.
    state: State
    objection: str  # Why it is no pair to learn from, if it is none.


class Node(NamedTuple):
    element: Element
    holds_span: bool = False


def read(source: Source) -> Document:
    text = source.text(xml.DECLARATION)
    parser = xml.Parser(source.file, "xliff", keeps_tree=True)
    # In pieces, as the limit on a unit's size is checked between them.
    pieces = (text[start : start + 2**18] for start in range(0, len(text), 2**18))
    stored: dict[str, str] = {}
    parts, units = [], []
    elements = list(parser.elements(pieces, _UNITS + _STORED_CODES))
    for part in _parts(elements, stored, Counter()):
        parts.append(part)
        units.append(_unit(part, stored))
    _set_language(parser.root, source)

    def write(translations: Mapping[int, Translated]) -> bytes:
        for index, translated in sorted(translations.items()):
            _fill(_target_of(parts[index]), translated.segment)
            _ask_for_review(parts[index].unit, translated.flags)
        declared = re.match(r"\s*<\?xml\b.*?\?>\s*", text, re.DOTALL)
        head = re.sub(
            r"""(encoding\s*=\s*["'])(?!(?i:utf-8))[\w-]+""",
            r"\1UTF-8",
            declared[0] if declared else "",
        )
        body = etree.tostring(parser.root.getroottree(), encoding="unicode")
        body = body.replace("\n", line_end(text))
        return source.encoded(head + body + text[len(text.rstrip()) :])

    return Document(units, write, is_prose=False, is_bilingual=True)


def _unit(part: Part, stored: Mapping[str, str]) -> Unit:
    holder, name = part.unit, part.mark
    if name_of(holder) == "segment":  # XLIFF 2 has the id and the notes on the unit around it.
        holder = holder.getparent()
        name = part.unit.get("id") or str(children(holder, "segment").index(part.unit) + 1)
    notes = [*holder.iterfind("{*}note"), *holder.iterfind("{*}notes/{*}note")]
    file = next(holder.iterancestors("{*}file"), holder)
    return Unit(
        place=f"line {part.source.sourceline}",
        source=_to_segment(part.source, stored),
        target=None if part.target is None else _to_segment(part.target, stored) or None,
        state=part.state,
        key="/".join(filter(None, [holder.get("id"), name])),
        context=file.get("original") or file.get("id", ""),  # An id is unique only in its <file>.
        note="\n".join(map(_text, notes)),
    )


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    is_reversed = functools.lru_cache(functools.partial(sides.is_reversed, file))
    elements = xml.stream(file, sides.config.encoding, "xliff", _UNITS + _STORED_CODES)
    stored: dict[str, str] = {}
    for part in _parts(elements, stored, dropped):
        if part.objection:
            dropped[part.objection] += 1
            continue
        get = part.attributes.get
        source, target = text_of(part.source, stored), text_of(part.target, stored)
        turn = is_reversed(
            get("source-language") or get("srcLang", ""),
            get("target-language")
            or get("trgLang")
            or children(part.unit, "target")[0].get(xml.LANG, ""),
        )
        yield (target, source) if turn else (source, target)


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str]:
    """Of the source and the target, as far as the start of the file names them."""
    head = file.head().decode("latin-1")
    source = re.search(r"""\b(?:source-language|srcLang)\s*=\s*["']([\w-]+)""", head)
    target = re.search(r"""\b(?:target-language|trgLang)\s*=\s*["']([\w-]+)""", head)
    return source[1] if source else "", target[1] if target else ""


# Parsing


def _parts(
    elements: Iterable[Element], stored: dict[str, str], dropped: Counter[str]
) -> Iterator[Part]:
    """`stored` is filled with the gaps of the codes that are kept apart, as they are met."""
    for element in elements:
        if (name := name_of(element)) in _STORED_CODES:
            codes = [element, *element.iterchildren(etree.Element)]
            gaps = (gap_of(code, {}) for code in codes)
            stored[f"{name} {element.get('id')}"] = next(filter(None, gaps), "")
        elif children(element, "source"):
            yield from _parts_of(element)
        else:
            dropped["untranslated"] += 1


def _parts_of(unit: Element) -> Iterator[Part]:
    """XLIFF 1.2 marks the sentences of a unit, and a translator may have finished only some."""
    source, segmented, target = (unit.find(f"{{*}}{x}") for x in ("source", "seg-source", "target"))
    attributes: dict[str, str] = {}
    for element in [*reversed(list(unit.iterancestors())), unit, *children(unit, "target")[:1]]:
        attributes |= xml.attributes_of(element)
    statuses = {seg.get("id", ""): dict(seg.attrib) for seg in unit.iter("{*}seg")}

    def part(mark: str, source: Element, target: Element, trados: list[dict[str, str]]) -> Part:
        objections = (_objection(attributes, status) for status in trados or [{}])
        objection = next(filter(None, objections), "untranslated" if target is None else "")
        if _is_locked(unit, attributes) or mark and _says_locked(trados[0]):
            state = State.LOCKED
        elif target is None or _is_unwritten(target, source, attributes):
            state = State.EMPTY
        else:
            state = State.DRAFT if objection else State.TRANSLATED
        return Part(unit, mark, source, target, attributes, state, objection)

    sources = _marks(source if segmented is None else segmented)
    targets = {} if target is None else _marks(target)
    is_begun_in_sentences = segmented is not None and (target is None or not _text(target))
    if not sources or not (targets or is_begun_in_sentences):
        yield part("", source, target, list(statuses.values()))
        return
    for name, sentence in sources.items():
        done = targets[name] if name in targets and _text(targets[name]) else None
        yield part(name, sentence, done, [statuses.get(name, {})])


def _marks(side: Element) -> dict[str, Element]:
    marks = (mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg")
    # Trados calls the halves of a split segment "1 a" and "1 b", and escapes the space here.
    return {
        mark.get("mid", str(number)).replace("_x0020_", " "): mark
        for number, mark in enumerate(marks, 1)
    }


def _objection(attributes: dict[str, str], trados: dict[str, str]) -> str:
    get = attributes.get
    state, qualifier = get("state", ""), get("state-qualifier", "")
    status = trados.get("conf") or get("mq:status", "")
    if get("translate") == "no" or "domain-header" in get("restype", ""):
        return "not to be translated"
    if "reject" in f"{state} {qualifier} {status} {get('subState')}".lower():
        return "rejected"
    if state in _UNTRANSLATED or status in _UNTRANSLATED:
        return "untranslated"
    if get("equiv-trans") == "no" or get("merged-trans") == "yes":
        return "not a direct translation"
    is_accepted = state == "translated" or state in _SETTLED or get("approved") == "yes"
    is_unreviewed = state == "translated" and "needs-review" in get("subState", "")
    if state.startswith("needs-") or is_unreviewed or qualifier in _SUGGESTED and not is_accepted:
        return "fuzzy"
    # With an origin and no status, Trados filled the segment in and nobody has looked at it.
    if status in _DRAFTS or "origin" in trados and not status or get("m:confirmed") == "0":
        return "draft"
    return ""


def _is_locked(unit: Element, attributes: dict[str, str]) -> bool:
    return (
        attributes.get("translate") == "no"
        or attributes.get("approved") == "yes"
        or attributes.get("state") in _SETTLED
        or "domain-header" in attributes.get("restype", "")
        or _says_locked(unit.attrib)
    )


def _says_locked(attributes: Mapping[str, str]) -> bool:
    values = (value for name, value in attributes.items() if name.endswith("locked"))
    return any(value in ("true", "locked", "yes") for value in values)


def _is_unwritten(target: Element, source: Element, attributes: dict[str, str]) -> bool:
    """Some tools start a target as a copy of its source."""
    is_new = attributes.get("state") in _UNTRANSLATED
    return is_new and _text(target) == _text(source) or not (_text(target) or len(target))


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()


# Inline elements as codes, and back


def _to_segment(source: Element, stored: Mapping[str, str]) -> Segment:
    keeps_space = any(each.get(SPACE) == "preserve" for each in (source, *source.iterancestors()))
    # A tool that indents the file puts line ends inside a sentence. Other line ends are meant.
    spaced = (lambda text: text) if keeps_space else lambda text: re.sub(r"\s*\n[ \t]+", " ", text)
    return joined(
        spaced(item) if isinstance(item, str) else item for item in _within(source, stored)
    )


def _within(parent: Element, stored: Mapping[str, str]) -> Segment:
    segment: Segment = [parent.text or ""]
    started: list[tuple[tuple[str, str], Code]] = []
    for child in parent:
        name = name_of(child)
        is_locked = child.get("translate") == "no" or child.get("mtype") == "protected"
        code = Code(Role.WORD if is_locked else _role(child, stored), node=Node(child))
        if name in HOLDERS and not is_locked:
            node = Node(child, holds_span=True)
            segment += [
                Code(Role.OPEN, node=node),
                *_within(child, stored),
                Code(Role.CLOSE, node=node),
            ]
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


def _role(element: Element, stored: Mapping[str, str]) -> Role:
    if name_of(element) not in ("x", "ph", "cp"):
        return Role.POINT
    if gap_of(element, stored) == "\n" or element.get("id", "").startswith("LINE_BREAK"):
        return Role.BREAK
    described = " ".join([*element.attrib.values(), element.text or ""])
    # Angular's and others' variables.
    return Role.WORD if re.search(r"INTERPOLATION|[{%$]", described) else Role.LONE


def _fill(target: Element, segment: Segment) -> None:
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


# Writing


def _set_language(root: Element, source: Source) -> None:
    is_second = root.get("version", "1").startswith("2")
    name = "trgLang" if is_second else "target-language"
    for holder in [root] if is_second else children(root, "file"):
        declared = holder.get(name, "")
        # Templates name their source language twice.
        if declared == holder.get("srcLang" if is_second else "source-language"):
            declared = ""
        source.refuse_other_target(declared)
        if not declared and (source.target_tag or is_second):
            holder.set(name, source.target_tag or "und")


def _target_of(part: Part) -> Element:
    last = children(part.unit, "source", "seg-source")[-1]
    if not children(part.unit, "target"):
        _add_after(last, beside(last, "target"))
    (target, *_) = children(part.unit, "target")
    if not part.mark:
        if space := part.source.get(SPACE):
            target.set(SPACE, space)
        return target
    if not _marks(target):  # It takes over what stands between the sentences.
        target.text, target[:] = last.text, list(copy.deepcopy(last))
        for mark in _marks(target).values():
            mark.text, mark[:] = None, []
    if part.mark in _marks(target):
        return _marks(target)[part.mark]
    target.append(emptied(part.source))
    return target[-1]


def _ask_for_review(unit: Element, flags: Sequence[str]) -> None:
    (target, *_), note = children(unit, "target"), beside(unit, "note")
    note.text = f"t2t-keras: {', '.join(flags)}"
    if name_of(unit) == "trans-unit":
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
        if flags:
            _add_after(target, note)
        return
    unit.attrib.update({"state": "translated", "subState": "t2t:needs-review"})
    if flags:
        holder = unit.getparent()
        if not children(holder, "notes"):
            children(holder, "originalData", "segment", "ignorable")[0].addprevious(
                beside(unit, "notes")
            )
        children(holder, "notes")[0].append(note)


def _add_after(element: Element, new: Element) -> None:
    """With the same indentation."""
    before = element.getprevious()
    indentation = (element.getparent().text if before is None else before.tail) or ""
    tail = element.tail
    element.addnext(new)
    element.tail, new.tail = "" if indentation.strip() else indentation, tail
