"""Bytes to text: finding a file's encoding, and refusing to guess where a guess would garble."""

import codecs
import contextlib
import io
import logging
import re
from collections.abc import Iterator

from t2t_keras.corpus.unpacking import DataFile
from t2t_keras.errors import UserError

CHUNK_BYTES = 2**18
_BYTE_ORDER_MARKS = {  # UTF-32's comes first, because it starts with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WESTERN_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
# Unassigned bytes, whole words of accents (Cyrillic, Greek, CJK), or signs inside words (Polish).
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xa1-\xff]{4}|[a-z][\xb3\xb9\xbf][a-z]")

log = logging.getLogger(__name__)


def read_text(file: DataFile, encoding: str = "", declared: str = "") -> Iterator[str]:
    """The text in pieces, as it arrives.

    A byte order mark beats `encoding`, as it cannot err. What the file `declared` counts only if
    it is not UTF-8, since editors convert a file and leave its declaration.
    """
    check_encoding(encoding)
    with file.open() as stream:
        encoding = _encoding_of_head(file, stream.peek(1024)[:1024], encoding)
        read = stream.read1 if file.is_pipe else stream.read
        line = 1
        chunk = read(CHUNK_BYTES)
        while chunk and not encoding and chunk.isascii():  # The same in both of our guesses.
            yield chunk.decode("ascii")
            line += chunk.count(b"\n")
            chunk = read(CHUNK_BYTES)
        guessed = not encoding and not declared
        if not encoding:
            chunk += _more_evidence(file, stream, chunk)
            encoding = _guess(file, chunk, declared)
        decoder = codecs.getincrementaldecoder(encoding)()
        while True:
            if guessed and encoding == "cp1252":
                _refuse_mixture(file, chunk, line)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                raise _undecodable(file, encoding, error, line) from None
            if not chunk:
                return
            yield text
            line += text.count("\n")
            chunk = read(CHUNK_BYTES)


def declared_encoding(file: DataFile, pattern: bytes) -> str:
    """The legacy encoding that the start of the file names in the one group of `pattern`."""
    with file.open() as stream:
        found = re.search(pattern, stream.read(2**16))
    try:
        name = codecs.lookup(found[1].decode()).name if found else ""
        "a".encode(name)
    except (LookupError, UnicodeError):
        return ""
    # As in browsers: what calls itself Latin-1 often has Windows' quotes and dashes.
    return "" if name.startswith(("utf", "ascii")) else {"iso8859-1": "cp1252"}.get(name, name)


@contextlib.contextmanager
def no_notices() -> Iterator[None]:
    """Do not announce a guessed encoding: for a second look at a file."""

    def refuse(record: logging.LogRecord) -> bool:
        return False

    log.addFilter(refuse)
    try:
        yield
    finally:
        log.removeFilter(refuse)


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise UserError(
            f"--encoding={encoding} is unknown: give a name such as utf-8, cp1251 or shift_jis."
        ) from None


def _encoding_of_head(file: DataFile, head: bytes, given: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if given or b"\0" not in head:
        return given
    # UTF-16 without a mark: spaces and line ends put a zero in every other place only.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(head) // 32):
        return "utf-16-le" if odd > even else "utf-16-be"
    if even + odd > 2:
        raise UserError(
            f"{file} is not text that can be read: unpack or export it, or give --encoding."
        )
    return ""


def _more_evidence(file: DataFile, stream: io.BufferedReader, chunk: bytes) -> bytes:
    if not file.is_pipe:
        return stream.read(4 * CHUNK_BYTES) + stream.readline(CHUNK_BYTES)
    return b"" if chunk.endswith(b"\n") else stream.readline(CHUNK_BYTES)  # Never wait for more.


def _guess(file: DataFile, sample: bytes, declared: str) -> str:
    """Windows-1252 if the sample reads like it. Anything else is UTF-8, whole or broken."""
    text = sample.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    whole = len(text) - len(text.encode("ascii", errors="ignore")) - broken
    if declared:
        return declared if broken > 1 or broken > whole else "utf-8"
    # A few pairs of Windows-1252 characters are valid UTF-8 by chance.
    if broken <= 5 * whole or _WESTERN_UTF8.search(sample):
        return "utf-8"
    stray_bytes_only = not re.search(rb"[\x80-\xfd]", sample)
    if stray_bytes_only or 50 * len(_NOT_WESTERN.findall(sample)) > broken:
        return "utf-8"
    log.warning(f"{file} is not UTF-8 and is read as Windows-1252: give --encoding if it is not.")
    return "cp1252"


def _refuse_mixture(file: DataFile, chunk: bytes, line: int) -> None:
    if found := _WESTERN_UTF8.search(chunk):
        line += chunk.count(b"\n", 0, found.start())
        raise UserError(
            f"{file}, line {line} is UTF-8 but earlier lines are not: "
            "save it in one encoding, or give --encoding."
        )


def _undecodable(file: DataFile, encoding: str, error: UnicodeError, line: int) -> UserError:
    if isinstance(error, UnicodeDecodeError):
        codec = error.encoding if error.encoding.startswith("utf") else encoding
        line += error.object[: error.start].decode(codec, errors="replace").count("\n")
    return UserError(
        f"{file}, line {line} is not valid {encoding.removesuffix('-sig').upper()}: "
        "mend that line, or name the file's encoding with --encoding."
    )
