"""Fluent. The text around a selector goes into each variant, so that sentences are whole."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex
from fluent.syntax import FluentParser, ast

from t2t_keras.base.stopping import stop_if_unwanted
from t2t_keras.formats.document import (
    Document,
    Edit,
    Lines,
    Source,
    State,
    Unit,
    edited,
    line_end,
    monolingual,
)
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.plurals import CATEGORIES, Form, with_count
from t2t_keras.text.segments import (
    Code,
    Role,
    Segment,
    Translated,
    joined,
    with_own_codes,
    written,
)

MOST_SELECTORS = 3  # Side by side. Each multiplies the number of variants.

Node = Any  # Of fluent.syntax, whose types do not say that each has a span.
_ENTRY = re.compile(r"(?m)^(?:-?| +\.)[a-zA-Z][\w-]* *=")
_SETTING = re.compile(r"(?i)(.*key|keycode|modifiers|style|width|height|href|src|url|class|id)")
_REFUSAL = re.compile(r"(?i)(?:not|n['’]t|never) (?:be )?(?:translate|locali[sz]e)")
_COUNTED = re.compile(r"(?:NUMBER\s*\(\s*)?(\$[\w-]+)")
_HOLE = "\0"  # Stands for a placeable while the text around it is read or escaped.
# A tag with a placeable in it, a placeable, or the end of a line that a sentence goes on past.
_CODE = regex.compile(r"(<\w[^<>\0]*+\0[^<>]*+>|\0|(?<![\s.!?:]|^)\n(?=\p{Ll}|\0))")
# Braces, white space at either end, and what would start a variant or an attribute.
_SYNTAX = r"[{}\r]|\A +| +\Z|\A(?=\n|\Z)|(?<=\n)\Z|(?<=\n) +(?=\n)|(?<=\n *)[\[*.]"
_IN_BLOCK = regex.compile(rf"{_SYNTAX}|\A[\[*.]")
_IN_LINE = regex.compile(rf"{_SYNTAX}|(?<=\n) +")


def read(source: Source) -> Document:
    text = source.text()
    body = _parsed(text, source)
    file = _File(text, source)
    entries = file.add_all(body, Lines(text))
    comments = [each.content for each in body if isinstance(each, ast.BaseComment)]
    return monolingual(
        file.units,
        lambda translations: source.encoded(edited(text, file.edits(translations))),
        is_prose=False,
        structure=lambda: (comments, file.structure),
        outline=lambda: Outline(text, Entry("", 0, len(text), (), entries, len(text.rstrip()))),
        left_out=file.left_out,
        needs_locked=True,
    )


class _Parser(FluentParser):
    def get_entry_or_junk(self, ps: Any) -> Any:
        stop_if_unwanted()
        return super().get_entry_or_junk(ps)


def _parsed(text: str, source: Source) -> list[Node]:
    source.limited(_ENTRY.finditer(text))
    if "\r" in text.strip() and "\n" not in text:
        raise source.fault("line 1", "its lines end in CR alone: save it with LF or CRLF")
    try:
        body: list[Node] = _Parser().parse(text).body
    except RecursionError:
        raise source.fault("a message", "its placeables are nested too deep: fix it") from None
    for junk in body:
        if isinstance(junk, ast.Junk):
            error: Node = junk.annotations[0]
            at = min(error.span.start, len(text[: _end(junk)].rstrip()))
            fix = "use spaces in place of the tab" if text.startswith("\t", at) else "fix it"
            cause = f"this is not valid Fluent ({error.message}): {fix}"
            raise source.fault(Lines(text).place(at), cause)
    return body


class _Slot(NamedTuple):
    """Where the text of a unit is written."""

    unit: int
    as_written: str  # Empty if the text around a selector was added to it.
    new_line: str  # With the indentation.
    is_block: bool  # It starts on a line of its own.


class _Path(NamedTuple):
    """The way to a variant."""

    unit: Unit  # With all but the source.
    counts: tuple[tuple[str, int | None], ...] = ()  # For each plural, its variable and a number.
    column: int = -4  # Of the variant's key.


class _File:
    def __init__(self, text: str, source: Source) -> None:
        self.text, self.source, self.line_end = text, source, line_end(text)
        self.units: list[Unit] = []
        self.left_out: list[tuple[str, str]] = []
        self.structure: list[object] = []
        # Each pattern's place, what to write there, and whether it has other plural forms.
        self._patterns: list[tuple[int, int, list[str | _Slot], bool]] = []
        self._pieces: list[str | _Slot] = []
        self._has_other_forms = False

    def add_all(self, body: list[Node], lines: Lines) -> list[Entry]:
        entries: dict[str, Entry] = {}
        for message in (each for each in body if isinstance(each, ast.Message | ast.Term)):
            is_term = isinstance(message, ast.Term)
            name = f"-{message.id.name}" if is_term else message.id.name
            start = _end(message.id) - len(name)
            if name in entries:
                self.left_out.append((lines.place(start), f"an earlier {name} takes its place"))
                continue
            note = message.comment and message.comment.content or ""
            parts: dict[str, Node] = {"": message.value} if message.value else {}
            parts |= {f".{each.id.name}": each for each in message.attributes}
            children = []
            for suffix, part in parts.items():
                pattern: Node = part.value if suffix else part
                is_locked = (
                    is_term or _SETTING.fullmatch(suffix[1:]) or self._is_refused(part, note)
                )
                state = State.LOCKED if is_locked else State.EMPTY
                at = self._span(part)[0]
                unit = Unit(lines.place(at), [], None, state, name + suffix, note=note)
                entry = self._add_pattern(pattern, unit)
                children.append(entry._replace(name=suffix or "value", start=at))
            inside = self.text.index("=", start) + 1
            comment = _start(message) if message.comment else None
            entries[name] = Entry(name, start, children[-1].end, (), children, inside, comment)
        return list(entries.values())

    def _is_refused(self, part: Node, note: str) -> bool:
        """A comment that forbids translating a name does not mean the sentence around it."""
        is_meant = self._raw(part) in note or re.search(r"(?i)\bthis (string|message)", note)
        return bool(is_meant and _REFUSAL.search(note))

    def _add_pattern(self, pattern: Node, unit: Unit) -> Entry:
        start, end = self._span(pattern)
        if len({self._choice(x) for x in pattern.elements if _selection(x)}) > MOST_SELECTORS:
            reason = f"it has over {MOST_SELECTORS} selectors side by side: split the message"
            self.left_out.append((unit.place, reason))
            return Entry("", start, end)
        self._pieces, self._has_other_forms = [], False
        entry = self._add(pattern.elements, pattern, _Path(unit))
        self._patterns.append((start, end, self._pieces, self._has_other_forms))
        return entry

    def _add(self, elements: list[Node], pattern: Node, path: _Path) -> Entry:
        """`elements` are the pattern's own, with those that stand around its selector."""
        first, (start, end) = len(self.units), self._span(pattern)
        at = next((n for n, element in enumerate(elements) if _selection(element)), None)
        if at is None:
            self._add_text(elements, pattern, path)
        else:
            variants = self._add_selection(elements[:at], elements[at], elements[at + 1 :], path)
            # A form that only the default stands for has no place of its own.
            if len(elements) == 1 and len(variants) == len(_selection(elements[0]).variants):
                inside = self.text.rindex("->", start, variants[0].start) + 2
                return Entry("", start, end, (), variants, inside)
        return Entry("", start, end, range(first, len(self.units)))

    def _add_text(self, elements: list[Node], pattern: Node, path: _Path) -> None:
        segment = self._segment(elements)
        for variable, count in path.counts:
            if variable in written(segment):
                segment = with_count(segment, count, variable)
        words = "".join(item for item in segment if isinstance(item, str))
        is_prose = any(map(str.isalpha, words)) and not re.fullmatch("[!-~]", written(segment))
        is_variant = path.column >= 0  # A selector needs all of its variants.
        state = path.unit.state if is_prose or is_variant else State.LOCKED
        raw, column = self._raw(pattern), self._column(self._span(pattern)[0])
        is_block = self.text[_start(pattern)] == " "
        indents = [column] if is_block else map(len, re.findall(r"\n( +)[^ \r\n]", raw))
        indent = " " * min(indents, default=max(4, path.column + 4))
        is_own = len(elements) == len(pattern.elements)
        self._pieces.append(
            _Slot(len(self.units), raw if is_own else "", self.line_end + indent, is_block)
        )
        self.units.append(path.unit._replace(source=segment, state=state))
        self.structure.append({self._raw(x) for x in elements if _literal(x) is None})
        self.source.check_count(len(self.units))

    def _add_selection(
        self, before: list[Node], placeable: Node, after: list[Node], path: _Path
    ) -> list[Entry]:
        text, selection = self.text, _selection(placeable)
        variants = _variants(selection)
        variable, forms = self._forms(selection, path.unit.state)
        categories = [form.category for form in forms]
        self._has_other_forms |= bool(self.source.target_tag) and categories != list(variants)
        default = _default(variants) if _default(variants) in categories else "other"
        self.structure.append((self._raw(selection.selector), default))
        head, last = _start(selection.variants[0]), self._span(selection.variants[-1])[1]
        column = self._column(text.index("[", head))
        shift = " " * max(0, path.column + 4 - column)  # For a selector that moves into a variant.
        self._pieces.append(text[_start(placeable) : head].rstrip())
        entries = []
        for form in forms:
            origin = variants[form.source_category]
            shown = variants.get(form.category, origin)
            star = "*" if form.category == default else ""
            label = f"{self.line_end}{shift}{' ' * (column - len(star))}{star}[{form.category}]"
            gap = text[text.index("]", _start(origin)) + 1 : self._span(origin.value)[0]]
            self._pieces.append(label + gap)
            elements = [*before, *origin.value.elements]
            for element in after:  # A later selector with the same choice makes it in the same way.
                is_same = _selection(element) and self._choice(element) == self._choice(placeable)
                own = _variants(_selection(element))[form.source_category] if is_same else None
                elements += own.value.elements if own else [element]
            inner = _into(path, form, variable)._replace(column=column + len(shift))
            entry = self._add(elements, origin.value, inner)
            entries.append(entry._replace(name=form.category, start=_start(shown)))
        self._pieces.append(text[last : _end(placeable)].replace("\n", "\n" + shift))
        return entries

    def _forms(self, selection: Node, state: State) -> tuple[str, list[Form]]:
        """The variable that a plural counts by, or "", and the variants to write."""
        selector, variants = self._raw(selection.selector), _variants(selection)
        words = {name for name in variants if name[0].isalpha()}
        counted = _COUNTED.match(selector)
        variable = counted[1] if counted and words and words <= set(CATEGORIES) else ""
        if not variable or state is State.LOCKED:
            return variable, [Form(name, name, None) for name in variants]
        # Polish is often written with *[many], which then stands for "other" too.
        origins = {name: name for name in variants}
        origins.setdefault("other", _default(variants))
        # All that matters of a text is whether it shows the number.
        texts = {x: "#" if variable in self._raw(variants[origins[x]]) else "" for x in origins}
        forms = self.source.plural_forms(texts, is_ordinal='"ordinal"' in selector)
        return variable, [Form(x.category, origins[x.source_category], x.count) for x in forms]

    def _segment(self, elements: list[Node]) -> Segment:
        placeables = iter([self._raw(x) for x in elements if _literal(x) is None])
        texts = (_literal(element) for element in elements)
        text = "".join(_HOLE if each is None else each.replace(_HOLE, "") for each in texts)
        segment: Segment = list(pieces := _CODE.split(text))
        for number in range(1, len(pieces), 2):
            role = {_HOLE: Role.WORD, "\n": Role.SPACE}.get(pieces[number], Role.LONE)
            raw = re.sub(_HOLE, lambda _: next(placeables), pieces[number])
            segment[number] = Code(role, raw, raw)
        return joined(segment)

    def _choice(self, placeable: Node) -> tuple[str, frozenset[str]]:
        selection = _selection(placeable)
        return self._raw(selection.selector), frozenset(_variants(selection))

    def _span(self, node: Node) -> tuple[int, int]:
        """Without the white space that the parser counts to it."""
        raw = self.text[_start(node) : _end(node)]
        return _end(node) - len(raw.lstrip(" ")), _start(node) + len(raw.rstrip(" \r\n"))

    def _raw(self, node: Node) -> str:
        return self.text[slice(*self._span(node))]

    def _column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1

    def edits(self, translations: Sequence[Translated]) -> Iterator[Edit]:
        def is_changed(slot: _Slot) -> bool:
            return written(translations[slot.unit].segment) != written(self.units[slot.unit].source)

        def write(piece: str | _Slot) -> str:
            if isinstance(piece, str):
                return piece
            if piece.as_written and not is_changed(piece):
                return piece.as_written
            return _escaped(translations[piece.unit].segment, piece)

        for start, end, pieces, has_other_forms in self._patterns:
            if has_other_forms or any(is_changed(x) for x in pieces if isinstance(x, _Slot)):
                yield start, end, "".join(map(write, pieces))


