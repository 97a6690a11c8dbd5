"""JSON Lines and Parquet: records with named fields, flat or nested under `translation`."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.formats.limits import MAX_NESTING
from t2t_keras.formats.lines import record_lines
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.tables import HEAD_ROWS, refuse_keys_by_elimination
from t2t_keras.formats.unpacking import DataFile, check_packing

Record = tuple[int, dict[str, Any]]  # Its line or row, and its fields.

# Numbers stay as they were typed: 1.50 is not 1.5. Raw tabs in strings are common and harmless.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_json_lines(file: DataFile, sides: Sides, _: Counter[str]) -> Iterator[tuple[str, str]]:
    return _pairs(file, "line", _json_records(file, sides.config.encoding), sides)


def read_parquet(file: DataFile, sides: Sides, _: Counter[str]) -> Iterator[tuple[str, str]]:
    return _pairs(file, "row", _parquet_records(file), sides)


def _pairs(
    file: DataFile, unit: str, records: Iterator[Record], sides: Sides
) -> Iterator[tuple[str, str]]:
    records = ((number, _flat(fields)) for number, fields in records)
    head = list(itertools.islice(records, HEAD_ROWS))
    if not head:
        return
    fullest_first = sorted((fields for _, fields in head), key=len, reverse=True)
    keys = list(dict.fromkeys(key for fields in fullest_first for key in fields))
    columns = sides.pick(file, keys, ordered=False)
    source, target = (keys[index] for index in columns)
    rows = [(number, [str(fields.get(key, "")) for key in keys]) for number, fields in head]
    refuse_keys_by_elimination(str(file), keys, rows, *columns, sides)

    def text(number: int, key: str, value: Any) -> str:
        if value is None or value != value:  # pandas writes a missing text as NaN.
            return ""
        if isinstance(value, list | dict):
            raise UserError(
                f"{file}, {unit} {number}: {key} is a list or an object, not text: "
                "choose other fields with --source_column and --target_column."
            )
        if isinstance(value, bytes):
            value = value.decode(errors="surrogateescape")
        value = json.dumps(value) if isinstance(value, bool) else str(value)
        if _HALF_CHARACTER.search(value):
            raise UserError(f"{file}, {unit} {number}: {key} is not valid Unicode: fix it.")
        return value

    for number, fields in itertools.chain(head, records):
        yield text(number, source, fields.get(source)), text(number, target, fields.get(target))


def _flat(fields: dict[str, Any]) -> dict[str, Any]:
    """Lift the fields under `translation`, and name other nested ones `outer.inner`."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if not isinstance(value, dict):
            flat.setdefault(key, value)
        elif key.strip().lower() == "translation":
            flat.update(value)
        else:
            flat.update({f"{key}.{inner}": text for inner, text in value.items()})
    return flat


def _json_records(file: DataFile, encoding: str) -> Iterator[Record]:
    for number, line in enumerate(record_lines(file, encoding), 1):
        if not line.strip():
            continue
        if line.lstrip().startswith("["):
            raise _not_an_object(file, number)
        try:
            fields = _DECODER.decode(line)
            if line.count("{") + line.count("[") > MAX_NESTING and _is_too_deep(fields):
                raise RecursionError
        except RecursionError:
            raise UserError(
                f"{file}, line {number} is nested over {MAX_NESTING} deep: flatten it."
            ) from None
        except json.JSONDecodeError as error:
            raise UserError(
                f"{file}, line {number} is not valid JSON ({error.msg}, column {error.colno}): "
                "write one whole object on each line. For messages in one language, give "
                "SOURCE_FILE,TARGET_FILE."
            ) from None
        if not isinstance(fields, dict):
            raise _not_an_object(file, number)
        yield number, fields


def _not_an_object(file: DataFile, number: int) -> UserError:
    return UserError(
        f"{file}, line {number} is an array or a bare value: write one object on each line, "
        'such as {"en": "Yes", "de": "Ja"}.'
    )


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        members = (part.values() if isinstance(part, dict) else part for part in level)
        level = [inner for part in members for inner in part if isinstance(inner, list | dict)]
    return bool(level)


def _parquet_records(file: DataFile) -> Iterator[Record]:
    import pyarrow
    from pyarrow import parquet

    with file.open() as stream:
        try:
            table = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_packing(file, sum(g.total_byte_size for g in groups), file.path.stat().st_size)
            batches = table.iter_batches(batch_size=1024, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            yield from enumerate(rows, 1)
        except (pyarrow.ArrowException, OSError, UnicodeError):
            raise UserError(
                f"{file} is not a whole Parquet file: download or export it again."
            ) from None
