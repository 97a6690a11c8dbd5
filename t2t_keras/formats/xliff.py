"""XLIFF 1.2 and 2. Empty targets are filled, and get a state that asks for review."""

import copy
import re
from collections.abc import Iterator, Sequence

from lxml import etree

from t2t_keras.formats.charsets import no_notices
from t2t_keras.formats.document import Document, Source, Unit, line_end
from t2t_keras.formats.xliff_codes import fill, to_segment
from t2t_keras.formats.xml import SPACE, Element, beside, children, emptied, name_of, parse
from t2t_keras.formats.xml_cleaning import cleaned_xml
from t2t_keras.formats.xml_units import DECLARATION, read_units
from t2t_keras.text.segments import Translated

UNITS = ("trans-unit", "segment")
UNTRANSLATED = ("new", "needs-translation", "initial")
SETTLED = ("final", "signed-off", "reviewed")


def read(source: Source) -> Document:
    text = source.text(DECLARATION)
    with no_notices():
        for _ in read_units(source.file, source.encoding, "xliff", UNITS):
            pass  # It holds the file to the limits on entities, nesting and size.
    root = parse(b"".join(cleaned_xml([text])), source, encoding="utf-8")
    _set_language(root, source)
    open_parts = [
        (unit, part)
        for unit in root.iter(etree.Element)
        if name_of(unit) in UNITS and children(unit, "source") and not _is_locked(unit)
        for part in _open_parts(unit)
    ]
    units = [Unit(f"line {part.sourceline}", to_segment(part)) for _, part in open_parts]

    def write(translations: Sequence[Translated]) -> bytes:
        for (unit, part), translated in zip(open_parts, translations, strict=True):
            fill(_target_of(unit, part), translated.segment)
            _ask_for_review(unit, translated.flags)
        declared = re.match(r"\s*<\?xml\b.*?\?>\s*", text, re.DOTALL)
        head = re.sub(
            r"""(encoding\s*=\s*["'])(?!(?i:utf-8))[\w-]+""",
            r"\1UTF-8",
            declared[0] if declared else "",
        )
        body = etree.tostring(root.getroottree(), encoding="unicode").replace("\n", line_end(text))
        return source.encoded(head + body + text[len(text.rstrip()) :])

    return Document(units, write, is_prose=False)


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


def _is_locked(unit: Element) -> bool:
    """The innermost translate= counts."""
    said = (each.get("translate") for each in (unit, *unit.iterancestors()))
    return (
        next(filter(None, said), "yes") == "no"
        or unit.get("approved") == "yes"
        or _says_locked(unit)
        or "domain-header" in unit.get("restype", "")
        or any(each.get("state") in SETTLED for each in (unit, *children(unit, "target")))
    )


def _says_locked(element: Element) -> bool:
    values = (value for name, value in element.attrib.items() if name.endswith("locked"))
    return any(value in ("true", "locked", "yes") for value in values)


def _open_parts(unit: Element) -> Iterator[Element]:
    """The source, or the sentences that a tool has marked in it, if they need translating."""
    (whole, *_), targets = children(unit, "source"), children(unit, "target")
    sentences = {k: v for each in children(unit, "seg-source") for k, v in _sentences(each).items()}
    done = _sentences(targets[0]) if targets else {}
    if sentences and (done or not targets or not _text(targets[0])):
        locked = {seg.get("id") for seg in unit.iter("{*}seg") if _says_locked(seg)}
        for name, sentence in sentences.items():
            if name not in locked and not (name in done and _text(done[name])):
                yield sentence
    elif not targets or _is_unwritten(targets[0], whole):
        yield whole


def _is_unwritten(target: Element, source: Element) -> bool:
    """Some tools start a target as a copy of its source."""
    is_new = (target.get("state") or target.getparent().get("state")) in UNTRANSLATED
    return is_new and _text(target) == _text(source) or not (_text(target) or len(target))


def _sentences(side: Element) -> dict[str, Element]:
    return {mark.get("mid"): mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"}


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _target_of(unit: Element, part: Element) -> Element:
    last = children(unit, "source", "seg-source")[-1]
    if not children(unit, "target"):
        _add_after(last, beside(last, "target"))
    (target, *_) = children(unit, "target")
    if name_of(part) == "source":
        if space := part.get(SPACE):
            target.set(SPACE, space)
        return target
    if not _sentences(target):  # It takes over what stands between the sentences.
        target.text, target[:] = last.text, list(copy.deepcopy(last))
        for mark in _sentences(target).values():
            mark.text, mark[:] = None, []
    if part.get("mid") not in _sentences(target):
        target.append(emptied(part))
    return _sentences(target)[part.get("mid")]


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
