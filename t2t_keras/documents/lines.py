"""Plain text, line for line."""

import re
from collections.abc import Sequence

from t2t_keras.documents.document import Document, Source, Unit
from t2t_keras.text.segments import Translated, written


def read(source: Source) -> Document:
    lines = re.findall(r"[^\n]*\n|[^\n]+", source.text())

    def write(translations: Sequence[Translated]) -> bytes:
        return source.encoded("".join(written(each.segment) for each in translations))

    return Document([Unit(f"line {n}", [line]) for n, line in enumerate(lines, 1)], write, False)
