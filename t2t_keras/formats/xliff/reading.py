"""A whole file as a document."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from lxml import etree

from t2t_keras.formats import remarks
from t2t_keras.formats.document import Document, Edit, Source, State, Unit
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.plural_rules import gettext_rule, plurals_by
from t2t_keras.formats.xliff.codes import Marks, Reader, follow_mark
from t2t_keras.formats.xliff.parts import ELEMENTS, Part, parts_in, text_in
from t2t_keras.formats.xliff.writing import Change, Writer, notes_of
from t2t_keras.formats.xml import Element, children, name_of
from t2t_keras.formats.xml_tree import Tree
from t2t_keras.text.plurals import with_count
from t2t_keras.text.segments import Translated

_GROUPS = ("xliff", "file", "body", "group")


def read(source: Source) -> Document:
    tree = Tree(source, "xliff", ELEMENTS)
    language = list(_language_edits(tree, source))
    stored: dict[str, str] = {}
    parts: list[Part] = []
    units: list[Unit] = []
    seen: Counter[tuple[str, str]] = Counter()
    # One at a time, as XLIFF 2 numbers the stored codes anew in each unit.
    for part in parts_in(tree.units, stored, Counter()):
        if not parts or parts[-1].holder is not part.holder:
            segments = _segments_of(part)
            notes = itertools.filterfalse(remarks.is_remark, map(text_in, notes_of(part.holder)))
            note = "\n".join(notes)
        name, marks = segments.get(part.unit, (part.mark, {}))
        unit = _unit(tree, part, name, marks, stored)._replace(note=note)
        unit = unit._replace(source=with_count(unit.source, _count(part, source.target_lang)))
        seen[unit.context, unit.key] += 1
        if (times := seen[unit.context, unit.key]) > 1:  # Some tools give two units one id.
            unit = unit._replace(key=f"{unit.key}#{times}")
        parts.append(part._replace(name=name))
        units.append(unit)
        source.check_count(len(units))

    def write(translations: Mapping[int, Translated]) -> bytes:
        changes = (Change(parts[n], units[n], each) for n, each in sorted(translations.items()))
        writer, edits = Writer(tree), list(language)
        for _, own in itertools.groupby(changes, lambda change: change.part.holder):
            edits += writer.edits(list(own))
        return tree.saved(edits)

    return Document(
        units,
        write,
        is_prose=False,
        is_bilingual=True,
        structure=lambda: [tree.outer(part.source) for part in parts],
        outline=lambda: _outline(tree, parts),
        left_out=[
            (unit.place, "text inside a code, as <sub> has it")
            for part, unit in zip(parts, units, strict=True)
            if unit.state is State.EMPTY and any(map(text_in, part.source.iter("{*}sub")))
        ],
    )


def _segments_of(part: Part) -> dict[Element, tuple[str, Marks]]:
    """In a unit of XLIFF 2, each segment's name and the marks that are open where it begins."""
    found: dict[Element, tuple[str, Marks]] = {}
    marks: Marks = {}
    for child in children(part.holder, "segment", "ignorable"):
        if name_of(child) == "segment":
            found[child] = child.get("id") or str(len(found) + 1), dict(marks)
        for element in child.iterfind("{*}source//*"):
            follow_mark(element, marks)
    return found


def _unit(tree: Tree, part: Part, name: str, marks: Marks, stored: Mapping[str, str]) -> Unit:
    marks = {"": part.attributes.get("translate") != "no", **marks}
    source, state = Reader(tree, stored, part.source, marks).segment, part.state
    has_text = any(isinstance(item, str) for item in source)
    if not source or not has_text and not list(marks.values())[-1]:
        state, marks = State.LOCKED, {"": True}
        source = Reader(tree, stored, part.source, marks).segment
    has_target = part.target is not None and part.state is not State.EMPTY
    holder = part.holder
    file = next(holder.iterancestors("{*}file"), holder)
    return Unit(
        place=f"line {part.source.sourceline}",
        source=source,
        target=Reader(tree, stored, part.target, marks).segment if has_target else None,
        state=state,
        key="/".join(filter(None, [_name(holder), name])),
        context=_name(file),  # An id is unique only in its <file>.
        is_locked_draft=state is State.LOCKED and part.is_unreviewed,
    )


def _count(part: Part, language: str) -> int | None:
    """A plural from gettext is a group with a unit for each form, whose id ends in its number."""
    form = re.search(r"\[(\d)\]$", part.unit.get("id", ""))
    if not form or part.unit.getparent().get("restype") != "x-gettext-plurals":
        return None
    plurals = plurals_by(gettext_rule(language))
    return plurals.example(int(form[1]), plurals.is_singular(int(form[1])))


def _name(element: Element) -> str:
    return element.get("original") or element.get("id") or element.get("resname", "")


def _language_edits(tree: Tree, source: Source) -> Iterator[Edit]:
    is_second = tree.root.get("version", "1").startswith("2")
    name = "trgLang" if is_second else "target-language"
    for holder in [tree.root] if is_second else children(tree.root, "file"):
        declared = holder.get(name, "")
        # Templates name their source language twice.
        if declared == holder.get("srcLang" if is_second else "source-language"):
            declared = ""
        source.refuse_other_target(declared)
        if not declared and (source.target_tag or is_second):
            yield tree.setting(holder, {name: source.target_tag or "und"})


def _outline(tree: Tree, parts: list[Part]) -> Outline:
    units = defaultdict(list)
    for index, part in enumerate(parts):
        units[part.holder].append(index)

    def entry(element: Element, name: str) -> Entry:
        start, inner_start, _, end = tree.spans[element]
        if name_of(element) in _GROUPS:
            inside = inner_start if inner_start < end else None
            return Entry(
                name, start, end, (), entries(list(element.iterchildren(etree.Element))), inside
            )
        sources = [*element.iterfind("{*}source"), *element.iterfind("{*}segment/{*}source")]
        return Entry(name, start, end, units[element], entries(sources))

    def entries(elements: list[Element]) -> list[Entry]:
        found, seen = [], Counter[str]()
        for element in elements:
            name = f"{name_of(element)} {_name(element)}".strip()
            seen[name] += 1
            found.append(entry(element, name if seen[name] == 1 else f"{name}#{seen[name]}"))
        return found

    return Outline(tree.text, entry(tree.root, ""))
