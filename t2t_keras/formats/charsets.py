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
# UTF-8 that other text does not make by chance: Western accents and quotes, or a long word.
_WESTERN_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")
_UTF8_WORD = re.compile(
    rb"(?<![\x80-\xff])([\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){6,}+(?![\x80-\xff])"
)

log = logging.getLogger(__name__)


def read_text(file: DataFile, encoding: str = "", declaration: bytes = b"") -> Iterator[str]:
    """The text in pieces, as it arrives.

    `declaration` is the pattern in whose one group the file's format names an encoding.
    """
    for text, guess in _decoded(file, encoding, declaration):
        if guess:
            _warn_once(file, guess)
        yield text


def guessed_encoding(file: DataFile) -> str:
    """The legacy encoding that chardet names for a file. Empty if the file is Unicode."""
    return next((guess for text, guess in _decoded(file, "", b"") if not text.isascii()), "")


def _decoded(file: DataFile, encoding: str, declaration: bytes) -> Iterator[tuple[str, str]]:
    """Each piece, and its encoding if that is a guess."""
    check_encoding(encoding)
    with file.open() as stream:
        read = stream.read1 if file.is_pipe else stream.read
        chunk, line, is_guess = read(CHUNK_BYTES), 1, False
        marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if chunk.startswith(mark))
        encoding = next(marked, encoding)
        declared = _declared_encoding(chunk, declaration)
        if not encoding and _has_zeros(chunk):
            encoding = _detected(file, chunk[:4096], line)
        while chunk and not encoding and chunk.isascii():
            yield chunk.decode("ascii"), ""
            line += chunk.count(b"\n")
            chunk = read(CHUNK_BYTES)
        if not encoding:
            if not file.is_pipe:  # A pipe's next line may be long in coming.
                chunk += stream.read(4 * CHUNK_BYTES)
            if chunk and not chunk.endswith(b"\n"):
                chunk += stream.readline(CHUNK_BYTES)
            encoding = "utf-8" if _is_mostly_utf8(chunk) else declared
        if not encoding:
            encoding, is_guess = _detected(file, chunk, line), True
        decoder = codecs.getincrementaldecoder(encoding)()
        while True:
            if is_guess:
                _refuse_utf8_within(file, chunk, encoding, line)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                raise _undecodable(file, encoding, error, line) from None
            if not chunk:
                return
            yield text, encoding if is_guess else ""
            line += text.count("\n")
            chunk = read(CHUNK_BYTES)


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


def _is_mostly_utf8(sample: bytes) -> bool:
    """Also if it is damaged, for which chardet would name an encoding that garbles all of it."""
    text = sample.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    return 2 * broken <= beyond_ascii or not re.search(rb"[\x80-\xfd]", sample)


def _has_zeros(head: bytes) -> bool:
    """They mean UTF-16, UTF-32 or no text at all. One or two are strays."""
    return head[:1024].count(0) > min(2, len(head) // 4)


def _detected(file: DataFile, sample: bytes, line: int) -> str:
    """chardet's choice, unless one that it finds about as likely would give another text."""
    import chardet  # Late, because plain UTF-8 never needs it.

    evidence = sample
    if not _has_zeros(sample):
        # chardet weighs only the start of what it gets, so it gets the lines that differ.
        evidence = b"\n".join(row for row in sample.splitlines() if not row.isascii())
    best, *others = chardet.detect_all(
        evidence, ignore_threshold=True, prefer_superset=True, compat_names=False
    )
    if not (encoding := best["encoding"]):
        raise UserError(
            f"{file} is not text that can be read: unpack or export it, or give --encoding."
        )
    readings = {evidence.decode(encoding, errors="replace")}
    for other in others:
        # Windows-1252 is by far the commonest, so it is a rival from further behind.
        share = 0.8 if other["encoding"] == "cp1252" else 0.9
        if other["encoding"] and other["confidence"] >= share * best["confidence"] - 0.02:
            reading = evidence.decode(other["encoding"], errors="replace")
            if not re.search("[\x80-\x9f]", reading):  # No text has these control characters.
                readings.add(reading)
    if len(readings) == 1:
        return encoding
    line += sample.decode(errors="replace").partition("\ufffd")[0].count("\n")
    raise UserError(
        f"{file}, line {line} is not valid UTF-8, and its encoding is not clear: save it as UTF-8, "
        "or name it with --encoding, such as --encoding=cp1252 for Western text from Windows."
    )


def _refuse_utf8_within(file: DataFile, chunk: bytes, encoding: str, line: int) -> None:
    """A legacy encoding decodes nearly any bytes, so strict decoding does not show such a mix."""
    is_latin = b"\xc4".decode(encoding, errors="ignore") == "Ä"
    if found := is_latin and _WESTERN_UTF8.search(chunk) or _UTF8_WORD.search(chunk):
        line += chunk.count(b"\n", 0, found.start())
        raise UserError(
            f"{file}, line {line} is UTF-8 but other lines are not: "
            "save it in one encoding, or give --encoding."
        )


@functools.lru_cache(maxsize=4096)
def _warn_once(file: DataFile, encoding: str) -> None:
    """Once, because a file may be read several times."""
    name = re.sub(r"^CP(?=125)", "Windows-", codecs.lookup(encoding).name.upper())
    log.warning(f"{file} is not UTF-8 and is read as {name}: give --encoding if it is not.")


def _undecodable(file: DataFile, encoding: str, error: UnicodeError, line: int) -> UserError:
    if isinstance(error, UnicodeDecodeError):
        codec = error.encoding if error.encoding.startswith("utf") else encoding
        line += error.object[: error.start].decode(codec, errors="replace").count("\n")
    return UserError(
        f"{file}, line {line} is not valid {encoding.removesuffix('-sig').upper()}: "
        "mend that line, or name the file's encoding with --encoding."
    )
