"""The translations that clients have corrected, in one SQLite file that servers may share."""

import contextlib
import datetime
import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from t2t_keras.config.direction import Direction
from t2t_keras.server.errors import ApiError
from t2t_keras.server.storing import WAIT_SECONDS, BusyError, NotStoredError, data_folder
from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import formats
from t2t_keras.text.tags import UNWRITABLE

FORMAT_VERSION = 1
MAX_CORRECTIONS = 50_000
MAX_CHARACTERS = 5000  # Of a text, and of its translation.

# An id is never given twice, so a stale list cannot delete a newer correction.
_TABLE = """CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, target TEXT NOT NULL,
    text TEXT NOT NULL, translation TEXT NOT NULL, time TEXT NOT NULL,
    UNIQUE (source, target, text)
)"""
_TAG = re.compile(r"</?[^\W\d][\w:.-]*(?=[^<>]*>)")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Correction(NamedTuple):
    id: int
    source: str  # The two languages.
    target: str
    text: str
    translation: str
    time: str


class Corrections:
    """Each call opens the file anew, so any thread may make it, and sees all servers' changes."""

    def __init__(self, folder: str) -> None:
        self.path = data_folder("correction_dir", folder, "corrections") / "corrections.sqlite3"

    def stamp(self) -> object:
        """Quick to get, and it changes whenever the corrections do."""
        found = self._select("(SELECT count(*) FROM corrections), max(id)")
        return found and (found, self.path.stat().st_mtime_ns)

    def listed(self, direction: Direction | None = None) -> list[Correction]:
        """The oldest first."""
        if direction:
            rows = self._select("*", "WHERE source = ? AND target = ?", *_tags(direction))
        else:
            rows = self._select("*")
        try:
            return sorted(msgspec.convert(rows, list[Correction]))
        except msgspec.ValidationError as error:
            raise self._damaged(str(error)) from None

    def save(self, direction: Direction, text: str, translation: str) -> Correction:
        """It replaces an earlier one of the same text."""
        if not direction.target:
            raise ApiError("The model does not name its languages: serve it with --target_lang.")
        text, translation = (unicodedata.normalize("NFC", x.strip()) for x in (text, translation))
        _check(text, translation)
        now = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
        row = *_tags(direction), text, translation, now
        with self._changing() as database:
            added = database.execute("REPLACE INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)", row)
            if database.execute("SELECT count(*) FROM corrections").fetchone()[0] > MAX_CORRECTIONS:
                raise ApiError(
                    f"There are {MAX_CORRECTIONS:,} corrections: export them, give that file as "
                    "--memory, and start a new --correction_dir.",
                    507,
                )
        return Correction._make([added.lastrowid, *row])

    def delete(self, correction_id: str) -> None:
        if not self._select("id", "WHERE id = ?", correction_id):
            raise ApiError("Correction not found: it may have been replaced or deleted.", 404)
        with self._changing() as database:
            database.execute("DELETE FROM corrections WHERE id = ?", [correction_id])

    def _select(self, columns: str, clauses: str = "", *values: str) -> list[tuple]:
        try:
            if not self.path.exists():  # Only a first correction makes it.
                return []
            with self._transaction("DEFERRED") as database:
                query = f"SELECT {columns} FROM corrections {clauses}"
                return [] if self._is_new(database) else database.execute(query, values).fetchall()
        except (OSError, sqlite3.Error) as error:
            raise ApiError(f"{self.path} cannot be read ({error}): check the file.", 500) from None

    @contextlib.contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._transaction("IMMEDIATE") as database:
                if self._is_new(database):
                    database.execute(_TABLE)
                    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    raise self._damaged("it fails SQLite's check")
                yield database
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BusyError(self.path) from None
            cause = getattr(error, "strerror", error)
            raise NotStoredError(self.path, cause, "correction_dir") from None

    @contextlib.contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self.path, WAIT_SECONDS)) as database:
                database.execute("PRAGMA synchronous = EXTRA")  # The folder is synced too.
                database.execute(f"BEGIN {kind}")
                yield database
                database.commit()
        except sqlite3.Error as error:
            # Python's own error for a text that is not UTF-8 has no code.
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE:
                raise self._damaged(str(error).partition(" with text")[0]) from None
            raise

    def _is_new(self, database: sqlite3.Connection) -> bool:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ApiError(
                f"{self.path} has format version {version} and this release reads up to "
                f"{FORMAT_VERSION}: upgrade t2t-keras.",
                500,
            )
        if not version and database.execute("SELECT * FROM sqlite_master").fetchone():
            raise self._damaged("it has no format version")
        return not version

    def _damaged(self, cause: str) -> ApiError:
        return ApiError(
            f"{self.path} is damaged ({cause}): restore it from a copy, or move it away.", 500
        )


def _tags(direction: Direction) -> tuple[str, str]:
    """A model that takes any language has "und" as its source."""
    return Language.of(direction.source).tag or "und", Language.of(direction.target).tag or "und"


def _check(text: str, translation: str) -> None:
    for name, each in (("text", text), ("translation", translation)):
        if not 0 < len(each) <= MAX_CHARACTERS:
            raise ApiError(f"Give a {name} of 1 to {MAX_CHARACTERS:,} characters.")
        if found := UNWRITABLE.search(each):
            raise ApiError(
                f"The {name} has the control character U+{ord(found[0]):04X}: remove it."
            )
    needed, given = _codes(text), _codes(translation)
    if lost := needed - given:
        raise ApiError(f"The translation lacks {', '.join(lost)}, which the text has: put it in.")
    if added := given - needed:
        raise ApiError(f"The translation adds {', '.join(added)} to the text: take it out.")


def _codes(text: str) -> Counter[str]:
    """Tags count by their names, as an attribute may be translated."""
    return formats(text) + Counter(f"{tag}>" for tag in _TAG.findall(text))
