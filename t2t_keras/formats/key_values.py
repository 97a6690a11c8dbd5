"""What the formats share that are one flat list of keys with their values."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from t2t_keras.formats.document import Document, Source, Unit, edited, monolingual
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.text.segments import Translated, written

REPEATED_KEY = "its key comes again, and programs use the last"


class KeyValue(NamedTuple):
    unit: Unit
    span: tuple[int, int]  # Of the key and the value.
    value_span: tuple[int, int]
    comment_start: int | None


def document(
    source: Source,
    text: str,
    found: Iterable[KeyValue],
    spelled: Callable[[KeyValue, Translated], str],
    encoded: Callable[[str], bytes],
) -> Document:
    """`spelled` gives what takes the place of a value."""
    every = source.limited(found)
    last = {each.unit.key: each for each in every}
    used = [each for each in every if each is last[each.unit.key]]
    repeated = [each for each in every if each is not last[each.unit.key]]

    def write(translations: Sequence[Translated]) -> bytes:
        edits = (
            (*each.value_span, spelled(each, translated))
            for each, translated in zip(used, translations, strict=True)
            if written(translated.segment) != written(each.unit.source)
        )
        return encoded(edited(text, edits))

    def outline() -> Outline:
        entries = [_entry(each, each.unit.key, [n]) for n, each in enumerate(used)]
        entries += [_entry(each, f"{each.unit.key} #{n}", []) for n, each in enumerate(repeated)]
        entries.sort(key=lambda entry: entry.start)
        head = text  # A first entry goes below the comments that head the file.
        for first in entries[:1]:
            head = text[: first.start if first.comment_start is None else first.comment_start]
        return Outline(text, Entry("", 0, len(text), (), entries, inside=len(head.rstrip())))

    left_out = [(each.unit.place, REPEATED_KEY) for each in repeated]
    units = [each.unit for each in used]
    return monolingual(units, write, is_prose=False, outline=outline, left_out=left_out)


def _entry(each: KeyValue, name: str, units: list[int]) -> Entry:
    return Entry(name, *each.span, units, comment_start=each.comment_start)
