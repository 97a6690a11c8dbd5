"""TSV and CSV: finding the separator, and whether quotes wrap cells or belong to the text."""

import contextlib
import csv
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats import tables
from t2t_keras.formats.limits import MAX_LINE_CHARACTERS
from t2t_keras.formats.lines import record_lines
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.tables import Row
from t2t_keras.formats.unpacking import DataFile

_SEPARATORS = "\t;,|"

log = logging.getLogger(__name__)


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    config = sides.config
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = record_lines(file, config.encoding)
    head = list(itertools.islice(lines, 3 * tables.HEAD_ROWS))
    separator = "\t" if config.delimiter in ("tab", r"\t") else config.delimiter
    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):  # Excel's own first line.
        separator, head[0] = separator or hint[1], ""
    while not any(map(str.strip, head)):
        if (line := next(lines, None)) is None:
            return
        head = [line]
    separator = separator or _find_separator(file, head, sides)
    lines = itertools.chain(head, lines)
    if config.quoting == "none":
        rows = _plain_rows(lines, separator)
    elif config.quoting == "auto" and separator == "\t":
        rows = _tsv_rows(file, lines, config.encoding)
    else:
        rows = _quoted_rows(file, lines, separator)
    yield from tables.table_pairs(str(file), rows, sides, dropped, separator)


def _find_separator(file: DataFile, head: list[str], sides: Sides) -> str:
    scores = {}
    for separator in _SEPARATORS:
        rows, parses = _trial_rows(head, separator)
        if tables.find_header(rows, sides) is not None and sides.config.header != "yes":
            return separator
        width = tables.usual_width(rows)
        split = sum(len(cells) > 1 for _, cells in rows) / max(len(rows), 1)
        regular = sum(len(cells) == width for _, cells in rows) / max(len(rows), 1)
        if separator == "\t" and (split > 0.9 or split > 0 and file.suffix == ".tsv"):
            return separator
        # Punctuation has a space after it, and a separator seldom has.
        text = "\n".join(head)
        is_tight = separator == "\t" or 2 * text.count(f"{separator} ") < text.count(separator)
        could_be = separator == "\t" or file.suffix == ".csv" or file.suffix == ".tsv" and is_tight
        if could_be and split >= 0.5:
            scores[separator] = (parses or separator == "\t", regular, is_tight)
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise UserError(
            f"{file} may be separated by {best[0]!r} or by {best[1]!r}: give --delimiter."
        )
    if not best:
        raise UserError(
            f"{file} has one column: give it with its translation as SOURCE_FILE,TARGET_FILE, "
            "or name its separator with --delimiter."
        )
    return best[0]


def _trial_rows(head: list[str], separator: str) -> tuple[list[Row], bool]:
    """The head as `separator` would split it, and whether its quotes parse that way."""
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):  # The head may end in the middle of a quoted cell.
        rows.extend(enumerate(_csv_reader(head, separator), 1))
    parses = len(rows) > len(head) / 10
    return tables.head_of(iter(rows) if parses else _plain_rows(head, separator)), parses


def _csv_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(
        (line + "\n" for line in lines),
        delimiter=separator,
        strict=True,
        skipinitialspace=separator not in "\t ",
    )


def _plain_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return ((number, line.split(separator)) for number, line in enumerate(lines, 1))


def _quoted_rows(
    file: DataFile, lines: Iterable[str], separator: str, number: int = 1
) -> Iterator[Row]:
    try:
        for cells in _csv_reader(lines, separator):
            yield number, cells
            number += 1 + "".join(cells).count("\n")
    except csv.Error as error:
        raise UserError(
            f"{file}, line {number} is not valid CSV ({str(error).split(' - ')[0]}): fix its "
            "quotes, or give --quoting=none if quotes are part of the text."
        ) from None


def _tsv_rows(file: DataFile, lines: Iterator[str], encoding: str) -> Iterator[Row]:
    """Both readings agree until a cell opens with a quote, so only then is the file checked."""
    is_checked = False
    for number, line in enumerate(lines, 1):
        if not is_checked and (line.startswith('"') or '\t"' in line):
            if _is_quoted(file, encoding):
                yield from _quoted_rows(file, itertools.chain([line], lines), "\t", number)
                return
            is_checked = True
        yield number, line.split("\t")


def _is_quoted(file: DataFile, encoding: str) -> bool:
    """Whether every cell that opens with a quote parses strictly."""
    try:
        for cells in _csv_reader(record_lines(file, encoding), "\t"):
            if "\t" in "".join(cells) and _is_whole_rows(cells):
                log.warning(
                    f"{file} has quotes that would join cells or rows, so all its quotes are "
                    "read as text: give --quoting=csv if they do wrap cells."
                )
                return False
    except csv.Error:
        return False
    return True


def _is_whole_rows(cells: list[str]) -> bool:
    """Whether these are rather complete lines, with a quotation that opens and closes in them."""
    lines = "\t".join(cells).split("\n")
    return len(cells) == 1 or all(line.count("\t") == len(cells) - 1 for line in lines)
