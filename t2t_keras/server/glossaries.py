"""The glossaries that clients make. Each is a JSON file, so it outlives the server."""

import contextlib
import csv
import dataclasses
import datetime
import io
import json
import logging
import os
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic
from t2t_keras.server.errors import ApiError
from t2t_keras.server.storing import WAIT_SECONDS, BusyError, NotStoredError, data_folder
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


class _Parsed(NamedTuple):
    stamp: object
    glossary: StoredGlossary | None  # None for a damaged file.


class Glossaries:
    """The files are the truth, so servers may share a folder. Call it from a thread: it waits."""

    def __init__(self, folder: str) -> None:
        self.folder = data_folder("glossary_dir", folder, "glossaries")
        self._parsed: dict[str, _Parsed] = {}  # By id.
        self._parsing = threading.Lock()
        self._read_folder()  # So that a damaged file is named at the start.

    def listed(self) -> list[StoredGlossary]:
        """The oldest first."""
        found = [each.glossary for each in self._read_folder().values() if each.glossary]
        return sorted(found, key=lambda each: each.creation_time)

    def get(self, glossary_id: str) -> StoredGlossary:
        """The same object for as long as its file stays the same."""
        # A client's id becomes a path only if the folder has listed it.
        parsed = self._parsed.get(glossary_id)
        if not parsed or parsed.stamp != _stamp(self._path(glossary_id)):
            parsed = self._read_folder().get(glossary_id)
        if not (parsed and parsed.glossary):
            raise ApiError("Glossary not found.", 404)
        return parsed.glossary

    def add(self, glossary: StoredGlossary) -> StoredGlossary:
        """One that has its id already is kept, and returned in its place."""
        with self._writing():
            stored = {each.glossary_id: each for each in self.listed()}
            if glossary.glossary_id in stored:
                return stored[glossary.glossary_id]
            if len(stored) >= MAX_GLOSSARIES:
                raise ApiError(f"Too many glossaries: delete one of the {MAX_GLOSSARIES:,}.", 456)
            return self._write(glossary)

    def change(
        self, glossary_id: str, edit: Callable[[StoredGlossary], StoredGlossary]
    ) -> StoredGlossary:
        """Store `edit(what is stored)`, with no other thread's or server's change in between.

        `edit` returns a changed copy (`dataclasses.replace`). If it raises, nothing is changed.
        """
        with self._writing():
            # A network file system may give a stale stamp, and is up to date once a file is opened.
            self._read_folder(anew=glossary_id)
            return self._write(edit(self.get(glossary_id)))

    def delete(self, glossary_id: str) -> None:
        with self._writing():
            self._path(self.get(glossary_id).glossary_id).unlink()
            self._read_folder()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / ".lock", timeout=WAIT_SECONDS):
                yield
        except filelock.Timeout:
            raise BusyError(self.folder) from None
        except OSError as error:
            raise NotStoredError(self.folder, error.strerror, "glossary_dir") from None

    def _write(self, glossary: StoredGlossary) -> StoredGlossary:
        if not 0 < len(glossary.name.strip()) <= MAX_TERM_CHARACTERS:
            raise ApiError(f"Give a name of 1 to {MAX_TERM_CHARACTERS:,} characters.")
        if sum(map(len, glossary.dictionaries.values())) > MAX_ENTRIES:
            raise ApiError(f"The glossary has over {MAX_ENTRIES:,} entries: split it.", 413)
        with atomic(self._path(glossary.glossary_id)) as partial:
            partial.write_text(json.dumps(vars(glossary), indent=2) + "\n", encoding="utf-8")
            # The file system's own clock ticks too slowly to tell two quick changes apart.
            os.utime(partial, ns=(time.time_ns(), time.time_ns()))
        return self.get(glossary.glossary_id)

    def _read_folder(self, anew: str = "") -> dict[str, _Parsed]:
        """Only the files that have changed are parsed, and that of the id `anew`."""
        with self._parsing:
            known, parsed = self._parsed, {}
            # With the known ones, as a listing can miss a file that is just being replaced.
            for each in {path.stem for path in self.folder.glob("[!.]*.json")} | set(known):
                if stamp := _stamp(self._path(each)):
                    is_same = each in known and known[each].stamp == stamp and each != anew
                    parsed[each] = known[each] if is_same else self._parse(each, stamp)
            self._parsed = parsed
        return parsed

    def _parse(self, glossary_id: str, stamp: object) -> _Parsed:
        path = self._path(glossary_id)
        try:
            stored = convert(read_json(path), StoredGlossary, path)
            return _Parsed(stamp, dataclasses.replace(stored, glossary_id=glossary_id))
        except (UserError, OSError) as error:
            if _stamp(path):  # Or else another server has just deleted it.
                log.warning(f"{str(error).rstrip('.')}. It is left out.")
            # A file that could not be opened is tried again.
            return _Parsed(None if isinstance(error, OSError) else stamp, None)

    def _path(self, glossary_id: str) -> Path:
        return self.folder / f"{glossary_id}.json"


def _stamp(path: Path) -> object:
    """It changes whenever the file does, and is None without a file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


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
            if row and (len(row) != 2 or not all(map(is_term, row)) or row[0] in entries):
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


def is_term(text: str) -> bool:
    return 0 < len(text) <= MAX_TERM_CHARACTERS and not re.search(r"[\0-\x1f\u2028\u2029]", text)
