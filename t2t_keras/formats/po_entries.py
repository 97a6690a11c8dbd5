"""The entries of a gettext catalogue, streamed and read as GNU msgfmt reads them.

Babel and polib load a whole file, take a string that was cut short for a whole one, and refuse
or misread much that msgfmt accepts.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from t2t_keras.base.errors import UserError
from t2t_keras.formats.limits import MAX_LINE_CHARACTERS
from t2t_keras.formats.lines import record_lines
from t2t_keras.formats.unpacking import DataFile

CHARSET = r"Content-Type:.*charset=(?!CHARSET)([\w-]+)"
_TOKEN = re.compile(
    r'\s*+(?:"(?P<string>(?:[^"\\]++|\\.)*+)"|(?P<comment>#.*)'
    r"|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?|domain)|.)"
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))")
_LETTERS = dict(zip("ntrabfv\"\\'?", "\n\t\r\a\b\f\v\"\\'?", strict=True))
_RAW_BYTES = re.compile("[\udc80-\udcff]+")


@dataclass
class Entry:
    strings: dict[str, str] = field(default_factory=dict)  # By keyword, such as msgstr[0].
    is_fuzzy: bool = False
    has_escapes: bool = False
    flags: list[str] = field(default_factory=list)
    lines: dict[str, list[int]] = field(default_factory=dict)  # The first and last of each string.

    @property
    def is_header(self) -> bool:
        return not self.strings.get("msgid") and "msgctxt" not in self.strings


def read_entries(file: DataFile, encoding: str, dropped: Counter[str]) -> Iterator[Entry]:
    """All but the obsolete ones, which are counted."""
    charset = "utf-8"
    for entry in _entries(file, encoding, dropped):
        if entry.is_header and (found := re.search(CHARSET, entry.strings.get("msgstr", ""))):
            charset = found[1]
        for keyword, text in entry.strings.items() if entry.has_escapes else ():
            if _RAW_BYTES.search(text):
                entry.strings[keyword] = _decode_bytes(file, text, charset)
        yield entry


def _entries(file: DataFile, encoding: str, dropped: Counter[str]) -> Iterator[Entry]:
    entry, keyword = Entry(), ""
    for number, kind, token in _tokens(file, encoding):
        if kind == "string" and keyword:
            if keyword != "domain":  # It names the .mo file, and is no part of an entry.
                if "\\" in token:
                    token, entry.has_escapes = _ESCAPE.sub(_unescape, token), True
                entry.strings[keyword] += token
                entry.lines[keyword][1] = number
                _check_length(file, number, entry.strings[keyword])
            continue
        if keyword.startswith("msgstr") and not token.startswith("msgstr"):
            yield entry
            entry, keyword = Entry(), ""
        if kind == "comment":
            if re.match(r"#~\s*msgid\b", token):
                dropped["obsolete"] += 1
                entry, keyword = Entry(), ""  # Its flags are not those of the next entry.
            elif token.startswith(("#,", "#!")):
                entry.flags += re.split(r"[,\s]+", token[2:])
                entry.is_fuzzy = "fuzzy" in entry.flags
        elif kind == "keyword" and _may_follow(entry, keyword := "".join(token.split())):
            if keyword != "domain":
                entry.strings[keyword], entry.lines[keyword] = "", [number, number]
        else:
            raise UserError(
                f"{file}, line {number} is not valid in a .po file: check its quotes, and "
                "that each msgid has one msgstr."
            )
    if entry.strings:
        yield entry


def _may_follow(entry: Entry, keyword: str) -> bool:
    is_opening = keyword in ("msgctxt", "msgid", "domain")
    return keyword not in entry.strings and is_opening != ("msgid" in entry.strings)


def _tokens(file: DataFile, encoding: str) -> Iterator[tuple[int, str | None, str]]:
    """Each token after its line and its kind. To msgfmt, a line's end is a space like any other."""
    lines = enumerate(record_lines(file, encoding, CHARSET.encode()), 1)
    for number, line in lines:
        while line.endswith("\\") and line.lstrip()[0] != "#" and (more := next(lines, None)):
            line = line[:-1] + more[1]
            _check_length(file, number, line)
        for token in _TOKEN.finditer(line.rstrip()):
            yield number, token.lastgroup, token[token.lastgroup or 0]


def _unescape(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, escape[0])
    # A number is one byte of a letter, so it waits for the others as a lone surrogate.
    byte = (int(octal, 8) if octal else int(hexadecimal, 16)) % 256
    return bytes([byte]).decode("ascii", "surrogateescape")


def _decode_bytes(file: DataFile, text: str, charset: str) -> str:
    try:
        return text.encode(charset, "surrogateescape").decode(charset)
    except (LookupError, UnicodeError):
        raise UserError(
            f"{file}: the escapes in {text[:40]!r} are not valid {charset}: write the letters "
            "themselves."
        ) from None


def _check_length(file: DataFile, number: int, text: str) -> None:
    if len(text) > MAX_LINE_CHARACTERS:
        raise UserError(
            f"{file}, line {number}: a text has over {MAX_LINE_CHARACTERS:,} characters: split it."
        )
