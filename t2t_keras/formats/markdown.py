"""Markdown, with GitHub's tables. Each paragraph is replaced in the file as it is written."""

import dataclasses
import functools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import yaml
from markdown_it.token import Token

from t2t_keras.formats import html, markdown_codes
from t2t_keras.formats.document import (
    Document,
    Source,
    Unit,
    edited,
    has_letters,
    line_end,
    monolingual,
)
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.segments import Code, Translated, written

# Other values of the front matter, such as a layout or a slug, are names.
PROSE_KEYS = ("title", "subtitle", "description", "summary", "excerpt", "abstract")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(?=\s*[\w#\"'\[])(.*?\n)\1[ \t]*(?:\r?\n|$)", re.DOTALL
)


class Piece(NamedTuple):
    """A part of the file. `write` gives None if it stays as it is."""

    kind: str
    start: int
    end: int
    units: list[Unit]
    write: Callable[[Sequence[Translated]], str | None]


def read(source: Source) -> Document:
    text = source.text().replace("\0", "\ufffd")  # As Markdown reads it.
    front = _FRONT_MATTER.match(text)
    pieces = list(_front_matter(front, source)) if front and front[1] == "---" else []
    body = _Body(text, front.end() if front else 0)
    pieces += body.pieces()

    def write(translations: Sequence[Translated]) -> bytes:
        results = iter(translations)
        new = [piece.write([next(results) for _ in piece.units]) for piece in pieces]
        edits = zip(pieces, new, strict=True)
        return source.encoded(
            edited(text, ((p.start, p.end, t) for p, t in edits if t is not None))
        )

    def outline() -> Outline:
        entries, first = [], 0
        for piece in pieces:
            units = range(first, first := first + len(piece.units))
            entries.append(Entry(piece.kind, piece.start, piece.end, units))
        return Outline(text, Entry("", 0, len(text), children=entries))

    units = [unit for piece in pieces for unit in piece.units]
    return monolingual(units, write, structure=body.structure, outline=outline)


def _front_matter(front: re.Match[str], source: Source) -> Iterator[Piece]:
    try:
        root = yaml.compose(front[2], yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise source.fault(f"line {line}", "the front matter is not valid YAML: mend it") from None
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        if key.value in PROSE_KEYS and value.tag.endswith(":str"):
            start = front.start(2) + value.start_mark.index
            raw = front[2][value.start_mark.index : value.end_mark.index].rstrip()
            unit = Unit(f"line {value.start_mark.line + 2}", [value.value])
            if (
                not raw.startswith("&") and value.start_mark.index > key.start_mark.index
            ):  # No alias.
                write = functools.partial(_scalar, unit)
                yield Piece(key.value, start, start + len(raw), [unit], write)


def _scalar(unit: Unit, translations: Sequence[Translated]) -> str | None:
    (translated,) = translations
    text = re.sub(r"[\x7f-\x9f\ufffe\uffff]", "", written(translated.segment))
    return None if unit.is_kept(translated) else json.dumps(text, ensure_ascii=False)


class _Body:
    def __init__(self, text: str, start: int) -> None:
        self.text, self.parser, self.at = text, markdown_codes.new_parser(), start
        self.references: dict[str, Any] = {}
        self.tokens = self.parser.parse(text[start:], self.references)
        self.first_line = text.count("\n", 0, start) + 1
        ends = (start + end.end() for end in re.finditer(r"\r\n|\n|\r", text[start:]))
        self.starts = [start, *ends, len(text)]  # Of each line.

    def pieces(self) -> Iterator[Piece]:
        for before, token in zip([None, *self.tokens], self.tokens, strict=False):
            if token.type == "html_block" and token.map:
                yield from self._html(token, *(self.starts[line] for line in token.map))
            elif before and token.type == "inline" and token.content.strip():
                kinds = {"p": "paragraph", "td": "cell", "th": "cell"}
                yield from self._inline(token, kinds.get(before.tag, f"heading {before.tag[1:]}"))

    def structure(self) -> object:
        return [
            (x.type, x.tag, sorted(str(c.attrs.get("href")) for c in x.children or [] if c.attrs))
            for x in self.tokens
        ]

    def _place(self, token: Token) -> str:
        return f"line {self.first_line + (token.map or [0])[0]}"

    def _html(self, token: Token, start: int, end: int) -> Iterator[Piece]:
        raw = self.text[start:end].rstrip()
        end = start + len(raw)
        if not raw.lstrip().startswith("<"):  # In a quote, whose marks would be taken for text.
            return
        units, write = html.read_text(raw, lambda at: self._place(token))
        if units:
            yield Piece("html", start, end, units, write)

    def _inline(self, token: Token, kind: str) -> Iterator[Piece]:
        """The parser drops the marks of lists and quotes, so each line is sought in the file."""
        spans, is_cell = [], kind == "cell"
        for number, line in enumerate(token.content.split("\n"), (token.map or [0])[0]):
            line = (line.replace("|", r"\|") if is_cell else line).strip()
            start = self.text.find(line, max(self.at, self.starts[number]))
            self.at = start + len(line)
            spans.append((start, self.at))
        between = self.text[spans[0][1] : spans[1][0]] if spans[1:] else ""
        indentation = re.split(r"[\r\n]", between)[-1]
        segment = markdown_codes.to_segment(token, "  " + line_end(between) + indentation)
        images = [
            x for x in segment if isinstance(x, Code) and getattr(x.node, "type", "") == "image"
        ]
        units = [Unit(self._place(token), [image.node.content]) for image in images]
        units.append(Unit(self._place(token), segment))

        def write(translations: Sequence[Translated]) -> str | None:
            if all(map(Unit.is_kept, units, translations)):
                return None
            texts = {}
            for image, translated in zip(images, translations, strict=False):
                label = markdown_codes.escaped(" ".join(written(translated.segment).split()))
                texts[image] = f"![{label}{markdown_codes.link_end(image.node)}"
            copied = [
                dataclasses.replace(x, text=texts.get(x, x.text)) if isinstance(x, Code) else x
                for x in translations[-1].segment
            ]
            text = markdown_codes.to_text(copied, self.parser, token, self.references)
            return re.sub(r"(?<!\\)\|", r"\\|", text) if is_cell else text

        if has_letters(segment) or images:
            yield Piece(kind, spans[0][0], spans[-1][1], units, write)
