"""HTML. Only text and some attributes change, and all else stays as it is written."""

import html
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from html.parser import HTMLParser

from t2t_keras.formats.document import (
    Document,
    Lines,
    Source,
    Unit,
    edited,
    has_letters,
    monolingual,
    own,
)
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, written
from t2t_keras.text.tags import Nesting, escaped, refuses_translation

ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
_CHARSET = r"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)"""
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_LANG = re.compile(r"""(?i)(<html\b[^>]*?\slang\s*=\s*["']?)[\w-]+""")


def read(source: Source) -> Document:
    text = source.text(_CHARSET.encode())
    units, write_text = read_text(text, Lines(text).place)

    def write(translations: Sequence[Translated]) -> bytes:
        new = write_text(translations)
        if new != text and source.target_tag:
            new = _LANG.sub(lambda found: found[1] + source.target_tag, new, count=1)
        if (charset := re.search(_CHARSET, new)) and charset[1].lower() != "utf-8":
            new = edited(new, [(*charset.span(1), "utf-8")])
        return source.encoded(new)

    return monolingual(units, write)


def read_text(
    text: str, place: Callable[[int], str]
) -> tuple[list[Unit], Callable[[Sequence[Translated]], str]]:
    blocks = list(_blocks(_Tokens(text).segment()))
    starts = itertools.accumulate((len(written(block)) for block in blocks), initial=0)
    attributes: list[tuple[Code, re.Match[str], Unit]] = []
    sentences: dict[int, Unit] = {}
    for number, (block, start) in enumerate(zip(blocks, starts, strict=False)):
        for code, found in _attributes(block):
            value = found[2][1:-1] if found[2][0] in "\"'" else found[2]
            attributes.append((code, found, Unit(place(start), [html.unescape(value)])))
        if has_letters(block):
            sentences[number] = Unit(place(start), _unwrapped(block))

    def write(translations: Sequence[Translated]) -> str:
        # From the back, so that the places of a tag's other attributes hold.
        for (code, found, unit), translated in reversed(
            list(zip(attributes, translations, strict=False))
        ):
            if not unit.is_kept(translated):
                value = escaped(written(translated.segment)).replace('"', "&quot;")
                code.text = edited(code.text, [(*found.span(2), f'"{value}"')])
        pieces = [written(block) for block in blocks]
        for (number, unit), translated in zip(
            sentences.items(), translations[len(attributes) :], strict=True
        ):
            if not unit.is_kept(translated):
                pieces[number] = written(translated.segment, escaped)
        return "".join(pieces)

    return [*(unit for *_, unit in attributes), *sentences.values()], write


class _Tokens(HTMLParser):
    """The parser says where each token starts, and so each is taken as it is written."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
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

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._note(tag)

    def handle_endtag(self, tag: str) -> None:
        self._note(tag, closes=True)

    def handle_data(self, data: str) -> None:
        self._note("" if self.cdata_elem in ("script", "style") else None)

    def handle_comment(self, data: str) -> None:
        self._note("")

    handle_startendtag = handle_starttag
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def _blocks(segment: Segment) -> Iterator[Segment]:
    """Cut around each break that is in no span, with the indentation apart from the text."""
    block: Segment = []
    depth = 0
    for item in segment:
        role = item.role if isinstance(item, Code) else None
        depth += (role is Role.OPEN) - (role is Role.CLOSE)
        if role is Role.BREAK and not depth:
            yield from (block, [item])
            block = []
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


def _attributes(block: Segment) -> Iterator[tuple[Code, re.Match[str]]]:
    for code in block:
        # An element that is copied whole has more text than its first tag.
        if isinstance(code, Code) and code.text == code.node and re.match(r"<\w", code.text):
            found = _ATTRIBUTE.finditer("" if refuses_translation(code.text) else code.text)
            yield from ((code, each) for each in found if each[1].lower() in ATTRIBUTES)
