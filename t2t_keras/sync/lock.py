"""The lock file, which says who wrote each translation and of which source.

Each line stands by itself, and blank lines keep git from taking neighbours for one change. A unit
may have several lines after a merge: the one with the digest of its text counts.
"""

import enum
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import PARTIAL, atomic

VERSION = 1
NO_SOURCE = "-"
_HEADER = "# t2t-keras lock, version {}. `t2t-keras sync` writes it: commit it with the files."
_WRITING = "# writing\t"
_DIGEST = re.compile(r"[0-9a-f]{12}")


class Author(enum.StrEnum):
    PERSON = "person"
    EDITOR = "editor"  # A person who corrected a draft and left the machine's mark on it.
    MACHINE = "machine"
    REUSED = "reused"  # The machine, with an exact match of a person's translation.
    REDO = "redo"  # The machine, which is to translate it again.


class Record(NamedTuple):
    name: str  # Of a message. A block of prose has a number that gives its order.
    author: Author
    source: str  # The digest of the source that the text translates.
    text: str  # The digest of the text.
    # Of a block of prose:
    kind: str = ""
    sketch: str = ""  # Of its source's words, by which it is found again after an edit.
    lines: str = ""  # Of the source's layout, up to the one that it starts in. See `layout.py`.

    @property
    def is_persons(self) -> bool:
        return self.author in (Author.PERSON, Author.EDITOR)


class Section(NamedTuple):
    """A translated file. One file may hold several languages."""

    path: str
    language: str


def digest(text: str | bytes) -> str:
    data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=6).hexdigest()


def bytes_at(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def staged(path: Path) -> Path:
    """Where `atomic` keeps a file until it takes its place."""
    return path.with_name(f".{path.name}{PARTIAL}")


class Lock:
    def __init__(self, path: Path) -> None:
        self.path, self._stored = path, bytes_at(path)
        self.sections: dict[Section, list[Record]] = {}
        self.interrupted: list[Section] = []  # The file that a run was writing as it was killed.
        self._texts: dict[Section, tuple[list[Record], str]] = {}
        self._read()

    def save(self) -> None:
        if self._stored is not None or any(self.sections.values()):
            self._store("")

    def save_with(
        self, section: Section, records: list[Record], before: bytes | None, data: bytes
    ) -> None:
        """Replace a translated file, so that the lock agrees with it at every moment.

        The file is staged first. Then the lock gets both the old and the new records, and only
        then does the file take its place. After a kill, the staged file shows which ones hold.
        """
        target = Path(section.path).resolve()
        intent = f"{_WRITING}{section.path}\t{section.language}\t{digest(before or b'')}\n\n"
        try:
            with atomic(target) as partial:
                partial.write_bytes(data)
                self._store(intent + _text(section, records))
                if bytes_at(target) != before:
                    raise UserError(f"{section.path} was changed during this run: run sync again.")
        finally:
            if bytes_at(target) == data:
                self.sections[section] = records
            self.save()

    def _store(self, intent: str) -> None:
        texts = [self.text_of(section) for section in sorted(self.sections)]
        data = "".join([_HEADER.format(VERSION), "\n\n", *texts, intent]).encode()[:-1]
        if data == (self._stored or b"").replace(b"\r\n", b"\n"):
            return
        if bytes_at(self.path) != self._stored:
            raise UserError(f"{self.path} was changed during this run: run sync again.")
        try:
            with atomic(self.path.resolve()) as partial:
                partial.write_bytes(data)
        finally:  # Ctrl-C may come after the file has taken its place.
            self._stored = bytes_at(self.path)

    def text_of(self, section: Section) -> str:
        records = self.sections.get(section, [])
        if section not in self._texts or self._texts[section][0] is not records:
            self._texts[section] = records, _text(section, records)
        return self._texts[section][1]

    def _read(self) -> None:
        sections: dict[Section, list[Record]] = defaultdict(list)
        intended: dict[Section, list[Record]] = defaultdict(list)
        into, was_written = sections, False
        for number, line in self._lines():
            fields = line.split("\t")
            if line.startswith(_WRITING) and len(fields) == 4:
                into, was_written = intended, _was_written(Path(fields[1]), fields[3])
                intended[Section(*fields[1:3])] = []
            elif line:
                record = self._record(number, fields[2:])
                into[Section(*fields[:2])].append(record)
        self.interrupted = list(intended)
        self.sections = dict(sections | intended if was_written else sections)

    def _lines(self) -> Iterator[tuple[int, str]]:
        text = (self._stored or b"").decode("utf-8-sig", errors="replace")
        if conflict := re.search(r"^(<{7}|={7}|>{7})", text, re.MULTILINE):
            raise self._fault(
                text.count("\n", 0, conflict.start()) + 1,
                "this is a merge conflict: keep the lines of both sides, and delete the markers",
            )
        header, *lines = text.replace("\r\n", "\n").split("\n")
        found = re.match(r"# t2t-keras lock, version (\d+)\.", header)
        if self._stored is not None and not found:
            raise self._fault(1, "this is not a lock file: restore it, or give another --lock_file")
        if found and int(found[1]) > VERSION:
            raise self._fault(1, "a later release wrote this lock file: upgrade t2t-keras")
        return enumerate(lines, 2)

    def _record(self, number: int, fields: list[str]) -> Record:
        try:
            name, author, source, text, *of_block = fields
            if _DIGEST.fullmatch(text) and (source == NO_SOURCE or _DIGEST.fullmatch(source)):
                return Record(name, Author(author), source, text, *of_block)
        except (ValueError, TypeError):
            pass
        raise self._fault(number, "this line is damaged: restore it from version control")

    def _fault(self, number: int, cause_and_fix: str) -> UserError:
        return UserError(f"{self.path}, line {number}: {cause_and_fix}.")


def _was_written(target: Path, earlier_digest: str) -> bool:
    is_unchanged = target.exists() and digest(target.read_bytes()) == earlier_digest
    return not is_unchanged and not staged(target.resolve()).exists()


def _text(section: Section, records: Iterable[Record]) -> str:
    lines = ("\t".join([*section, *record]).rstrip("\t") for record in sorted(records))
    return "".join(f"{line}\n\n" for line in lines)
