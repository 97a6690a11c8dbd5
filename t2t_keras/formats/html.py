"""HTML. Only text and some attributes change, and all else stays as it is written."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from html.parser import HTMLParser
from typing import NamedTuple

from t2t_keras.formats.document import (
    Document,
    Edit,
    Lines,
    Source,
    State,
    Unit,
    edited,
    has_letters,
    monolingual,
    own,
)
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.languages import Language
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, written
from t2t_keras.text.tags import BLOCKS, Nesting, escaped, refuses_translation

_TEXT_ATTRIBUTE = re.compile(
    "abbr|alt|label|placeholder|title"
    "|aria-(braille)?(label|description|placeholder|roledescription|valuetext)"
)
_TEXT_META = re.compile("description|keywords|(og|twitter):(title|description|image:alt)")
_BUTTONS = ("button", "reset", "submit")
_KINDS = {"p": "paragraph", "td": "cell", "th": "cell", "li": "item", "title": "title"}
_KINDS |= {f"h{level}": f"heading {level}" for level in range(1, 7)}
_CHARSET = r"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)"""
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]++)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_TAG_NAME = re.compile(r"<([^\s/>]*)")

TagEdit = tuple[Code, Edit]


def read(source: Source) -> Document:
    text = source.text(_CHARSET.encode())
    page = _Page(text, Lines(text).place, source.check_count)

    def write(translations: Sequence[Translated]) -> bytes:
        new = page.write(translations, _language_edits(page.tags, Language.of(source.target_lang)))
        if (charset := re.search(_CHARSET, new)) and charset[1].lower() != "utf-8":
            new = edited(new, [(*charset.span(1), "utf-8")])
        return source.encoded(new)

    return monolingual(
        page.units,
        write,
        structure=page.structure,
        outline=lambda: Outline(text, Entry("", 0, len(text), children=page.entries, inside=0)),
    )


def read_text(
    text: str, place: Callable[[int], str]
) -> tuple[list[Unit], Callable[[Sequence[Translated]], str]]:
    """Of HTML in another format: its units, and how to write it with a translation for each."""
    page = _Page(text, place, lambda count: None)
    return page.units, page.write


class _Attribute(NamedTuple):
    tag: Code
    found: re.Match[str]  # In the tag's text.


class _Page:
    def __init__(
        self, text: str, place: Callable[[int], str], check_count: Callable[[int], None]
    ) -> None:
        segment = _Tokens(text, check_count).segment()
        self.tags = [item for item in segment if isinstance(item, Code)]
        self.blocks = list(_blocks(segment))
        self.units: list[Unit] = []
        self.entries: list[Entry] = []
        self._attributes: dict[int, _Attribute] = {}  # By the index of their unit.
        self._sentences: dict[int, int] = {}  # From the index of a unit to that of its block.
        start, kind = 0, "text"
        for number, block in enumerate(self.blocks):
            self._add_block(number, start, kind, place)
            start += len(written(block))
            if block and isinstance(block[-1], Code):
                kind = _KINDS.get(_name(block[-1]), "text")

    def _add_block(self, number: int, start: int, kind: str, place: Callable[[int], str]) -> None:
        block, first = self.blocks[number], len(self.units)
        entries = []
        at = start
        for item in block:
            for found in _text_attributes(item) if isinstance(item, Code) else ():
                if isinstance(item, Code) and has_letters([_value(found)]):
                    span = at + found.start(2), at + found.end(2)
                    entries.append(Entry(found[1].lower(), *span, [len(self.units)]))
                    self._attributes[len(self.units)] = _Attribute(item, found)
                    self.units.append(Unit(place(span[0]), [_value(found)]))
            at += len(written([item]))
        if has_letters(block) or any(map(_is_refused, block)):
            raw = written(block)
            span = at - len(raw.lstrip()), start + len(raw.rstrip())
            state = State.EMPTY if has_letters(block) else State.LOCKED
            self._sentences[len(self.units)] = number
            self.units.append(Unit(place(span[0]), _unwrapped(block), state=state))
            entries = [Entry(kind, *span, range(first, len(self.units)))]
        self.entries += entries

    def write(self, translations: Sequence[Translated], more: Iterable[TagEdit] = ()) -> str:
        edits: dict[Code, list[Edit]] = {}
        for tag, edit in more:
            edits.setdefault(tag, []).append(edit)
        blocks: list[tuple[Segment, Callable[[str], str]]] = [(each, str) for each in self.blocks]
        for index, (unit, translated) in enumerate(zip(self.units, translations, strict=True)):
            if written(translated.segment) == written(unit.source):
                continue
            if index in self._sentences:
                blocks[self._sentences[index]] = translated.segment, escaped
            else:
                tag, found = self._attributes[index]
                edits.setdefault(tag, []).append(_with_value(found, written(translated.segment)))
        tags: dict[str | Code, Code] = {
            tag: Code(tag.role, edited(tag.text, own)) for tag, own in edits.items()
        }
        return "".join(written([tags.get(x, x) for x in block], escape) for block, escape in blocks)

    def structure(self) -> object:
        """Inline tags may change places."""
        bare = (edited(x.text, ((*y.span(2), "") for y in _text_attributes(x))) for x in self.tags)
        return Counter(bare), [name for name in map(_name, self.tags) if name in BLOCKS]


