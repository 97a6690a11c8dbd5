"""Bytes to text. chardet names an encoding that nothing else names, and decoding is strict."""

import codecs
import functools
import logging
import re
from collections.abc import Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats.unpacking import DataFile

CHUNK_BYTES = 2**18
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it starts with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
LEAST_CONFIDENCE = 0.05  # A few accents fit many encodings, and get less.

log = logging.getLogger(__name__)


def read_text(
    file: DataFile, encoding: str = "", declaration: bytes = b"", legacy_encoding: str = ""
) -> Iterator[str]:
    """The text in pieces, as it arrives.

    `declaration` is the pattern in whose one group the file's format names an encoding.
    `legacy_encoding` is what the format prescribes for a file that is not in Unicode.
    """
    check_encoding(encoding)
    with file.open() as stream:
        read = stream.read1 if file.is_pipe else stream.read
        chunk, line = read(CHUNK_BYTES), 1
        marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if chunk.startswith(mark))
        encoding, declared = next(marked, encoding), _declared_encoding(chunk, declaration)
        while chunk and not encoding and chunk.isascii() and chunk[:1024].count(0) < 3:
            yield chunk.decode("ascii")
            line += chunk.count(b"\n")
            chunk = read(CHUNK_BYTES)
        is_guess = False
        if not encoding:
            chunk += b"" if chunk.endswith(b"\n") else stream.readline(CHUNK_BYTES)
            declared = declared or ("" if b"\0" in chunk else legacy_encoding)
            encoding = (
                "utf-8"
                if _has_utf8_line(chunk) or not chunk
                else declared or _detected(file, chunk)
            )
            is_guess = not encoding.startswith("utf") and not declared
        decoder = codecs.getincrementaldecoder(encoding)()
        while True:
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                raise _undecodable(file, encoding, error, line) from None
            if not chunk:
                return
            yield text
            line += text.count("\n")
            chunk = read(CHUNK_BYTES)
            if is_guess and _has_utf8_line(chunk):
                raise UserError(
                    f"{file} has UTF-8 after line {line}, and another encoding before: save it in "
                    "one encoding, or give --encoding."
                )


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise UserError(
            f"--encoding={encoding} is unknown: give a name such as utf-8, cp1251 or shift_jis."
        ) from None


def _declared_encoding(head: bytes, declaration: bytes) -> str:
    found = re.search(declaration, head) if declaration else None
    try:
        name = codecs.lookup(found[1].decode()).name if found else ""
        "a".encode(name or "ascii")
    except (LookupError, UnicodeError):
        return ""
    # As in browsers: what calls itself Latin-1 often has Windows' quotes and dashes.
    return "" if name.startswith(("utf", "ascii")) else {"iso8859-1": "cp1252"}.get(name, name)


def _has_utf8_line(sample: bytes) -> bool:
    """Then a broken byte is an error. chardet would name an encoding that garbles all the rest."""
    rows = (row.decode(errors="replace") for row in sample.splitlines() if not row.isascii())
    return any("\ufffd" not in row for row in rows)


def _detected(file: DataFile, sample: bytes) -> str:
    """UTF-8 if chardet is not sure, so that the strict decoding names the line."""
    import chardet  # Late, because plain UTF-8 never needs it.

    # It weighs only the start of what it gets, so it gets the lines that differ.
    evidence = b"".join(b"\n" + row for row in sample.splitlines() if not row.isascii())
    found = chardet.detect(
        sample if b"\0" in sample else evidence,
        prefer_superset=True,
        compat_names=False,
        exclude_encodings=["iso8859-15"],  # It ties with Windows-1252, which is far commoner.
    )
    if not found["encoding"]:
        raise UserError(
            f"{file} is not text that can be read: unpack or export it, or give --encoding."
        )
    encoding = found["encoding"] if found["confidence"] >= LEAST_CONFIDENCE else None
    if encoding and not encoding.startswith(("utf", "ascii")):
        _warn_once(file, encoding)
    return encoding or "utf-8"


@functools.lru_cache(maxsize=4096)
def _warn_once(file: DataFile, encoding: str) -> None:
    """Once, because a file may be read several times."""
    name = re.sub(r"^CP(?=125)", "Windows-", codecs.lookup(encoding).name.upper())
    log.warning(f"{file} is not UTF-8 and is read as {name}: if that is wrong, give --encoding.")


def _undecodable(file: DataFile, encoding: str, error: UnicodeError, line: int) -> UserError:
    if isinstance(error, UnicodeDecodeError):
        codec = error.encoding if error.encoding.startswith("utf") else encoding
        line += error.object[: error.start].decode(codec, errors="replace").count("\n")
    return UserError(
        f"{file}, line {line} is not valid {encoding.removesuffix('-sig').upper()}: "
        "fix that line, or name its encoding with --encoding, such as cp1252 for Western text."
    )
