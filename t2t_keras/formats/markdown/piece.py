"""What the front matter and the body are made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from t2t_keras.formats.document import Edit, Unit
from t2t_keras.text.segments import Segment, Translated, written


class Piece(NamedTuple):
    """A block or a value that has units."""

    kind: str
    start: int
    end: int
    units: Sequence[Unit]
    edits: Callable[[Sequence[Translated]], Iterable[Edit]]  # Given one for each unit.


def changed(unit: Unit, translated: Translated) -> Segment | None:
    is_same = unit.is_kept(translated) or written(translated.segment) == written(unit.source)
    return None if is_same else translated.segment
