"""XLIFF 1.2 and 2, also as Trados, memoQ and Phrase write it."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from t2t_keras.formats.inline import means_space, text_of
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xml_units import read_units

_UNITS = ("trans-unit", "segment")
_STORED_CODES = ("data", "tag")  # XLIFF 2 and Trados keep the markup of a code apart from the text.
_UNTRANSLATED = {"new", "needs-translation", "initial", "NotStarted"}
_ACCEPTED = {"translated", "final", "signed-off", "reviewed"}
_SUGGESTED = {"fuzzy-match", "tm-suggestion", "mt-suggestion", "leveraged-mt"}
_DRAFTS = {
    "Draft",
    "PartiallyEdited",
    "PreTranslated",
    "MachineTranslated",
    "AssembledFromFragments",
}

# A source, its target if it has one, and the attributes of the Trados segments that it covers.
Segment = tuple[Element, Element | None, list[dict[str, str]]]


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    is_reversed = functools.lru_cache(functools.partial(sides.is_reversed, file))
    stored: dict[str, bool] = {}
    for unit, around in read_units(file, sides.config.encoding, "xliff", _UNITS + _STORED_CODES):
        if unit.tag in _STORED_CODES:
            stored[f"{unit.tag} {unit.get('id')}"] = any(map(means_space, [unit, *unit]))
            continue
        source, target = unit.find("source"), unit.find("target")
        if source is None or target is None:
            dropped["untranslated"] += 1
            continue
        attributes = around | unit.attrib | target.attrib
        for source_part, target_part, statuses in _segments(unit, source, target):
            reasons = (_reason_to_drop(attributes, trados) for trados in statuses or [{}])
            reason = next(filter(None, reasons), None)
            if reason or target_part is None:
                dropped[reason or "untranslated"] += 1
                continue
            pair = text_of(source_part, stored), text_of(target_part, stored)
            turn = is_reversed(
                around.get("source-language") or around.get("srcLang", ""),
                around.get("target-language")
                or around.get("trgLang")
                or target.get("xml:lang", ""),
            )
            yield (pair[1], pair[0]) if turn else pair


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str]:
    """Of the source and the target, as far as the start of the file names them."""
    head = file.head().decode("latin-1")
    source = re.search(r"""\b(?:source-language|srcLang)\s*=\s*["']([\w-]+)""", head)
    target = re.search(r"""\b(?:target-language|trgLang)\s*=\s*["']([\w-]+)""", head)
    return source[1] if source else "", target[1] if target else ""


def _segments(unit: Element, source: Element, target: Element) -> Iterator[Segment]:
    """XLIFF 1.2 marks the sentences of a unit, and a translator may have finished only some."""
    segmented = unit.find("seg-source")
    sources, targets = _marks(source if segmented is None else segmented), _marks(target)
    statuses = {seg.get("id", ""): seg.attrib for seg in unit.iter("seg")}
    if not sources or not targets:
        yield source, target, list(statuses.values())
        return
    for name, mark in sources.items():
        translation = targets.get(name)
        is_empty = translation is None or not "".join(translation.itertext()).strip()
        yield mark, None if is_empty else translation, [statuses.get(name, {})]


def _marks(side: Element) -> dict[str, Element]:
    marks = (mark for mark in side.iter("mrk") if mark.get("mtype") == "seg")
    # Trados calls the halves of a split segment "1 a" and "1 b", and escapes the space here.
    return {
        mark.get("mid", str(number)).replace("_x0020_", " "): mark
        for number, mark in enumerate(marks, 1)
    }


def _reason_to_drop(attributes: dict[str, str], trados: dict[str, str]) -> str | None:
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
    is_accepted = state in _ACCEPTED or get("approved") == "yes"
    is_unreviewed = state == "translated" and "needs-review" in get("subState", "")
    if state.startswith("needs-") or is_unreviewed or qualifier in _SUGGESTED and not is_accepted:
        return "fuzzy"
    # With an origin and no status, Trados filled the segment in and nobody has looked at it.
    if status in _DRAFTS or "origin" in trados and not status or get("m:confirmed") == "0":
        return "draft"
    return None
