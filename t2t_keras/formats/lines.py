"""Files of one sentence a line."""

import html
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.document import Document, Source, Unit, monolingual
from t2t_keras.formats.limits import MAX_LINE_CHARACTERS
from t2t_keras.formats.outline import Entry, Outline
from t2t_keras.formats.unpacking import DataFile, files_at
from t2t_keras.text.segments import Translated, written

_SGM_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(srcset|refset|tstset|mteval)\b", re.I)
_SEGMENT_START = re.compile(r"<seg\b[^>]*?(/?)>", re.I)
_SEGMENT_END = re.compile(r"</seg\s*>", re.I)
_DOCUMENT = re.compile(r'<doc\b[^>]*\bdocid="([^"]*)"', re.I)
_ENTITY = re.compile(r"&#?\w+;")

log = logging.getLogger(__name__)


def read_lines(path: str | Path, encoding: str = "") -> Iterator[str]:
    """Each line, blank ones too, in NFC and without its end. "-" is standard input."""
    for line in lines_of(_only_file(path), encoding):
        yield unicodedata.normalize("NFC", line)


def read_sentences(path: str | Path, encoding: str = "") -> Iterator[str]:
    """As `read_lines`, but a WMT .sgm file gives its segments."""
    for sentence in sentences_of(_only_file(path), encoding):
        yield unicodedata.normalize("NFC", sentence)


def lines_of(file: DataFile, encoding: str) -> Iterator[str]:
    return split_lines(file, read_text(file, encoding))


def record_lines(file: DataFile, encoding: str, declaration: bytes = b"") -> Iterator[str]:
    """The lines of a bilingual file. If it has no LF, CR ends them, as Excel for Mac saves."""
    pieces = read_text(file, encoding, declaration)
    first = next(pieces, "")
    pieces = itertools.chain([first], pieces)
    if "\r" in first[:-1] and "\n" not in first:
        pieces = (piece.replace("\r", "\n") for piece in pieces)
    return split_lines(file, pieces)


def split_lines(file: DataFile, pieces: Iterable[str]) -> Iterator[str]:
    """Only LF and CRLF end a line: a break at CR or U+2028 would shift one side of a corpus."""
    rest, count = "", 0
    for piece in pieces:
        # Files joined with `cat` have a byte order mark at the start of later lines too.
        text = (rest + piece).replace("\r\n", "\n").replace("\n\ufeff", "\n").removeprefix("\ufeff")
        lines = text.split("\n")
        if len(text) > MAX_LINE_CHARACTERS:
            _check_lengths(file, lines, count + 1)
        rest = lines.pop()
        count += len(lines)
        yield from lines
    if not count and "\r" in rest.strip():
        log.warning(f"{file} is read as one line, as it has only CR: save it with LF or CRLF.")
    if rest:
        yield rest.removesuffix("\r")


def sentences_of(file: DataFile, encoding: str) -> Iterator[str]:
    lines = lines_of(file, encoding)
    first = next(lines, None)
    if first is not None:
        lines = itertools.chain([first], lines)
        is_sgm = file.suffix in (".sgm", ".sgml") or _SGM_START.match(first)
        yield from _segments(file, lines) if is_sgm else lines


def document_ids(file: DataFile, encoding: str) -> list[str]:
    """Those of a .sgm file, in order."""
    return [name for line in lines_of(file, encoding) for name in _DOCUMENT.findall(line)]


def _segments(file: DataFile, lines: Iterator[str]) -> Iterator[str]:
    """WMT's SGML has bare & and < in its text, so no XML parser reads it."""
    found = False
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        while start := _SEGMENT_START.search(line):
            found = True
            line = ("</seg>" if start[1] else "") + line[start.end() :]
            while not (end := _SEGMENT_END.search(line)) and len(line) <= MAX_LINE_CHARACTERS:
                if not (more := next(numbered, None)):
                    break
                line += " " + more[1].strip()
            if not end or _SEGMENT_START.search(line, 0, end.start()):
                raise UserError(f"{file}, line {number}: this <seg> never ends: add its </seg>.")
            text, line = line[: end.start()], line[end.end() :]
            yield _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()
    if not found:
        raise UserError(f"{file} has no <seg> elements: if it is plain text, name it .txt.")


def _check_lengths(file: DataFile, lines: list[str], first_number: int) -> None:
    for number, line in enumerate(lines, first_number):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UserError(
                f"{file}, line {number} has over {MAX_LINE_CHARACTERS:,} characters: "
                "save the file with one sentence a line, ended by LF or CRLF."
            )


def _only_file(path: str | Path) -> DataFile:
    first, *others = files_at(Path(path).expanduser())
    if others:
        raise UserError(f"{path} holds {len(others) + 1} files: name one, such as {first}.")
    return first


def read(source: Source) -> Document:
    text = source.text()
    lines = source.limited(re.finditer(r"[^\n]*\n|[^\n]+", text))
    units = [Unit(f"line {number}", [line[0]]) for number, line in enumerate(lines, 1)]

    def write(translations: Sequence[Translated]) -> bytes:
        return source.encoded("".join(written(each.segment) for each in translations))

    def entry(index: int, line: re.Match[str]) -> Entry:
        start = line.end() - len(line[0].lstrip()) if line[0].strip() else line.start()
        return Entry("line", start, start + len(line[0].strip()), [index])

    def outline() -> Outline:
        entries = [entry(index, line) for index, line in enumerate(lines)]
        return Outline(text, Entry("", 0, len(text), children=entries))

    return monolingual(units, write, structure=lambda: len(lines), outline=outline)
