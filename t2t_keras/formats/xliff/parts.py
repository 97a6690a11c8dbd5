"""The parts of a file that are translated one by one, and how far each has come."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lxml import etree

from t2t_keras.formats import xml
from t2t_keras.formats.document import State
from t2t_keras.formats.inline import gap_of
from t2t_keras.formats.xml import Element, children, name_of

_STORED_CODES = ("data", "tag")  # XLIFF 2 and Trados keep the markup of a code apart from the text.
ELEMENTS = ("trans-unit", "segment", *_STORED_CODES)
UNTRANSLATED = {"new", "needs-translation", "initial", "NotStarted"}
SETTLED = {"final", "signed-off", "reviewed"}
SUGGESTED = {"fuzzy-match", "tm-suggestion", "mt-suggestion", "leveraged-mt"}
DRAFTS = {
    "Draft",
    "PartiallyEdited",
    "PreTranslated",
    "MachineTranslated",
    "AssembledFromFragments",
}


class Part(NamedTuple):
    """A unit of the file, or one of the sentences that a tool has marked in it."""

    unit: Element
    mark: str  # The sentence's name, or "" for a whole unit.
    source: Element
    target: Element | None
    attributes: dict[str, str]  # Of the target and all around it. Inner ones beat outer ones.
    state: State  # But for translate="no", which a mark in the text may overrule.
    objection: str  # Why it is no pair to learn from, if it is none.
    name: str = ""  # Among the other parts of its holder.

    @property
    def holder(self) -> Element:
        """XLIFF 2 has the id and the notes on the unit around a segment."""
        return self.unit.getparent() if name_of(self.unit) == "segment" else self.unit

    @property
    def is_unreviewed(self) -> bool:
        is_approved = self.attributes.get("approved") == "yes"
        return self.objection in ("fuzzy", "draft", "rejected") and not is_approved


def parts_in(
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

    sources = sentences_in(source if segmented is None else segmented)
    targets = {} if target is None else sentences_in(target)
    is_begun_in_sentences = segmented is not None and (target is None or not text_in(target))
    if not sources or not (targets or is_begun_in_sentences):
        yield part("", source, target, list(statuses.values()))
        return
    for name, sentence in sources.items():
        done = targets[name] if name in targets and text_in(targets[name]) else None
        yield part(name, sentence, done, [statuses.get(name, {})])


def sentences_in(side: Element) -> dict[str, Element]:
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
    if state in UNTRANSLATED or status in UNTRANSLATED:
        return "untranslated"
    if get("equiv-trans") == "no" or get("merged-trans") == "yes":
        return "not a direct translation"
    is_accepted = state == "translated" or state in SETTLED or get("approved") == "yes"
    is_unreviewed = state == "translated" and "needs-review" in get("subState", "")
    if state.startswith("needs-") or is_unreviewed or qualifier in SUGGESTED and not is_accepted:
        return "fuzzy"
    # With an origin and no status, Trados filled the segment in and nobody has looked at it.
    if status in DRAFTS or "origin" in trados and not status or get("m:confirmed") == "0":
        return "draft"
    return ""


def _is_locked(unit: Element, attributes: dict[str, str]) -> bool:
    return (
        attributes.get("approved") == "yes"
        or attributes.get("state") in SETTLED
        or "domain-header" in attributes.get("restype", "")
        or _says_locked(unit.attrib)
    )


def _says_locked(attributes: Mapping[str, str]) -> bool:
    values = (value for name, value in attributes.items() if name.endswith("locked"))
    return any(value in ("true", "locked", "yes") for value in values)


def _is_unwritten(target: Element, source: Element, attributes: dict[str, str]) -> bool:
    """Some tools start a target as a copy of its source, or of its codes."""
    if attributes.get("state") in UNTRANSLATED and text_in(target) in ("", text_in(source)):
        return True
    return not (text_in(target) or len(target))


def text_in(element: Element) -> str:
    return "".join(element.itertext()).strip()
