"""The glossaries that clients make. Each is a JSON file, so it outlives the server."""

import csv
import dataclasses
import datetime
import io
import logging
import re
import uuid
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import write_json
from t2t_keras.server.errors import ApiError
from t2t_keras.server.storing import NotStoredError, data_folder
from t2t_keras.storage.formats import convert, read_json

MAX_GLOSSARIES = 1000
MAX_ENTRIES = 100_000  # Of one glossary, in all its directions.
MAX_TERM_CHARACTERS = 1024

Entries = dict[str, str]

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, eq=False)
class StoredGlossary:
    name: str
    dictionaries: dict[str, Entries]  # By "SOURCE>TARGET".
    glossary_id: str = dataclasses.field(default_factory=lambda: str(uuid.uuid4()))
    creation_time: str = dataclasses.field(
        default_factory=lambda: f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    )


class Glossaries:
    def __init__(self, folder: str) -> None:
        self.folder = data_folder("glossary_dir", folder, "glossaries")
        self.by_id: dict[str, StoredGlossary] = {}
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                stored = convert(read_json(path), StoredGlossary, path)
                self.by_id[path.stem] = dataclasses.replace(stored, glossary_id=path.stem)
            except UserError as error:
                log.warning(f"{error} It is left out.")

    def get(self, glossary_id: str) -> StoredGlossary:
        if glossary_id not in self.by_id:
            raise ApiError("Glossary not found.", 404)
        return self.by_id[glossary_id]

    def save(self, glossary: StoredGlossary) -> StoredGlossary:
        if not 0 < len(glossary.name.strip()) <= MAX_TERM_CHARACTERS:
            raise ApiError(f"Give a name of 1 to {MAX_TERM_CHARACTERS:,} characters.")
        if sum(map(len, glossary.dictionaries.values())) > MAX_ENTRIES:
            raise ApiError(f"The glossary has over {MAX_ENTRIES:,} entries: split it.", 413)
        if glossary.glossary_id not in self.by_id and len(self.by_id) >= MAX_GLOSSARIES:
            raise ApiError(f"Too many glossaries: delete one of the {MAX_GLOSSARIES:,}.", 456)
        try:
            write_json(self.folder / f"{glossary.glossary_id}.json", dataclasses.asdict(glossary))
        except OSError as error:
            raise NotStoredError(self.folder, error.strerror, "glossary_dir") from None
        self.by_id[glossary.glossary_id] = glossary
        return glossary

    def delete(self, glossary_id: str) -> None:
        (self.folder / f"{self.get(glossary_id).glossary_id}.json").unlink(missing_ok=True)
        del self.by_id[glossary_id]


def parse_entries(text: str, kind: str, direction: str) -> Entries:
    """A CSV row may name its languages in a third and a fourth cell."""
    if kind not in ("tsv", "csv"):
        raise ApiError("Value for 'entries_format' not supported: give tsv or csv.")
    options: dict[str, Any] = (
        {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if kind == "tsv" else {}
    )
    rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **options)
    entries: Entries = {}
    try:
        for row in ([cell.strip() for cell in row] for row in rows if "".join(row).strip()):
            if kind == "csv" and len(row) == 4:
                row = row[:2] if ">".join(row[2:]).lower() == direction else []
            if row and (len(row) != 2 or not all(map(_is_term, row)) or row[0] in entries):
                raise csv.Error
            if row:
                entries[row[0]] = row[1]
    except csv.Error:
        raise ApiError(
            f"Invalid glossary entries: line {rows.line_num} needs a new term and its translation, "
            f"each of 1 to {MAX_TERM_CHARACTERS:,} characters."
        ) from None
    if not entries:
        raise ApiError("Invalid glossary entries: give at least one.")
    return entries


def _is_term(text: str) -> bool:
    return 0 < len(text) <= MAX_TERM_CHARACTERS and not re.search(r"[\0-\x1f\u2028\u2029]", text)
