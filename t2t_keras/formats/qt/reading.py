"""A whole file as a document."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lxml import etree

from t2t_keras.formats.document import Document, Source, State, Unit
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.plural_rules import Plurals
from t2t_keras.formats.qt import messages
from t2t_keras.formats.qt.messages import VARIANT_END, text_in
from t2t_keras.formats.qt.numerus import plurals_of, singular_and_plural
from t2t_keras.formats.qt.writing import Writer
from t2t_keras.formats.xml import Element, name_of
from t2t_keras.formats.xml_tree import Tree
from t2t_keras.text.plurals import with_count
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined


def read(source: Source) -> Document:
    tree = Tree(source, "TS", ("message",))
    live = list(itertools.filterfalse(messages.is_obsolete, tree.units))
    language = _language(tree.root.get("language", ""), live, source)
    plurals = plurals_of(language)
    units: list[Unit] = []
    obsolete: list[Unit] = []
    indices: dict[Element, range] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for message in tree.units:
        if message.find("source") is None and not message.get("id"):
            cause = "this message has no <source>: add it, or run lupdate"
            raise source.fault(f"line {message.sourceline}", cause)
        own = list(_units(message, plurals))
        if messages.is_obsolete(message):
            obsolete += [unit for unit in own if unit.target]
            continue
        seen[own[0].context, own[0].key] += 1
        if (times := seen[own[0].context, own[0].key]) > 1:  # lrelease only warns of that.
            own = [unit._replace(key=f"{unit.key}#{times}") for unit in own]
        indices[message] = range(len(units), len(units) + len(own))
        units += own
        source.check_count(len(units))

    def write(translations: Mapping[int, Translated]) -> bytes:
        writer = Writer(tree, plurals.forms)
        edits = [tree.setting(tree.root, {"language": language})] if language else []
        for message, own in indices.items():
            given = {units[n].plural_form: translations[n] for n in own if n in translations}
            edits += writer.edits(message, given)
        return tree.saved(edits)

    return Document(
        units,
        write,
        is_prose=False,
        is_bilingual=True,
        structure=lambda: [text_in(message, "source") for message in live],
        outline=lambda: Outline(tree.text, _entry(tree, tree.root, "", indices)),
        obsolete=obsolete,
    )


def _language(declared: str, live: Sequence[Element], source: Source) -> str:
    # Only a translation shows that the file's language is true: templates name any.
    if any(any(messages.texts_of(message)) for message in live):
        source.refuse_other_target(declared)
    if declared and not source.is_other_target(declared):
        return declared
    return source.target_tag.replace("-", "_")


def _units(message: Element, plurals: Plurals) -> Iterator[Unit]:
    text, comment = text_in(message, "source"), text_in(message, "comment")
    context, key = messages.name_of_message(message)
    targets = dict(enumerate(messages.texts_of(message)))
    sources = {"": _segment(text)}
    if messages.is_plural(message):
        sources = {str(form): _counted(text, form, plurals) for form in range(plurals.forms)}
    for number, (form, source) in enumerate(sources.items()):
        target = targets.get(number, "")
        yield Unit(
            place=f"line {message.sourceline}",
            source=source,
            target=_segment(target) or None,
            state=messages.state_of(message, target) if text else State.LOCKED,
            key=key,
            context=context,
            note="\n".join(filter(None, [comment, text_in(message, "extracomment")])),
            plural_form=form,
            sense=comment,
            guessed_from=text_in(message, "oldsource"),
        )


def _counted(text: str, form: int, plurals: Plurals) -> Segment:
    singular, plural = singular_and_plural(text)
    is_singular = plurals.is_singular(form)
    segment = _segment(singular if is_singular else plural)
    segment = joined(x for item in segment for x in _codes_at(item, r"(%L?n)", Role.WORD))
    return with_count(segment, plurals.example(form, is_singular))


def _segment(text: str) -> Segment:
    return joined(_codes_at(text, f"({VARIANT_END})", Role.BREAK))


def _codes_at(item: str | Code, pattern: str, role: Role) -> Segment:
    if isinstance(item, Code):
        return [item]
    return [Code(role, x) if n % 2 else x for n, x in enumerate(re.split(pattern, item))]


def _entry(tree: Tree, element: Element, name: str, indices: Mapping[Element, range]) -> Entry:
    start, inner_start, _, end = tree.spans[element]
    if name_of(element) not in ("TS", "context"):
        sources = [_entry(tree, x, "source", indices) for x in element.iterfind("source")]
        return Entry(name, start, end, indices.get(element, ()), sources)
    entries, seen = [], Counter[str]()
    for child in element.iterchildren(etree.Element):
        own = _name(child)
        seen[own] += 1
        entries.append(
            _entry(tree, child, own if seen[own] == 1 else f"{own}#{seen[own]}", indices)
        )
    return Entry(name, start, end, (), entries, inner_start if inner_start < end else None)


def _name(element: Element) -> str:
    if name_of(element) != "message":
        return f"{name_of(element)} {element.findtext('name') or ''}".strip()
    kind = "obsolete" if messages.is_obsolete(element) else "message"
    return "|".join([kind, *messages.name_of_message(element)])
