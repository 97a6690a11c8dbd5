"""Bytes to text. chardet names the encoding, and decoding is strict."""

import codecs
import contextlib
import io
import logging
import re
from collections.abc import Iterator

from t2t_keras.base.errors import UserError
from t2t_keras.formats.unpacking import DataFile

CHUNK_BYTES = 2**18
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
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
    check_encoding(encoding)
    with file.open() as stream:
        read = stream.read1 if file.is_pipe else stream.read
        line = 1
        chunk = read(CHUNK_BYTES)
        encoding = _unicode_encoding(file, chunk[:4096], encoding)
        declared = _declared_encoding(chunk, declaration)
        while chunk and not encoding and chunk.isascii():  # ASCII says nothing of the encoding.
            yield chunk.decode("ascii")
            line += chunk.count(b"\n")
            chunk = read(CHUNK_BYTES)
        is_guess = False
        if not encoding:
            chunk += _more_evidence(file, stream, chunk)
            encoding = "utf-8" if _is_mostly_utf8(chunk) else declared or _guess(chunk)
            is_guess = encoding not in ("utf-8", declared)
        _announce(file, encoding, is_guess)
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
            if is_guess and (found := _utf8_within(chunk, encoding)):
                line += chunk.count(b"\n", 0, found.start())
                raise UserError(
                    f"{file}, line {line} is UTF-8 but earlier lines are not: "
                    "save it in one encoding, or give --encoding."
                )


def guessed_encoding(file: DataFile) -> str:
    """What `read_text` would guess for a file that names no encoding. Empty if it need not."""
    with file.open() as stream:
        chunk = stream.read(CHUNK_BYTES)
        if chunk.startswith(_BYTE_ORDER_MARKS) or b"\0" in chunk[:4096]:
            return ""
        while chunk and chunk.isascii():
            chunk = stream.read(CHUNK_BYTES)
        chunk += _more_evidence(file, stream, chunk)
    return "" if _is_mostly_utf8(chunk) else _guess(chunk)


@contextlib.contextmanager
def no_notices() -> Iterator[None]:
    """Do not announce an encoding: for a second look at a file."""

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


def _unicode_encoding(file: DataFile, head: bytes, given: str) -> str:
    """A byte order mark beats the given encoding, as it cannot err. Zeros mean UTF-16 or UTF-32."""
    is_marked, zeros = head.startswith(_BYTE_ORDER_MARKS), head[:1024].count(0)
    if not is_marked and (given or not zeros):
        return given
    import chardet  # Late, because plain UTF-8 never needs it.

    found = chardet.detect(head[:4] if is_marked else head, compat_names=False)["encoding"] or ""
    if found.startswith(("utf-8-sig", "utf-16", "utf-32")):
        return found
    if zeros > min(2, len(head) // 4):  # One or two are strays.
        raise UserError(
            f"{file} is not text that can be read: unpack or export it, or give --encoding."
        )
    return ""


def _declared_encoding(head: bytes, declaration: bytes) -> str:
    found = re.search(declaration, head) if declaration else None
    try:
        name = codecs.lookup(found[1].decode()).name if found else ""
        "a".encode(name or "ascii")
    except (LookupError, UnicodeError):
        return ""
    # As in browsers: what calls itself Latin-1 often has Windows' quotes and dashes.
    return "" if name.startswith(("utf", "ascii")) else {"iso8859-1": "cp1252"}.get(name, name)


def _more_evidence(file: DataFile, stream: io.BufferedReader, chunk: bytes) -> bytes:
    if not file.is_pipe:
        return stream.read(4 * CHUNK_BYTES) + stream.readline(CHUNK_BYTES)
    return b"" if chunk.endswith(b"\n") else stream.readline(CHUNK_BYTES)  # Never wait for more.


def _is_mostly_utf8(sample: bytes) -> bool:
    """Also if it is damaged, for which chardet would name an encoding that garbles all of it."""
    text = sample.decode("utf-8", errors="replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    return 2 * broken <= beyond_ascii or not re.search(rb"[\x80-\xfd]", sample)


def _guess(sample: bytes) -> str:
    import chardet

    # chardet weighs only the start of what it gets, so it gets the lines that differ.
    evidence = b"\n".join(line for line in sample.splitlines() if not line.isascii())
    guesses = chardet.detect_all(
        evidence, ignore_threshold=True, prefer_superset=True, compat_names=False
    )
    # A few accents fit many encodings about equally, and Windows-1252 is by far the commonest.
    least = 0.8 * guesses[0]["confidence"] - 0.02
    close = [guess["encoding"] for guess in guesses if guess["confidence"] >= least]
    encoding = "cp1252" if "cp1252" in close else close[0]
    # A mix of two encodings is then refused as UTF-8, at its first line that is not.
    return encoding if encoding and not _utf8_within(sample, encoding) else "utf-8"


def _utf8_within(chunk: bytes, encoding: str) -> re.Match[bytes] | None:
    is_latin = b"\xc4".decode(encoding, errors="ignore") == "Ä"
    return is_latin and _WESTERN_UTF8.search(chunk) or _UTF8_WORD.search(chunk)


def _announce(file: DataFile, encoding: str, is_guess: bool) -> None:
    name = re.sub(r"^CP(?=125)", "Windows-", codecs.lookup(encoding).name.upper())
    if is_guess:
        log.warning(f"{file} is not UTF-8 and is read as {name}: give --encoding if it is not.")
    elif not name.startswith("UTF-8"):
        log.info(f"{file} is read as {name}.")


def _undecodable(file: DataFile, encoding: str, error: UnicodeError, line: int) -> UserError:
    if isinstance(error, UnicodeDecodeError):
        codec = error.encoding if error.encoding.startswith("utf") else encoding
        line += error.object[: error.start].decode(codec, errors="replace").count("\n")
    return UserError(
        f"{file}, line {line} is not valid {encoding.removesuffix('-sig').upper()}: "
        "mend that line, or name the file's encoding with --encoding."
    )
