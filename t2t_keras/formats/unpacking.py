"""The bytes of a file, whether it is plain, compressed or in a zip. Nothing is written to disk."""

import contextlib
import functools
import io
import re
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from xopen import xopen

from t2t_keras.base.errors import UserError
from t2t_keras.formats import limits

STDIN = Path("-")
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$)|(^|/)(thumbs\.db|desktop\.ini)$", re.I)
_NOTE = re.compile(
    r"(_?about|read_?me|licen[cs]e|copying|copyright|notes?|notice|citation|change(log|s)|authors)"
    r"([-_.].*)?|.*\.(md|rst|pdf|html?|docx?|rtf|png|jpe?g|ids|scores?|md5|sha\d+|url|ya?ml)"
    # What lies beside a program's catalogues: compiled ones, templates, backups and build files.
    r"|.*(\.(g?mo|qm|pot|bak|orig|py|pyc|js|php|sh|cfg|ini|toml|sed|sin|header|sdlproj)|~)"
    r"|(linguas|potfiles|makefile|makevars|rules-quot|stamp-po|meson|cmakelists|translators"
    r"|credits|contributors)(\.(in|skip|template|am|build|txt))*",
    re.I,
)
_TRANSLATIONS = re.compile(r".*\.(po|tmx|xlf|\w*xliff)", re.I)  # Even license.po is no note.


@dataclass(frozen=True)
class DataFile:
    """A file on disk, a member of a zip, or standard input."""

    path: Path
    member: str = ""
    data: bytes | None = field(default=None, repr=False)  # Read in place of what is stored.

    def __str__(self) -> str:
        if self.path == STDIN:
            return "standard input"
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @functools.cached_property
    def name(self) -> str:
        """Without folders and without the suffix of its compression."""
        name = PurePosixPath(self.member or self.path.name)
        return name.stem if name.suffix.lower() in _COMPRESSED_SUFFIXES else name.name

    @functools.cached_property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @functools.cached_property
    def is_pipe(self) -> bool:
        return self.data is None and (self.path == STDIN or not self.path.is_file())

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The unpacked bytes."""

        with contextlib.ExitStack() as stack:
            stored = self._open_stored(stack)
            unpacked = stack.enter_context(xopen(stored, "rb", threads=0))
            packed = None if self.is_pipe else stored
            is_plain = unpacked is stored
            yield stored if is_plain else io.BufferedReader(_Unpacking(self, unpacked, packed))

    def head(self) -> bytes:
        """The first bytes, in which ASCII reads the same whether it was UTF-8 or UTF-16."""
        with self.open() as stream:
            return stream.read(2**14).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")

    def refuse_bomb(self) -> None:
        """Unpacking alone meets the limit far sooner than reading pairs would."""
        with self.open() as stream:
            if isinstance(stream.raw, _Unpacking):
                stream.read(limits.ALWAYS_UNPACKED_BYTES + 1)

    def _open_stored(self, stack: contextlib.ExitStack) -> io.BufferedReader:
        if self.data is not None:
            return io.BufferedReader(io.BytesIO(self.data))
        if self.path == STDIN:
            return io.BufferedReader(_Unpacking(self, sys.stdin.buffer))
        if self.member:
            return io.BufferedReader(_Unpacking(self, stack.enter_context(self._open_member())))
        try:
            stored = stack.enter_context(io.FileIO(self.path))
        except IsADirectoryError:
            raise UserError(f"{self} is a folder: name a file in it.") from None
        except (FileNotFoundError, NotADirectoryError):
            raise UserError(f"{self} was not found: check the path.") from None
        stored.name = ""  # Names lie, and without one xopen goes by the first bytes.
        return io.BufferedReader(stored)

    def _open_member(self) -> Any:
        archive = _open_zip(self.path)
        entry = archive.getinfo(self.member)
        check_packing(self, entry.file_size, entry.compress_size)
        try:
            return archive.open(entry)
        except (RuntimeError, OSError, zipfile.BadZipFile):
            raise UserError(
                f"{self} is damaged, has a password or uses a rare compression: unzip it first."
            ) from None


class _Unpacking(io.RawIOBase):
    """Passes bytes on as they arrive, and stops at damage or at a bomb."""

    def __init__(self, file: DataFile, stream: Any, packed: io.BufferedReader | None = None):
        self._file, self._stream, self._packed = file, stream, packed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self._file.is_pipe

    def tell(self) -> int:
        return 0 if self._file.is_pipe else self._stream.tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self.read(2**20):  # By reading, so that limits hold.
            pass
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except UserError:
            raise
        except Exception as error:  # Each kind of packing has errors of its own.
            raise UserError(
                f"{self._file} is damaged or cut short ({error}): download or copy it again."
            ) from None
        if self._packed:
            check_packing(self._file, self._stream.tell(), self._packed.tell())
        buffer[: len(data)] = data
        return len(data)


def check_packing(file: DataFile, unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * packed_bytes):
        raise UserError(
            f"{file} unpacks to over {limits.MAX_PACKING_RATIO} times its size, which real text "
            "does not: if you trust it, unpack it first."
        )


def files_at(path: Path) -> list[DataFile]:
    """The file itself, the data files of a zip, or the member that `ARCHIVE.zip/NAME` names."""
    if not path.exists():
        archive = next((parent for parent in path.parents if _is_archive(parent)), None)
        if archive:
            return [_member(archive, path.relative_to(archive).as_posix())]
    if path == STDIN or not _is_archive(path):
        return [DataFile(path)]
    names = _member_names(path)
    if "xl/workbook.xml" in names or "mimetype" in names:  # Spreadsheets are zips too.
        return [DataFile(path)]
    return [DataFile(path, name) for name in data_names(path, names)]


def data_names(place: Path, names: list[str]) -> list[str]:
    """Of the files in a zip or a folder, those that are neither notes nor system files."""
    data = [name for name in names if not is_note_or_system_file(name)]
    # A corpus may well be called notes.tsv, if it is all that there is.
    data = data or [name for name in names if not _SYSTEM_FILE.search(name)]
    if not data:
        raise UserError(f"{place} holds no data file: check that it is the right one.")
    return data


def is_note_or_system_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    is_note = _NOTE.fullmatch(name) and not _TRANSLATIONS.fullmatch(name)
    return bool(is_note or _SYSTEM_FILE.search(path))


def _member(archive: Path, wanted: str) -> DataFile:
    names = _member_names(archive)
    if wanted not in names:
        raise UserError(f"{archive} does not hold {wanted}: name one of {', '.join(names[:8])}.")
    return DataFile(archive, wanted)


def _is_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def _member_names(path: Path) -> list[str]:
    _open_zip.cache_clear()  # The file may have changed since it was last listed.
    names = sorted({entry.filename for entry in _open_zip(path).infolist() if not entry.is_dir()})
    if len(names) > limits.MAX_ARCHIVE_MEMBERS:
        raise UserError(
            f"{path} holds over {limits.MAX_ARCHIVE_MEMBERS:,} files: unzip it and give the folder."
        )
    return names


@functools.lru_cache(maxsize=2)  # Or each member would read the list of all members again.
def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise UserError(f"{path} is damaged or cut short: download or copy it again.") from None
