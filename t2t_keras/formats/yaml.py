"""Messages in YAML, under a root key that names their language, as in Rails, or without one."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from t2t_keras.formats import yaml_tree
from t2t_keras.formats.document import (
    Document,
    Edit,
    Lines,
    Source,
    State,
    Unit,
    edited,
    has_letters,
    line_end,
    monolingual,
)
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.yaml_tree import Node
from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import find_placeholders
from t2t_keras.text.plurals import CATEGORIES, forms_for, with_count
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, written

_LOCALE = re.compile(r"([a-zA-Z]{2,3})([-_]\w+)*")
_PLURAL_KEYS = {*CATEGORIES, "0", "1"}
# The keys under which Rails keeps patterns and settings.
_SETTING = re.compile(
    r"(date|time|datetime)\.(formats\..*|order\..*|am|pm)|i18n\.(plural|transliterate)\..*"
    r"|number\.(.*\.)?((negative_)?format|round_mode|format\.\w+|storage_units\.units\.\wb)"
)
_NO_WORDS = re.compile(r"^#[\da-fA-F]{3,8}$|%[-_0^#:]*[a-zA-Z]\b")  # A colour, and strftime's.
# Ruby's %<price>.2f, and Symfony's %name%.
_PLACEHOLDER = re.compile(r"(%<\w+>[-+#\d.]*[a-zA-Z]|%[a-zA-Z_][\w.]+%(?![{<]))")
_COMMENT_ABOVE = regex.compile(r"(?rm)^[ \t]*((?:#.*\n[ \t]*)+)")  # It matches backwards.
_REST_OF_LINE = re.compile(r"(?:[ \t]*(?::|[&!]\S*|#[^\r\n]*))*")


def read(source: Source) -> Document:
    text = source.text()
    roots = yaml_tree.parse(text, source)
    file = _File(text, source)
    entries = [file.add_document(root, number) for number, root in enumerate(roots)]

    def outline() -> Outline:
        whole = Entry("", 0, len(text), children=entries, inside=len(text.rstrip()))
        return Outline(text, entries[0]._replace(name="") if len(entries) == 1 else whole)

    return monolingual(
        file.units,
        lambda translations: source.encoded(edited(text, file.edits(translations))),
        is_prose=False,
        structure=lambda: list(map(_structure, roots)),
        outline=outline,
        left_out=file.left_out,
    )


class _Member(NamedTuple):
    """A key with its value, or an item with its dash."""

    name: str
    start: int
    key: Node | None
    value: Node
    comment: regex.Match[str] | None  # Right above it.


class _File:
    def __init__(self, text: str, source: Source) -> None:
        self.text, self.source, self.lines = text, source, Lines(text)
        self.units: list[Unit] = []
        self.left_out: list[tuple[str, str]] = []
        self._context = ""
        self._language_keys: list[Node] = []
        self._strings: dict[int, Node] = {}  # By the index of their unit.
        self._plurals: list[tuple[list[_Member], dict[int, _Member]]] = []  # With the units' own.

    def add_document(self, root: Node, number: int) -> Entry:
        self._context = str(number) if number else ""
        start = self.text.rfind("---", 0, root.start) if number else 0
        if key := self._language_key(root):
            self._language_keys.append(key)
            (member,) = self._members(root, root.start)
            messages = self._add(member._replace(name=""), "")
            return Entry(str(number), start, root.end, (), [messages], root.start)
        return self._add(_Member(str(number), start, None, root, None), "")

    def _language_key(self, root: Node) -> Node | None:
        """Most words of three letters name some language, so those count only as the source's."""
        ours, place = Language.of(self.source.source_lang), self.lines.place(root.start)
        codes = []
        for key, value in root.pairs():
            locale = _LOCALE.fullmatch(_name(key))
            code = Language.of(_name(key)).code if locale else ""
            is_named = locale and code and (len(locale[1]) == 2 or code == ours.code)
            if not is_named or value.value or value.kind == "sequence":
                return None
            codes.append(code)
        if len(codes) > 1 and ours.code in codes:
            raise self.source.fault(place, "the file has several languages: give each its own file")
        if len(codes) != 1:
            return None
        if ours and self.source.target_lang and codes != [ours.code]:
            cause = f"the file is in {codes[0]}, and the model translates from {ours.tag}"
            raise self.source.fault(place, f"{cause}: give another model or file")
        return root.children[0]

    def _members(self, node: Node, done: int) -> list[_Member]:
        """Comments are sought from `done` on. Of two keys with one name, Ruby takes the last."""
        members: dict[str, _Member] = {}
        items = [(None, item) for item in node.children]
        at = node.start
        for number, (key, value) in enumerate(node.pairs() or items):
            start = (key or value).start if node.style else yaml_tree.after_blanks(self.text, at)
            name = _name(key) if key else str(number)
            if (earlier := members.pop(name, None)) and name != "<<":
                reason = f"a later {name} replaces this one"
                self.left_out.append((self.lines.place(earlier.start), reason))
            comment = _COMMENT_ABOVE.match(self.text, done, start)
            members[name] = _Member(name, start, key, value, comment)
            at = done = value.end
        return list(members.values())

    def _add(self, member: _Member, path: str) -> Entry:
        node, first = member.value, len(self.units)
        members = self._members(node, member.key.end if member.key else member.start)
        if self._is_plural(members):
            children = self._add_plural(members, path, _note(member))
        else:
            children = [self._add(each, _joined(path, each.name)) for each in members]
        if node.is_string:
            self._strings[first] = node
            self._add_unit(member, path, _segment(node.value), _note(member))
        elif not node.style and node.value in ("Yes", "No", "On", "Off"):
            reason = f"YAML reads {node.value} as true or false: put it in quotes"
            self.left_out.append((self.lines.place(node.start), reason))
        # What stands in brackets needs commas, which an outline has only for a whole file.
        is_group = not node.style and bool(children or node.start == node.end)
        if not is_group:
            return _entry(member, range(first, len(self.units)))
        inside = self._line_end(member.key.end) if member.key else node.start
        return _entry(member, ())._replace(children=children, inside=inside)

    def _add_unit(self, at: _Member, key: str, segment: Segment, note: str, form: str = "") -> None:
        words = find_placeholders(_NO_WORDS.sub("", _PLACEHOLDER.sub(" ", written(segment))))
        is_locked = at.value.is_symbol or _SETTING.fullmatch(key) or not has_letters(words)
        state = State.LOCKED if is_locked and not form else State.EMPTY
        place = self.lines.place(at.start)
        self.units.append(Unit(place, segment, None, state, key, self._context, note, form))

    def _is_plural(self, members: list[_Member]) -> bool:
        """`one` and `two` may be steps, and `other` alone a choice in a list."""
        texts = {each.name: each.value.value for each in members if each.key}
        if not texts.keys() & {"many", "other"}:
            return False
        has_count = "%{count}" in texts.get("other", "")
        are_strings = all(x.value.is_string and not x.value.anchor for x in members)
        if not texts.keys() <= _PLURAL_KEYS or not are_strings:
            if has_count and self.source.target_lang:
                reason = "plural forms with anchors, aliases or other keys stay the source's"
                self.left_out.append((self.lines.place(members[0].start), reason))
            return False
        language = self.source.source_lang
        return has_count or len(texts) > 1 or len(forms_for(texts, language, language or "en")) == 1

    def _add_plural(self, members: list[_Member], path: str, note: str) -> list[Entry]:
        by_name = {each.name: each for each in members}
        texts = {each.name: each.value.value for each in members}
        slots: dict[int, _Member] = {}
        for form in self.source.plural_forms(texts, zero_is_exact=True):
            origin = by_name[form.source_category]
            slot = slots[len(self.units)] = by_name.get(form.category, origin)
            segment = with_count(_segment(origin.value.value), form.count, "count")
            self._add_unit(origin, path, segment, _note(slot) or note, form.category)
        self._plurals.append((members, slots))
        return [_entry(slot, [index]) for index, slot in slots.items()]

    def _line_end(self, at: int) -> int:
        """Past a colon, an anchor and a comment."""
        return found.end() if (found := _REST_OF_LINE.match(self.text, at)) else at

    def edits(self, translations: Sequence[Translated]) -> Iterator[Edit]:
        values = [written(each.segment) for each in translations]
        for key in self._language_keys if self.source.target_tag else ():
            tag = self.source.target_tag
            new = f":{tag}" if key.is_symbol else yaml_tree.scalar(tag, key, self.text)
            yield key.start, key.end, new
        for index, node in self._strings.items():
            yield node.start, node.end, yaml_tree.scalar(values[index], node, self.text)
        for members, slots in self._plurals:
            yield self._plural_edit(members, slots, values)

    def _plural_edit(
        self, members: list[_Member], slots: dict[int, _Member], values: list[str]
    ) -> Edit:
        """A form that the source has keeps its comments, and a new one gets a line of its own."""
        text, start, is_in_flow = self.text, members[0].start, members[0].value.is_in_flow
        indent = " " * (start - text.rfind("\n", 0, start) - 1)
        gap = ", " if is_in_flow else line_end(text) + indent
        ends = [x.value.end if is_in_flow else self._line_end(x.value.end) for x in members]
        pieces = []
        for index, slot in slots.items():
            category, number = self.units[index].plural_form, members.index(slot)
            label = text[slot.start : slot.value.start]
            new = yaml_tree.scalar(values[index], slot.value, text)
            if category == slot.name:
                before = text[ends[number - 1] : slot.start] if number else gap
                pieces.append(before + label + new + text[slot.value.end : ends[number]])
            else:
                pieces.append(gap + label.replace(slot.name, category, 1) + new)
        return start, ends[-1], "".join(pieces).lstrip(", \t\r\n")


