"""JSON messages: i18next, Flutter's ARB, browser extensions, FormatJS and plain objects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2t_keras.formats.document import Document, Edit, Lines, Source, Unit, edited, monolingual
from t2t_keras.formats.json_tree import Node, parse, quoted
from t2t_keras.formats.key_values import REPEATED_KEY
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.placeholders import FORMAT
from t2t_keras.text.plurals import CATEGORIES, Form, with_count
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, with_own_codes, written

# Browser extensions and FormatJS put a message under such a key, with notes beside it.
_MESSAGE_KEYS = {"message", "defaultMessage"}
_NOTE_KEYS = {"description", "placeholders", "id"}
_PLURAL_KEY = re.compile(rf"([^@].*_)({'|'.join(CATEGORIES)})")
# In a browser extension: a placeholder, or dollar signs after one that escapes them.
_DOLLARS = re.compile(r"(?P<placeholder>\$[a-zA-Z\d_@]+\$|\$[1-9])|\$(?P<signs>\$+)")


class _Message(NamedTuple):
    unit: Unit
    node: Node  # Whose value it replaces, or in front of which it is added.
    literal: str  # Its source, as the file spells it.
    new_key: str = ""  # Of a plural form that is added.
    escapes_dollars: bool = False


def read(source: Source) -> Document:
    root = parse(source)
    reader = _Reader(source, root)
    messages = source.limited(reader.messages(root, ""))

    def write(translations: Sequence[Translated]) -> bytes:
        edits = map(_edit, messages, translations)
        return source.encoded(edited(root.text, [*reader.edits, *edits]))

    def outline() -> Outline:
        indices = {message.node.start: index for index, message in enumerate(messages)}
        return Outline(root.text, _entry(root, "", indices), ",")

    units = [message.unit for message in messages]
    return monolingual(units, write, is_prose=False, outline=outline, left_out=reader.left_out)


class _Reader:
    def __init__(self, source: Source, root: Node) -> None:
        self.source, self.lines = source, Lines(root.text)
        self.edits: list[Edit] = []  # Those that do not depend on the translations.
        self.left_out: list[tuple[str, str]] = []
        has_locale = isinstance(root.value, dict) and "@@locale" in root.value
        self.is_arb = has_locale or source.file.suffix == ".arb"

    def messages(self, node: Node, pointer: str) -> Iterator[_Message]:
        if isinstance(node.value, str):
            yield _Message(self._unit(node, [node.value], pointer), node, node.literal)
        elif isinstance(node.value, dict):
            yield from self._in_object(node, pointer)
        else:
            for child in node.children():
                yield from self.messages(child, _joined_pointer(pointer, child.name))

    def _in_object(self, node: Node, pointer: str) -> Iterator[_Message]:
        self.source.check_count(sum(isinstance(each, str) for each in node.value.values()))
        children = list(node.children())
        members = {child.name: child for child in children}
        has_notes = bool(pointer) and _is_message_with_notes(node)
        plurals = {} if self.is_arb else self._plural_forms(members, pointer)
        unneeded = {name for name, forms in plurals.items() if not forms}
        self.edits += _without(children, unneeded)
        for child in children:
            key = _joined_pointer(pointer, child.name)
            if child.name == "@@locale" and self.source.target_tag:
                locale = quoted(self.source.target_tag.replace("-", "_"))
                self.edits.append((child.value_start, child.end, locale))
            elif re.match("@[^@]", child.name) and isinstance(child.value, str):
                self.left_out.append(
                    (self.lines.place(child.start), "an @ marks its key as a note")
                )
            elif child.name.startswith(("@", "$schema")) or has_notes and child.name in _NOTE_KEYS:
                continue
            elif child is not members[child.name]:
                self.left_out.append((self.lines.place(child.start), REPEATED_KEY))
            elif child.name in plurals:
                yield from plurals[child.name]
            elif isinstance(child.value, str):
                yield self._message(child, key, node.value, has_notes)
            else:
                yield from self.messages(child, key)

    def _message(self, node: Node, key: str, siblings: dict, has_notes: bool) -> _Message:
        notes = siblings if has_notes else siblings.get(f"@{node.name}")
        note = notes.get("description") if isinstance(notes, dict) else None
        in_extension = self.source.file.name == "messages.json" or "placeholders" in siblings
        escapes_dollars = has_notes and in_extension and node.name == "message"
        segment = _with_dollar_codes(node.value) if escapes_dollars else [node.value]
        unit = self._unit(node, segment, key, note=note if isinstance(note, str) else "")
        return _Message(unit, node, node.literal, escapes_dollars=escapes_dollars)

    def _unit(self, node: Node, segment: Segment, key: str, note: str = "", form: str = "") -> Unit:
        return Unit(self.lines.place(node.start), segment, key=key, note=note, plural_form=form)

    def _plural_forms(self, members: dict[str, Node], pointer: str) -> dict[str, list[_Message]]:
        """For each of i18next's plural keys, the forms that are written in its place."""
        plurals: dict[str, dict[str, Node]] = defaultdict(dict)
        for name, node in members.items():
            if isinstance(node.value, str) and (found := _PLURAL_KEY.fullmatch(name)):
                plurals[found[1]][found[2]] = node
        written_at: dict[str, list[_Message]] = {}
        for stem, nodes in plurals.items():
            if "other" not in nodes:
                continue
            written_at |= {node.name: [] for node in nodes.values()}
            # Every language has that form, and `file` may be a message of its own beside it.
            key, place = _joined_pointer(pointer, f"{stem}other"), nodes["other"]
            for form in reversed(self._needed_forms(stem, nodes)):
                origin = nodes[form.source_category]
                place = nodes.get(form.category, place)  # A new form goes before the next one.
                segment = with_count([origin.value], form.count, "count")
                unit = self._unit(place, segment, key, form=form.category)
                new_key = "" if form.category in nodes else stem + form.category
                written_at[place.name].insert(0, _Message(unit, place, origin.literal, new_key))
        return written_at

    def _needed_forms(self, stem: str, nodes: dict[str, Node]) -> list[Form]:
        texts = {category: node.value for category, node in nodes.items()}
        is_ordinal = stem.endswith("_ordinal_")
        forms = self.source.plural_forms(texts, is_ordinal=is_ordinal, zero_is_exact=not is_ordinal)
        if any(with_count([text], 1, "count") != [text] for text in texts.values()):
            return forms
        # With no count in sight, these may be plain keys, as gender_other is. So they all stay.
        added = [form for form in forms if form.category not in texts and len(texts) > 1]
        kept = [Form(category, category, None) for category in texts]
        return sorted([*kept, *added], key=lambda form: CATEGORIES.index(form.category))


