"""How the lock holds a page: a record for each block, in order, and one for the end."""

import bisect
from collections.abc import Sequence

from t2t_keras.sync.layout import Line
from t2t_keras.sync.lock import NO_SOURCE, Author, Record, digest

STEP = 1000  # Between the names of two blocks, so that one put between them renames no other.
END = "end"
NO_LINE = "x"  # The lines of a block that the source lacks.


def layouts_of(lines: Sequence[Line]) -> list[str]:
    """For each block, and then for the end: the lines up to the one where it starts."""
    tokens: list[list[str]] = [[]]
    for line in lines:
        tokens[-1].append(line.token)
        tokens += [[] for _ in line.blocks]
    return [" ".join(own) for own in tokens]


def stored_lines(records: Sequence[Record]) -> list[Line]:
    lines: list[Line] = []
    for number, record in enumerate(records):
        if has_line(record):
            lines += map(Line.stored_as, record.lines.split())
            if record.name == END:
                break
            lines[-1:] = [line._replace(blocks=(*line.blocks, number)) for line in lines[-1:]]
    return lines


def has_line(record: Record) -> bool:
    return record.lines != NO_LINE


def end_record(lines: str) -> Record:
    return Record(END, Author.MACHINE, NO_SOURCE, digest(""), lines=lines)


def numbered(records: Sequence[Record]) -> list[Record]:
    """With names that sort in this order. As many as can keep the name that they have."""
    tails: list[int] = []  # For each length, the least number that ends a rising run so long.
    lengths = {}
    for index, record in enumerate(records):
        if record.name.isdecimal():
            lengths[index] = at = bisect.bisect_left(tails, int(record.name))
            tails[at : at + 1] = [int(record.name)]
    kept, length = {}, len(tails) - 1
    for index in reversed(lengths):
        if lengths[index] == length:
            kept[index], length = int(records[index].name), length - 1
    numbers: list[int] = []
    for index, number in [*sorted(kept.items()), (len(records), None)]:
        count, last = index - len(numbers), numbers[-1] if numbers else 0
        step = STEP if number is None else (number - last) // (count + 1)
        if count and not step:
            return numbered([record._replace(name="") for record in records])
        numbers += [last + step * (place + 1) for place in range(count)] + [number or 0]
    return [x._replace(name=f"{number:09}") for x, number in zip(records, numbers, strict=False)]
