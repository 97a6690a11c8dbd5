"""From a page's blocks to its units."""

import re
from collections.abc import Iterator, Sequence

from t2t_keras.formats.document import Edit, Unit, edited, has_letters
from t2t_keras.formats.markdown import anchors, inline, values
from t2t_keras.formats.markdown.html_block import HtmlBlock
from t2t_keras.formats.markdown.phrase import Phrase
from t2t_keras.formats.markdown.piece import Piece, changed
from t2t_keras.formats.markdown.sites import site_of
from t2t_keras.formats.markdown.state import Block, State
from t2t_keras.text.segments import Translated

_RESERVED = {"cell": "|", "title": "[]"}


class Body:
    def __init__(self, state: State) -> None:
        self.text, self.lines, self.blocks = state.src, state.lines, state.blocks
        self.context = inline.Context(state.env["references"], state.scanner.closing_tags)
        self.anchors = anchors.Anchors(self.text, site_of(state))
        self._shapes: list[tuple[str, ...]] = []
        self._has_prose = False
        pieces = map(self._piece, self.blocks)
        self.pieces = [piece for piece in pieces if piece and piece.units]

    def structure(self) -> object:
        """Each block's kind, where it is nested, and its codes with the targets of its links."""
        return [
            (x.kind, x.nesting, shape) for x, shape in zip(self.blocks, self._shapes, strict=True)
        ]

    def _piece(self, block: Block) -> Piece | None:
        if block.kind in ("code", "syntax"):
            self._shapes.append((block.text,))
            return None
        if block.kind == "html":
            return self._html(block)
        if block.kind in ("definition", "attributes"):
            return self._line_with_values(block)
        return self._prose(block)

    def _prose(self, block: Block) -> Piece | None:
        start, end = 0, len(block.text)
        is_linkable = block.kind.startswith(("heading", "tab"))
        if is_linkable and (within := anchors.WITHIN_ANCHORS.match(block.text)):
            start, end = within.span(1)
        phrase = Phrase(block.text[start:end], self.context, _RESERVED.get(block.kind, ""))
        self._shapes.append(tuple(phrase.shape()))
        ids = self._ids(block, phrase) if is_linkable else []
        segments = [*(value.segment for value in phrase.values), phrase.segment]
        if not any(map(has_letters, segments)):
            return None
        self._has_prose |= has_letters(phrase.segment)
        place = self.lines.place(block.start)
        units = [Unit(place, segment) for segment in segments if has_letters(segment)]

        def edits(translations: Sequence[Translated]) -> Iterator[Edit]:
            results = map(changed, units, translations)
            *new_values, new = [next(results) if has_letters(x) else None for x in segments]
            starts_line = self._starts_line(block)
            for first, last, text in phrase.edits(new, new_values, starts_line):
                if new and ids and anchors.slug(new) != anchors.slug(phrase.segment):
                    text, around = self.anchors.added(ids, text, block.start, block.end)
                    yield from around
                yield self._edit(block, start + first, start + last, text)

        return Piece(block.kind, block.start, block.end, units, edits)

    def _starts_line(self, block: Block) -> bool:
        """Whether nothing but the marks of lists and quotes comes before it."""
        if block.kind == "paragraph":
            return True
        before = self.text[max(0, block.start - 80) : block.start].rstrip(" \t")
        return block.kind.startswith(("heading", "cell")) and not before.endswith(("#", "|"))

    def _ids(self, block: Block, phrase: Phrase) -> list[str]:
        if block.kind == "tab":
            return self.anchors.of_tab(phrase.segment)
        is_title = block.kind == "heading 1" and not self._has_prose
        return self.anchors.of_heading(block.text, phrase.segment, is_title)

    def _line_with_values(self, block: Block) -> Piece:
        find = values.of_link if block.kind == "definition" else values.of_tag
        found = list(find(block.text))
        self._shapes.append((edited(block.text, ((x.start, x.end, "") for x in found)),))
        found = [value for value in found if has_letters(value.segment)]
        units = [Unit(self.lines.place(block.start), value.segment) for value in found]

        def edits(translations: Sequence[Translated]) -> Iterator[Edit]:
            for value, new in zip(found, map(changed, units, translations), strict=True):
                if new is not None:
                    yield self._edit(block, value.start, value.end, value.spell(new))

        return Piece(block.kind, block.start, block.end, units, edits)

    def _html(self, block: Block) -> Piece:
        place = self.lines.place(block.start)
        content = HtmlBlock(block.text, place)
        self._shapes.append(content.shape)

        def edits(translations: Sequence[Translated]) -> Iterator[Edit]:
            if any(map(changed, content.units, translations)):
                yield self._edit(block, 0, len(block.text), content.write(translations))

        return Piece("html", block.start, block.end, content.units, edits)

    def _edit(self, block: Block, start: int, end: int, text: str) -> Edit:
        """With the marks of its quotes before each line again."""
        if "\n" in text and (second := block.text.find("\n") + 1):
            line = block.text[second:]
            width = len(line) - len(line.lstrip(" \t"))
            marks = self.text[block.start + second : block.start + second + width].rstrip(" \t")
            text = re.sub(rf"\n[ \t]{{0,{len(marks)}}}", "\n" + marks, text)
        return block.start + start, block.start + end, text