def _is_message_with_notes(node: Node) -> bool:
    keys = {key for key, value in node.value.items() if isinstance(value, str)}
    return bool(keys & _MESSAGE_KEYS) and keys <= _MESSAGE_KEYS | _NOTE_KEYS


def _joined_pointer(pointer: str, name: str) -> str:
    """A JSON Pointer (RFC 6901), so that the key "a.b" differs from b inside a."""
    return f"{pointer}/{name.replace('~', '~0').replace('/', '~1')}"


def _with_dollar_codes(text: str) -> Segment:
    """$NAME$ is found in any text. $name$ and $1 are not."""
    segment: Segment = []
    done = 0
    for found in _DOLLARS.finditer(text):
        item = found["signs"] or found[0]
        if found["placeholder"] and not FORMAT.fullmatch(item):
            item = Code(Role.WORD, item, node=item)
        segment += [text[done : found.start()], item]
        done = found.end()
    return joined([*segment, text[done:]])


def _escaped_dollars(text: str) -> str:
    return re.sub(r"(\$[A-Z_]+\$)|\$+", lambda found: found[1] or f"${found[0]}", text)


def _without(children: list[Node], names: set[str]) -> Iterator[Edit]:
    """Each of these members goes with one comma."""
    follows_kept = False
    for index, child in enumerate(children):
        if child.name not in names:
            follows_kept = True
        elif follows_kept:
            yield children[index - 1].end, child.end, ""
        else:
            yield child.start, children[index + 1].start, ""


def _edit(message: _Message, translated: Translated) -> Edit:
    node, literal = message.node, message.literal
    if written(translated.segment) != written(message.unit.source):
        escape = _escaped_dollars if message.escapes_dollars else str
        literal = quoted(written(with_own_codes(translated.segment), escape))
    if not message.new_key:
        return node.value_start, node.end, literal
    member = f"{quoted(message.new_key)}{node.colon}{literal},{node.space_before}"
    return node.start, node.start, member


def _entry(node: Node, name: str, indices: dict[int, int]) -> Entry:
    if name.startswith("@") or not isinstance(node.value, dict | list):
        units = [indices[node.start]] if node.start in indices else []
        return Entry(name, node.start, node.end, units, is_null=node.value is None)
    children = list(node.children())
    last = {child.name: child for child in children}
    entries = [
        _entry(child, child.name if child is last[child.name] else f"{child.name} #{n}", indices)
        for n, child in enumerate(children)
    ]
    return Entry(name, node.start, node.end, (), entries, inside=node.value_start + 1)
