"""The state of the block parser. It keeps the place of each block, and none of the tokens."""

import re
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from t2t_keras.formats import limits
from t2t_keras.formats.document import Lines, Source
from t2t_keras.formats.markdown.tags import Scanner, Tag

_TEMPLATE = re.compile(r"\{\{[<%](?!/\*)|\{%")


class Block(NamedTuple):
    # Prose: a paragraph, "heading 2", cell, title, tab or html. Syntax that may have prose in
    # quotes: tags, a box's attributes, or a link's definition. Copied: code, or syntax.
    kind: str
    start: int
    # The marks of quotes are spaces here, so that it is as long as in the page.
    text: str
    nesting: tuple[int, int]  # Its depth, and how many items and quotes have begun before it.

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Pair(NamedTuple):
    """Of tags around blocks."""

    end: int
    indentation: int | None  # None in a component, where indentation means nothing.


class State(StateBlock):
    def __init__(self, text: str, parser: MarkdownIt, source: Source) -> None:
        super().__init__(text, parser, {"references": {}}, [])
        self.source, self.scanner, self.lines = source, Scanner(text), Lines(text)
        self.is_mdx = source.file.suffix == ".mdx"
        self.blocks: list[Block] = []
        self.left_out: list[tuple[str, str]] = []
        self.dialects: set[str] = set()  # Whose blocks were met: mkdocs or myst.
        self.pairs: list[Pair] = []
        self.last_inline = Token("inline", "", 0)
        self._depth = self._containers = 0

    def start_of(self, line: int) -> int:
        return self.bMarks[line] + self.tShift[line]

    def match(self, pattern: re.Pattern[str], line: int) -> re.Match[str] | None:
        """At the start of a line that is no indented code."""
        found = pattern.match(self.src, self.start_of(line), self.eMarks[line])
        return None if not found or self.is_code_block(line) else found

    def line_at(self, position: int, line: int) -> int:
        while self.eMarks[line] < position:
            line += 1
        return line

    def is_code_block(self, line: int) -> bool:
        """MDX has no indented code, and between two tags it is measured from theirs."""
        if self.is_mdx or self.sCount[line] - self.blkIndent < 4:
            return False
        if not (pair := self.pair_around(line)):
            return True
        if pair.indentation is None or _TEMPLATE.match(self.src, self.start_of(line)):
            return False
        return self.sCount[line] - pair.indentation >= 4

    def pair_around(self, line: int) -> Pair | None:
        return next((pair for pair in reversed(self.pairs) if pair.end > self.start_of(line)), None)

    def open_pair(self, tag: Tag, line: int) -> None:
        if end := self.scanner.end_of_pair(tag):
            inside = [pair for pair in self.pairs[-limits.MAX_NESTING :] if pair.end > tag.end]
            self.pairs = [*inside, Pair(end, None if tag.is_component else self.sCount[line])]

    def add(self, kind: str, start: int, text: str) -> None:
        self.blocks.append(Block(kind, start, text, (self._depth, self._containers)))
        self.source.check_count(len(self.blocks))

    def add_lines(self, kind: str, first: int, end: int) -> None:
        parts = [self.src[self.start_of(first) : self.eMarks[first]]]
        for line in range(first + 1, end):
            marks = self.src[self.eMarks[line - 1] : self.bMarks[line]]
            parts += [marks.replace(">", " "), self.src[self.bMarks[line] : self.eMarks[line]]]
        self.add(kind, self.start_of(first), "".join(parts).rstrip(" \t\n"))
        self.line = end

    def leave_out(self, line: int, reason: str) -> None:
        self.left_out.append((self.lines.place(self.start_of(line)), reason))

    def read_inside(self, first: int, end: int, indentation: int) -> None:
        """These lines, as the body of a container."""
        outer = self.blkIndent, self.lineMax
        self.blkIndent, self.lineMax = indentation, end
        self._nest(1)
        self.md.block.tokenize(self, first, end)
        self._nest(-1)
        self.blkIndent, self.lineMax = outer

    def push(self, ttype: str, tag: str, nesting: Any) -> Token:
        if tag in ("li", "blockquote"):
            self._nest(nesting)
        token = Token(ttype, tag, nesting)
        self.last_inline = token if ttype == "inline" else self.last_inline
        return token

    def _nest(self, step: int) -> None:
        self._depth += step
        self._containers += step > 0
        if self._depth > limits.MAX_NESTING:
            cause = (
                f"lists, quotes or boxes are nested over {limits.MAX_NESTING} deep: flatten them"
            )
            raise self.source.fault(self.lines.place(self.start_of(self.line)), cause)
