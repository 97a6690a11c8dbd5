"""A unit's new targets, with their states and our notes, as edits to the file's text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from t2t_keras.formats import remarks
from t2t_keras.formats.document import Edit, Unit, edited, line_end
from t2t_keras.formats.xliff import parts
from t2t_keras.formats.xliff.codes import markup, with_unique_ids
from t2t_keras.formats.xliff.parts import Part, sentences_in, text_in
from t2t_keras.formats.xml import SPACE, Element, attributes_of, children, name_of
from t2t_keras.formats.xml_tree import Tree, with_attributes
from t2t_keras.text.segments import Translated, written
from t2t_keras.text.tags import escaped

Attributes = dict[str, str | None]
_ORIGIN = "t2t-keras"


class Change(NamedTuple):
    part: Part
    unit: Unit
    translated: Translated


def notes_of(holder: Element) -> list[Element]:
    return [*holder.iterfind("{*}note"), *holder.iterfind("{*}notes/{*}note")]


class Writer:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.line_end = tree, line_end(tree.text)

    def edits(self, changes: Sequence[Change]) -> Iterator[Edit]:
        """For the changes to one <trans-unit> or <unit>."""
        holder = changes[0].part.holder
        if name_of(holder) == "trans-unit":
            yield from self._first_version(holder, changes)
        else:
            yield from self._second_version(holder, changes)

    def _first_version(self, unit: Element, changes: Sequence[Change]) -> Iterator[Edit]:
        is_reviewed = remarks.are_reviewed(change.translated for change in changes)
        state: Attributes = {
            "state": "needs-review-translation",
            "state-qualifier": "mt-suggestion",
        }
        if is_reviewed:
            state = _finished(changes[0].part, "state-qualifier")
            yield from self._confirming(unit, [change.part.mark for change in changes])
        elif unit.get("approved") == "yes":
            yield self.tree.setting(unit, {"approved": "no"})
        if changes[0].part.mark:
            inner = self._sentences(unit, {x.part.mark: self._content(x) for x in changes})
        else:
            inner = self._content(changes[0])
        yield self._target(changes[0].part, inner, state)

        # An earlier translation has an element of its own here, and needs no note.
        plain = [x._replace(translated=x.translated._replace(outdated=None)) for x in changes]
        stale, added = self._notes(unit, plain, "from")
        earlier = [x for x in children(unit, "alt-trans") if x.get("origin") == _ORIGIN]
        stale += earlier if is_reviewed else []
        kept = [] if is_reviewed else list(map(self.tree.outer, earlier))
        added += [new for x in changes if (new := self._alternative(x)) and new not in kept]
        yield from map(self._removing, stale)
        yield self._adding(children(unit, "source", "seg-source", "target")[-1], added)

    def _second_version(self, unit: Element, changes: Sequence[Change]) -> Iterator[Edit]:
        for change in changes:
            state: Attributes = {"state": "translated", "subState": "t2t:needs-review"}
            if change.translated.is_reviewed:
                state = _finished(change.part, "subState")
            yield self.tree.setting(change.part.unit, state)
            yield self._target(change.part, self._content(change), {})
        stale, added = self._notes(unit, changes, "category")
        notes = notes_of(unit)
        if not notes and added:
            first = children(unit, "originalData", "segment", "ignorable")[0]
            start, new = self.tree.spans[first].start, _element(unit, "notes", "".join(added))
            yield start, start, new + self.tree.indentation(first)
        elif notes and len(stale) == len(notes) and not added:  # <notes> may not be empty.
            yield self._removing(notes[0].getparent())
        elif notes:
            yield from map(self._removing, stale)
            yield self._adding(notes[-1], added)

    def _content(self, change: Change) -> str:
        part, unit, translated = change
        if unit.target and written(translated.segment) == written(unit.target):
            return self.tree.inner(part.target)
        if unit.is_kept(translated):
            return self.tree.inner(part.source)
        if name_of(part.unit) == "segment":
            return markup(with_unique_ids(translated.segment), self.line_end)
        return markup(translated.segment, self.line_end)

    def _target(self, part: Part, inner: str, attributes: Attributes) -> Edit:
        if space := part.source.get(SPACE):
            attributes = {"xml:space": space, **attributes}
        for target in children(part.unit, "target"):
            return self.tree.replacing(target, self.tree.with_inner(target, inner, **attributes))
        last = children(part.unit, "source", "seg-source")[-1]
        return self._adding(last, [_element(part.unit, "target", inner, attributes)])

    def _sentences(self, unit: Element, contents: Mapping[str, str]) -> str:
        """The content of a target whose sentences are marked."""
        source = children(unit, "source", "seg-source")[-1]
        side = next(filter(sentences_in, children(unit, "target")), source)
        marks, offset = sentences_in(side), self.tree.spans[side].inner_start
        edits = []
        for name, mark in marks.items():
            # A new target takes over what stands between the sentences.
            if name in contents or side is source:
                start, *_, end = self.tree.spans[mark]
                new = self.tree.with_inner(mark, contents.get(name, ""))
                edits.append((start - offset, end - offset, new))
        missing = (
            self.tree.with_inner(mark, contents[name])
            for name, mark in sentences_in(source).items()
            if name in contents and name not in marks
        )
        return edited(self.tree.inner(side), edits) + "".join(missing)

    def _confirming(self, unit: Element, marks: Sequence[str]) -> Iterator[Edit]:
        """Trados, memoQ and Phrase have states of their own."""
        own = attributes_of(unit)
        if own.get("mq:status") in parts.DRAFTS | parts.UNTRANSLATED:
            yield self.tree.setting(unit, {"mq:status": "ManuallyConfirmed"})
        elif own.get("m:confirmed") == "0":
            yield self.tree.setting(unit, {"m:confirmed": "1"})
        for status in unit.iter("{*}seg"):
            is_open = not status.get("conf", "").startswith(("Translated", "Approved"))
            if is_open and ("" in marks or status.get("id") in marks):
                yield self.tree.setting(status, {"conf": "Translated"})

    def _notes(
        self, unit: Element, changes: Sequence[Change], owner: str
    ) -> tuple[list[Element], list[str]]:
        """Those of ours to remove, and those to add. The attribute `owner` names their segment."""
        ours: dict[str, dict[str, Element]] = defaultdict(dict)
        for note in notes_of(unit):
            if remarks.is_remark(text := text_in(note)):
                ours[note.get(owner, _ORIGIN)][text] = note
        stale, added = [], []
        for part, _, translated in changes:
            name = f"{_ORIGIN} {part.name}".strip()
            old = ours.pop(_ORIGIN, {}) | ours.pop(name, {})
            new = remarks.renewed(old, {"": translated})
            stale += [note for text, note in old.items() if text not in new]
            added += [
                _element(unit, "note", escaped(x), {owner: name}) for x in new if x not in old
            ]
        return stale, added

    def _alternative(self, change: Change) -> str:
        if not change.translated.outdated:
            return ""
        unit, (source, target) = change.part.unit, change.translated.outdated
        sides = _element(unit, "source", markup(source, self.line_end))
        sides += _element(unit, "target", markup(target, self.line_end))
        kind = {"alttranstype": "previous-version", "origin": _ORIGIN}
        return _element(unit, "alt-trans", sides, {**kind, "mid": change.part.mark or None})

    def _adding(self, after: Element, elements: Sequence[str]) -> Edit:
        end, indentation = self.tree.spans[after].end, self.tree.indentation(after)
        return end, end, "".join(indentation + element for element in elements)

    def _removing(self, element: Element) -> Edit:
        start, *_, end = self.tree.spans[element]
        return start - len(self.tree.indentation(element)), end, ""


def _finished(part: Part, detail: str) -> Attributes:
    """The attribute `detail` says more about a state, such as that a machine suggested the text."""
    state, said = part.attributes.get("state"), part.attributes.get(detail, "")
    is_stale = said in parts.SUGGESTED or "needs-review" in said or "reject" in said.lower()
    attributes: Attributes = {detail: None} if is_stale else {}
    return attributes if state in parts.SETTLED else {"state": "translated", **attributes}


def _element(beside: Element, name: str, inner: str, attributes: Attributes | None = None) -> str:
    """In the same namespace."""
    name = f"{beside.prefix}:{name}" if beside.prefix else name
    return f"{with_attributes(f'<{name}>', attributes or {})}{inner}</{name}>"