class _Tokens(HTMLParser):
    """The parser says where each token starts, and so each is taken as it is written."""

    def __init__(self, text: str, check_count: Callable[[int], None]) -> None:
        super().__init__()
        self.text, self._check_count = text, check_count
        self._count, self._is_counted = 0, False  # Of texts, and whether this block's is.
        self._lines = [0, *(end.end() for end in re.finditer("\n", text))]
        self._found: list[tuple[int, str | None, bool]] = []  # The name is None for text.

    def segment(self) -> Segment:
        self.feed(self.text)
        self.close()
        nesting, starts = Nesting(is_html=True), [start for start, *_ in self._found]
        for (start, name, closes), end in zip(
            self._found, [*starts[1:], len(self.text)], strict=False
        ):
            raw = self.text[start:end]
            if name is None:
                nesting.items.append(raw)
            else:
                nesting.add(Code(Role.LONE, raw, raw), name, closes)
        return own(joined(nesting.items))

    def _note(self, name: str | None, closes: bool = False) -> None:
        line, column = self.getpos()
        self._found.append((self._lines[line - 1] + column if self._found else 0, name, closes))
        self._is_counted &= name not in BLOCKS
        self._check_count(self._count)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._count += sum(bool(value and _TEXT_ATTRIBUTE.fullmatch(name)) for name, value in attrs)
        self._note(tag)

    def handle_endtag(self, tag: str) -> None:
        self._note(tag, closes=True)

    def handle_data(self, data: str) -> None:
        if data.strip() and not self._is_counted:
            self._count, self._is_counted = self._count + 1, True
        self._note("" if self.cdata_elem in ("script", "style") else None)

    def handle_comment(self, data: str) -> None:
        self._note("")

    handle_startendtag = handle_starttag
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def _blocks(segment: Segment) -> Iterator[Segment]:
    """Cut around each break that is in no span. A span around whole blocks is a block itself."""
    block: Segment = []
    opened: list[Code] = []
    has_text = False
    for item in segment:
        if isinstance(item, str):
            has_text |= not item.isspace()
        elif item.role is Role.OPEN:
            opened.append(item)
        elif item.role is Role.CLOSE and opened.pop().role is Role.BREAK:
            item.role = Role.BREAK
        elif item.role is Role.BREAK and not has_text:
            for tag in opened:
                tag.role = Role.BREAK
        is_in_span = opened and opened[-1].role is Role.OPEN
        if isinstance(item, Code) and item.role is Role.BREAK and not is_in_span:
            yield block
            yield [item]
            block, has_text = [], False
        else:
            block.append(item)
    yield block


def _unwrapped(block: Segment) -> Segment:
    """A line's end is a space to HTML. At the block's two ends it stays, as its indentation."""
    segment = list(block)
    for number, item in enumerate(block):
        if isinstance(item, str):
            start = len(item) - len(item.lstrip()) if number == 0 else 0
            end = max(start, len(item.rstrip())) if number == len(block) - 1 else len(item)
            segment[number] = (
                item[:start] + re.sub(r"[ \t\r\n]+", " ", item[start:end]) + item[end:]
            )
    return segment


def _name(tag: Code) -> str:
    """Empty for an end tag."""
    return found[1].lower() if (found := _TAG_NAME.match(tag.text)) else ""


def _is_refused(item: str | Code) -> bool:
    return isinstance(item, Code) and _name(item)[:1].isalpha() and refuses_translation(item.node)


def _attributes(tag: Code) -> dict[str, re.Match[str]]:
    """The node is the first tag alone, also of an element that is copied whole."""
    return {found[1].lower(): found for found in _ATTRIBUTE.finditer(tag.node)}


def _text_attributes(tag: Code) -> list[re.Match[str]]:
    name = _name(tag)
    if not name[:1].isalpha() or name in ("script", "style") or _is_refused(tag):
        return []
    attributes = _attributes(tag)
    values = {key: _value(found).strip().lower() for key, found in attributes.items()}
    keys = [key for key in attributes if _TEXT_ATTRIBUTE.fullmatch(key)]
    if name == "input" and values.get("type") in _BUTTONS:
        keys.append("value")
    if name == "meta" and any(
        _TEXT_META.fullmatch(values.get(x, "")) for x in ("name", "property")
    ):
        keys.append("content")
    return [found for key, found in attributes.items() if key in keys]


def _value(found: re.Match[str]) -> str:
    return html.unescape(found[2][1:-1] if found[2][0] in "\"'" else found[2])


def _with_value(found: re.Match[str], value: str) -> Edit:
    quote, reference = ("'", "&#39;") if found[2][0] == "'" else ('"', "&quot;")
    return *found.span(2), quote + escaped(value).replace(quote, reference) + quote


def _language_edits(tags: list[Code], language: Language) -> Iterator[TagEdit]:
    """What the body says overrides the root. A fragment has neither, and no doctype."""
    if not language:
        return
    wanted = {"lang": language.tag} | ({"dir": "rtl"} if language.is_right_to_left else {})
    roots = [tag for tag in tags if _name(tag) in ("html", "body")]
    for tag in roots:
        for key, found in _attributes(tag).items():
            if new := wanted.get(key.removeprefix("xml:")):
                yield tag, _with_value(found, new)
            elif key == "dir" and _value(found).lower() == "rtl":
                yield tag, (len(tag.text[: found.start()].rstrip()), found.end(), "")
    root = next((tag for tag in roots if _name(tag) == "html"), None)
    doctype = next((tag for tag in tags if _name(tag) == "!doctype"), None)
    stated = _attributes(root) if root else {}
    missing = "".join(f' {key}="{value}"' for key, value in wanted.items() if key not in stated)
    if root:
        yield root, (len(root.node) - 1, len(root.node) - 1, missing)
    elif doctype:
        yield doctype, (len(doctype.text), len(doctype.text), f"<html{missing}>")