def _name(key: Node) -> str:
    """To Rails, :one is one."""
    return key.value[1:] if key.is_symbol else key.value or key.anchor


def _joined(path: str, name: str) -> str:
    """With dots, as Rails names a message. A dot in a key is escaped."""
    name = name.replace("\\", "\\\\").replace(".", "\\.")
    return f"{path}.{name}" if path else name


def _segment(value: str) -> Segment:
    pieces = enumerate(_PLACEHOLDER.split(value))
    return joined(Code(Role.WORD, piece, piece) if n % 2 else piece for n, piece in pieces)


def _note(member: _Member) -> str:
    lines = member.comment[1].strip().split("\n") if member.comment else []
    return "\n".join(line.strip("# \t\r") for line in lines)


def _entry(member: _Member, units: Sequence[int]) -> Entry:
    comment_start = member.comment.start(1) if member.comment else None
    entry = Entry(member.name, member.start, member.value.end, units, comment_start=comment_start)
    return entry._replace(is_null=member.value.is_null)


def _structure(node: Node) -> object:
    """All but the strings that are values."""
    keys = [key.value for key, _ in node.pairs()]
    value = None if node.is_string and not node.is_symbol else node.value
    return node.kind, node.anchor, node.tag, value, keys, list(map(_structure, node.children))
