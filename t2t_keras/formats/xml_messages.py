"""What XML files of messages in one language share: units, plural forms, writing and outline."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from lxml import etree

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import Document, Edit, Source, State, Unit
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.xml import Element, name_of
from t2t_keras.formats.xml_tree import Tree
from t2t_keras.text.plurals import Form, with_count
from t2t_keras.text.segments import Segment, Translated, written


class Value(NamedTuple):
    """The text of a message or of a plural form, as it stands in the file."""

    element: Element
    segment: Segment
    spell: Callable[[Segment], str]  # The element with this translation.
    is_locked: bool = False


class Messages:
    """They are added in the file's order."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.units: list[Unit] = []
        self.left_out: list[tuple[str, str]] = []
        self._values: list[Value] = []  # What each unit is written from.
        # A stretch of the file, the units that take its place, and the white space between them.
        self._slots: list[tuple[int, int, Sequence[int], str]] = []
        self._empty_groups: list[Element] = []

    def fault(self, element: Element, cause_and_fix: str) -> UserError:
        return self.tree.source.fault(place_of(element), cause_and_fix)

    def add(self, value: Value, key: str, context: str = "", note: str = "") -> list[int]:
        """Gives the units of its entry."""
        unit = Unit(place_of(value.element), value.segment, key=key, context=context, note=note)
        units, span = [self._append(unit, value)], self.tree.spans[value.element]
        self._slots.append((span.start, span.end, units, ""))
        return units

    def add_forms(
        self,
        values: Mapping[str, Value],
        message: Unit,
        first_of: Callable[[Element], Element] = lambda element: element,
        count_name: str = "",
        zero_is_exact: bool = False,
    ) -> dict[str, list[int]]:
        """A unit for each form of the target language. Gives those that stand for each value.

        `message` has their key, context and note. A form begins at `first_of` its value's element.
        """
        texts = {category: written(value.segment) for category, value in values.items()}
        forms = self.tree.source.plural_forms(texts, zero_is_exact=zero_is_exact)
        if all(value.is_locked for value in values.values()):
            forms = [Form(category, category, None) for category in values]
        units: dict[str, list[int]] = {category: [] for category in values}
        for category, placed in _placed(forms, list(values)).items():
            for form in placed:
                value = values[form.source_category]
                segment = with_count(value.segment, form.count, count_name)
                unit = message._replace(
                    place=place_of(value.element), source=segment, plural_form=form.category
                )
                units[category].append(self._append(unit, value))
            first, last = first_of(values[category].element), values[category].element
            start, end = self.tree.spans[first].start, self.tree.spans[last].end
            space = self.tree.indentation(first)
            self._slots.append(
                (start if placed else start - len(space), end, units[category], space)
            )
        return units

    def _append(self, unit: Unit, value: Value) -> int:
        self.units.append(unit._replace(state=State.LOCKED) if value.is_locked else unit)
        self._values.append(value)
        self.tree.source.check_count(len(self.units))
        return len(self.units) - 1

    def entry(self, name: str, first: Element, last: Element, units: Sequence[int] = ()) -> Entry:
        start, comment_start = self.tree.spans[first].start, None
        for _ in _comments_above(first):
            comment_start = self.tree.text.rindex("<!--", 0, comment_start or start)
        return Entry(name, start, self.tree.spans[last].end, units, comment_start=comment_start)

    def group(self, name: str, first: Element, last: Element, children: list[Entry]) -> Entry:
        """The children stand inside `last`."""
        span = self.tree.spans[last]
        if span.inner_start == span.end:
            self._empty_groups.append(last)
        return self.entry(name, first, last)._replace(children=children, inside=span.inner_start)

    def by_name(self, named: Iterable[tuple[str | None, Element]]) -> dict[str, Element]:
        found: dict[str, Element] = {}
        for name, element in named:
            if name is None:
                raise self.fault(element, f"<{name_of(element)}> has no name: give it one")
            if name in found:
                raise self.fault(element, f"{name} is also on {place_of(found[name])}: remove one")
            found[name] = element
        return found

    def document(
        self,
        root: Entry,
        read: Callable[[Source], Document],
        as_form: Callable[[str, Element, str], str] = lambda xml, element, category: xml,
        edits: Sequence[Edit] = (),
    ) -> Document:
        """`as_form` makes a plural form of a value's XML. `edits` are made in every translation."""
        tree, source = self.tree, self.tree.source

        def xml_of(index: int, translated: Translated | None) -> str:
            unit, value = self.units[index], self._values[index]
            if translated and written(translated.segment) != written(unit.source):
                xml = value.spell(translated.segment)
            else:
                xml = tree.outer(value.element)
            return as_form(xml, value.element, unit.plural_form) if unit.plural_form else xml

        def write(translations: Mapping[int, Translated]) -> bytes:
            filled = (
                (start, end, space.join(xml_of(index, translations.get(index)) for index in units))
                for start, end, units, space in self._slots
            )
            return tree.saved([*edits, *filled])

        def structure() -> object:
            return [{each.tag for each in child.iter(etree.Element)} for child in tree.root]

        def outline() -> Outline:
            # Nothing can be put into <dict/>, or into a text that declares another encoding.
            data = tree.saved(_opened(tree, group) for group in self._empty_groups)
            if data == source.encoded(tree.text):
                return Outline(tree.text, root)
            file = dataclasses.replace(source.file, data=data)
            again = read(dataclasses.replace(source, file=file, encoding=""))
            assert again.outline
            return again.outline()

        return Document(
            self.units,
            write,
            is_prose=False,
            structure=structure,
            outline=outline,
            left_out=self.left_out,
        )


def place_of(element: Element) -> str:
    return f"line {element.sourceline}"


def note_above(element: Element) -> str:
    return "\n".join(comment.text.strip() for comment in reversed(_comments_above(element)))


def _comments_above(element: Element) -> list[Element]:
    """From the nearest on. One that ends another element's line belongs to that element."""
    comments = []
    for node in element.itersiblings(preceding=True):
        if node.tag is not etree.Comment or (node.tail or "").count("\n") > 1:
            break
        previous = node.getprevious()
        if previous is not None and "\n" in (node.tail or "") and "\n" not in (previous.tail or ""):
            break
        comments.append(node)
    return comments


def _placed(forms: list[Form], categories: list[str]) -> dict[str, list[Form]]:
    """The forms that take the place of each of the file's. A new one goes before the next."""
    placed: dict[str, list[Form]] = {category: [] for category in categories}
    category = "".join(categories[-1:])
    for form in reversed(forms):
        category = form.category if form.category in placed else category
        placed[category].insert(0, form)
    return placed


def _opened(tree: Tree, element: Element) -> Edit:
    end = tree.spans[element].end
    return end - len("/>"), end, f"></{element.tag}>"
