"""Rows of cells to pairs: finding the header, if there is one, and the two columns."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.formats.sides import SIDES, Sides
from t2t_keras.text import languages
from t2t_keras.text.languages import Language

HEAD_ROWS = 100  # What a table's layout is judged by.
_HEADER_ROWS = 15  # The header is among these.
_NUMBER_OR_LINK = re.compile(r"[-+]?[\d.,:]+|https?://\S+|[a-z]+([._][a-z\d]+)+|[\da-f-]{16,}")

Row = tuple[int, list[str]]  # The number that an editor shows for it, and its cells.

log = logging.getLogger(__name__)


def table_pairs(
    place: str, rows: Iterator[Row], sides: Sides, dropped: Counter[str], separator: str = ""
) -> Iterator[tuple[str, str]]:
    """`separator` is that of a text file, where one too many in a row shifts its cells."""
    head = head_of(rows)
    if not head:
        return
    header: list[str] = []
    if (at := find_header(head, sides)) is not None:
        _skip_titles(place, head[:at], head[at], dropped)
        header, head = head[at][1], head[at + 1 :]
        source, target = sides.pick(place, header)
        refuse_keys_by_elimination(place, header, head, source, target, sides)
        width = len(header)
        if separator == "\t" and sum(len(cells) > width for _, cells in head) > 0.9 * len(head):
            width = usual_width(head)  # A column has no heading: the last, unless it is row names.
            if not all(sides.columns):
                _refuse_doubtful(place, head, source, target, separator)
    else:
        width = usual_width(head)
        source, target = _by_position(place, head, sides, separator)
    # With both columns named, the user has said which cells count.
    check_width = bool(separator) and not all(sides.columns)
    headings = (header[source], header[target]) if header else None
    needed = max(source, target) + 1
    has_warned = False
    for number, cells in itertools.chain(head, rows):
        if len(cells) < needed:
            cells = cells + [""] * needed
        elif check_width and len(cells) > width and _filled(cells[width:]):
            dropped["with too many cells"] += 1
            if not has_warned:
                has_warned = True
                log.warning(
                    f"{place}, line {number} has {len(cells)} cells, not {width}, so rows like it "
                    f"are dropped: quote text that holds {separator!r}, or keep such rows with "
                    "--source_column and --target_column."
                )
            continue
        pair = cells[source], cells[target]
        if pair == headings:  # Left where files were joined.
            dropped["repeating the header"] += 1
        elif pair[0].strip() or _filled(cells):
            yield pair


def head_of(rows: Iterator[Row]) -> list[Row]:
    """Take the first rows that are not blank."""
    return list(itertools.islice((row for row in rows if _filled(row[1])), HEAD_ROWS))


def usual_width(head: Sequence[Row]) -> int:
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_header(head: Sequence[Row], sides: Sides) -> int | None:
    """Which row of `head` is the header."""
    if sides.config.header == "no":
        return None
    full = [at for at, (_, cells) in enumerate(head[:_HEADER_ROWS]) if _filled(cells) > 1]
    for at in full:
        if _names_sides(head[at][1], sides, is_first=at == full[0]):
            return at
    if full and (sides.config.header == "yes" or _is_only_headings(head[full[0]][1])):
        return full[0]
    return None


def _names_sides(cells: list[str], sides: Sides, is_first: bool) -> bool:
    labels = [cell for cell in cells[:200] if cell.strip() and len(cell) <= 60]
    if names := [languages.plain(name) for name in sides.columns if name and not name.isdecimal()]:
        return bool(set(names) & set(map(languages.plain, labels)))
    wanted = [language for language in sides.languages if language]
    found = [any(languages.closeness(one, label) for label in labels) for one in wanted]
    if len(wanted) == 2 and all(found):
        return True
    # Two different things must be named: `German, Deutsch` and `Source, Quelle` are translations.
    named = {Language.of(x) for x in labels if not languages.is_bookkeeping(x)} - {Language()}
    roles = set(map(languages.role_of, labels)) - {None}
    if is_first and not any(sides.columns) and _is_one_side_with_keys(labels):
        return True
    if is_first and named and "id" in map(languages.plain, labels):
        return True
    return len(named) > 1 or len(roles) > 1 or bool(is_first and named and roles)


def _is_one_side_with_keys(labels: list[str]) -> bool:
    """As in `id, target`: a header, although its table lacks a side."""
    texts = [label for label in labels if not languages.is_bookkeeping(label)]
    return len(texts) == 1 < len(labels) and (
        languages.role_of(texts[0]) is not None or languages.is_plain_heading(texts[0])
    )


def _is_only_headings(cells: list[str]) -> bool:
    """As in `sentence1, sentence2`, or `id, question, answer`."""
    labels = [languages.plain(cell) for cell in cells if cell.strip()]
    if len(labels) > 2 and labels[0] in ("id", "key", "#", "index"):
        return True
    known = [x for x in labels if languages.is_plain_heading(x) or languages.role_of(x) is not None]
    return len(set(known)) > 1 and any(map(languages.is_plain_heading, known))


def _skip_titles(place: str, titles: list[Row], header: Row, dropped: Counter[str]) -> None:
    if titles:
        dropped["above the header"] += len(titles)
    if any(_filled(cells) > 1 for _, cells in titles):
        log.warning(
            f"{place}: row {header[0]} is taken as the header and the rows above it are skipped: "
            "give --header=no if they are all pairs."
        )


def _by_position(place: str, head: list[Row], sides: Sides, separator: str) -> tuple[int, int]:
    widest = max(len(cells) for _, cells in head)
    for side, column in zip(SIDES, sides.columns, strict=True):
        if column and not (column.isdecimal() and 1 <= int(column) <= widest):
            raise UserError(
                f"--{side}_column={column} names no column of {place}, whose first row is "
                f"{head[0][1][:6]!r:.100}: give a heading, or a number from 1 to {widest}."
            )
    given = [int(column) - 1 if column else None for column in sides.columns]
    first = 0
    while not separator and not any(_filled(cells[first : first + 1]) for _, cells in head):
        first += 1  # A table may sit anywhere on a sheet.
    free = (index for index in itertools.count(first) if index not in given)
    source, target = (next(free) if index is None else index for index in given)
    sides.check_different(place, source, target)
    if None in given:
        _refuse_doubtful(place, head, source, target, separator)
        sides.say_once(
            "position",
            f"{place} has no header, so column {source + 1} is the source and column {target + 1} "
            "the target: add a header of languages, or give --source_column and --target_column.",
            is_warning=bool(sides.config.source_lang),  # Which picks nothing here.
        )
    return source, target


def _refuse_doubtful(place: str, head: list[Row], source: int, target: int, separator: str) -> None:
    full = [(number, cells) for number, cells in head if len(cells) > max(source, target)]
    width = usual_width(head)
    odd = [number for number, cells in full if len(cells) != width and _filled(cells) > 1]
    if separator in (",", ";") and len(odd) > len(full) / 5:
        raise UserError(
            f"{place} has no header and its rows differ in width, as at line {odd[0]}: quote text "
            f"that holds {separator!r}, or give --source_column and --target_column."
        )
    for column, other in ((source, target), (target, source)):
        _refuse_keys(place, full, column, other, is_one_of_two=width == 2)


def refuse_keys_by_elimination(
    place: str, header: list[str], head: list[Row], source: int, target: int, sides: Sides
) -> None:
    """A column that was picked only because it was left over must hold text."""
    full = [(number, cells) for number, cells in head if len(cells) > max(source, target)]
    for given, column, other in zip(sides.columns, (source, target), (target, source), strict=True):
        label = header[column]
        if not given and languages.role_of(label) is None and not Language.of(label):
            _refuse_keys(place, full, column, other, is_one_of_two=True)


def _refuse_keys(place: str, rows: list[Row], column: int, other: int, is_one_of_two: bool) -> None:
    keys = [x[column].strip() for _, x in rows if _is_key(x[column]) and not _is_key(x[other])]
    if is_one_of_two:  # Numbers may be sources to spell out, unless they count the rows.
        counts = [int(key) for key in keys if key.isdecimal()]
        if not all(before < after for before, after in itertools.pairwise(counts)):
            return
        keys = [key for key in keys if key.isdecimal() or re.search("[a-z]", key)]
    if len(keys) > max(1, 0.6 * len(rows)):
        raise UserError(
            f"Column {column + 1} of {place} holds numbers, keys or links, not text: add the "
            "missing side, or give --source_column and --target_column."
        )


def _is_key(cell: str) -> bool:
    return len(cell) < 300 and bool(_NUMBER_OR_LINK.fullmatch(cell.strip()))


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))