def _into(path: _Path, form: Form, variable: str) -> _Path:
    unit = path.unit
    if not variable:
        return path._replace(unit=unit._replace(key=f"{unit.key}[{form.category}]"))
    unit = unit._replace(plural_form=f"{unit.plural_form}/{form.category}".lstrip("/"))
    return path._replace(unit=unit, counts=(*path.counts, (variable, form.count)))


def _escaped(segment: Segment, slot: _Slot) -> str:
    """What would read as syntax is written as a string literal."""
    text, placeables = "", []
    for item in with_own_codes(segment):
        if isinstance(item, str) or item.role is Role.SPACE:
            text += re.sub("[\0\ud800-\udfff]", "", written([item]))
        else:
            text += _HOLE
            placeables.append(item.text)
    syntax = _IN_BLOCK if slot.is_block else _IN_LINE
    text = syntax.sub(lambda found: '{ "' + found[0].replace("\r", "\\u000D") + '" }', text)
    text = re.sub(
        r"\n(?=(\n)?)", lambda end: slot.new_line.rstrip(" ") if end[1] else slot.new_line, text
    )
    return re.sub(_HOLE, lambda _: placeables.pop(0), text)


def _start(node: Node) -> int:
    return int(node.span.start)


def _end(node: Node) -> int:
    return int(node.span.end)


def _selection(element: Node) -> Node:
    """None if it is text or another placeable."""
    while isinstance(element, ast.Placeable):
        element = element.expression
    return element if isinstance(element, ast.SelectExpression) else None


def _variants(selection: Node) -> dict[str, Node]:
    return {
        each.key.name if isinstance(each.key, ast.Identifier) else each.key.value: each
        for each in selection.variants
    }


def _default(variants: dict[str, Node]) -> str:
    return next(name for name, variant in variants.items() if variant.default)


def _literal(element: Node) -> str | None:
    """The text that it stands for, if it is text or a string literal."""
    if isinstance(element, ast.TextElement):
        return element.value
    is_string = isinstance(element.expression, ast.StringLiteral)
    return element.expression.parse()["value"] if is_string else None
