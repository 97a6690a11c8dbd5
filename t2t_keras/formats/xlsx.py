"""Excel workbooks."""

import datetime
import itertools
import logging
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.formats import tables
from t2t_keras.formats.sides import Sides, listed
from t2t_keras.formats.tables import Row
from t2t_keras.formats.unpacking import DataFile, check_packing

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
_NUMBER_FORMAT = re.compile(r"(#,##)?(0+)(?:\.(0+))?(%)?")

log = logging.getLogger(__name__)


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    import openpyxl

    with file.open() as stream:
        try:
            parts = zipfile.ZipFile(stream).infolist()
            unpacked = sum(part.file_size for part in parts)
            check_packing(file, unpacked, file.path.stat().st_size)
            with warnings.catch_warnings(action="ignore"):  # About styles, which we do not use.
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except UserError:
            raise
        except Exception:  # openpyxl has no exception of its own for a damaged workbook.
            raise _damaged(file) from None
        for sheet in _data_sheets(file, book.worksheets, sides):
            place = f"{file}, sheet {sheet.title}" if len(book.worksheets) > 1 else str(file)
            yield from tables.table_pairs(place, _rows(file, sheet), sides, dropped)


def _data_sheets(file: DataFile, sheets: list[Any], sides: Sides) -> list[Any]:
    """The one that --sheet names, else all that have a header, else the only table."""
    titles = [sheet.title for sheet in sheets]
    if wanted := sides.config.sheet:
        if wanted not in titles:
            raise UserError(f"{file} has no --sheet={wanted}: give one of {listed(titles)}.")
        return [sheets[titles.index(wanted)]]
    heads = {sheet: tables.head_of(_rows(file, sheet)) for sheet in sheets}
    wide = [s for s in sheets if any(sum(map(bool, cells)) > 1 for _, cells in heads[s])]
    headed = [sheet for sheet in wide if tables.find_header(heads[sheet], sides) is not None]
    if not wide:
        raise UserError(
            f"{file} has no sheet with two columns: put source and target side by side."
        )
    if not headed and len(wide) > 1:
        raise UserError(
            f"{file} has the sheets {listed([sheet.title for sheet in wide])}, and none has a "
            "header that names languages: choose one with --sheet."
        )
    if skipped := [sheet.title for sheet in wide if headed and sheet not in headed]:
        log.warning(
            f"{file}: skipped {listed(skipped)}, with no header. To read such a sheet, name it "
            "with --sheet."
        )
    return headed or wide


def _rows(file: DataFile, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record too small a size, which would cut rows off.
    rows = sheet.iter_rows()
    for number in itertools.count(1):
        try:
            with warnings.catch_warnings(action="ignore"):
                cells = [_shown(cell) for cell in next(rows)]
        except StopIteration:
            return
        except Exception:
            raise _damaged(file) from None
        yield number, cells


def _shown(cell: Any) -> str:
    """A cell as text. Excel has already turned text that looked like a number into one."""
    value = cell.value
    if value is None or cell.data_type == "e":  # An error, such as #REF!.
        return ""
    if isinstance(value, str):
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
        return text.replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if not (style := _NUMBER_FORMAT.fullmatch(cell.number_format or "")):
        return f"{value:.15g}"
    grouping, digits, decimals, percent = style.groups("")
    width = len(digits) + len(decimals) + bool(decimals)
    return format(value, f"0{width}{',' * bool(grouping)}.{len(decimals)}{percent or 'f'}")


def _damaged(file: DataFile) -> UserError:
    return UserError(f"{file} is not a whole .xlsx workbook: save it again as .xlsx or as CSV.")
