"""A page: its front matter and its blocks, each of which is replaced where it is written."""

import bisect
import re
from collections.abc import Iterator, Sequence

from t2t_keras.formats.document import Document, Edit, Source, edited, line_end, monolingual
from t2t_keras.formats.markdown import blocks, front_matter
from t2t_keras.formats.markdown.body import Body
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.segments import Translated


def read(source: Source) -> Document:
    saved = source.text()
    text = re.sub(r"\r\n?", "\n", saved)
    # Where `text` lacks a character of the file, by which its places are the file's again.
    returns = [found.start() - n for n, found in enumerate(re.finditer("\r\n", saved))]
    pieces, start = front_matter.read(text, source)
    state = blocks.parse(text, start, source)
    body = Body(state)
    pieces += body.pieces
    units = source.limited(unit for piece in pieces for unit in piece.units)

    def in_file(at: int) -> int:
        return at + bisect.bisect_left(returns, at)

    def edits(translations: Sequence[Translated]) -> Iterator[Edit]:
        remaining, newline = iter(translations), line_end(saved)
        for piece in pieces:
            for start, end, new in piece.edits([next(remaining) for _ in piece.units]):
                yield in_file(start), in_file(end), new.replace("\n", newline)

    def write(translations: Sequence[Translated]) -> bytes:
        return source.encoded(edited(saved, edits(translations)))

    def outline() -> Outline:
        entries, first = [], 0
        for piece in pieces:
            own = range(first, first + len(piece.units))
            entries.append(Entry(piece.kind, in_file(piece.start), in_file(piece.end), own))
            first = own.stop
        return Outline(saved, Entry("", 0, len(saved), children=entries, inside=0))

    return monolingual(
        units, write, structure=body.structure, outline=outline, left_out=state.left_out
    )
