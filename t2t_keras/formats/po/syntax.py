"""The syntax of a catalogue, streamed and read as GNU msgfmt reads it.

Babel and polib load a whole file, take a string that was cut short for a whole one, and refuse
or misread much that msgfmt accepts.
"""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from t2t_keras.base.errors import UserError
from t2t_keras.formats.document import State
from t2t_keras.formats.limits import MAX_LINE_CHARACTERS
from t2t_keras.formats.unpacking import DataFile

WIDTH = 79
CHARSET = r"Content-Type:.*charset=(?!CHARSET)([\w-]+)"
_TOKEN = re.compile(
    r'\s*+(?:"(?P<string>(?:[^"\\]++|\\.)*+)"|(?P<comment>#.*)'
    r"|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?|domain)|.)"
)
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(.))")
_LETTERS = dict(zip("ntrabfv\"\\'?", "\n\t\r\a\b\f\v\"\\'?", strict=True))
_RAW_BYTES = re.compile("[\udc80-\udcff]+")
_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | {
    ord(character): f"\\{letter}" for letter, character in _LETTERS.items() if letter not in "'?"
}
_COMMENTS = re.compile(r"(?m)(?:^[ \t]*#.*\n?)+")


@dataclass
class Message:
    strings: dict[str, str] = field(default_factory=dict)  # By keyword, such as msgstr[0].
    has_escapes: bool = False
    flags: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # The programmer's, after "#.".
    previous: list[str] = field(default_factory=list)  # The lines after "#|".
    first_comment: int = 0  # Its line.
    lines: dict[str, list[int]] = field(default_factory=dict)  # The first and last of each string.

    @property
    def first_line(self) -> int:
        return min(first for first, _ in self.lines.values())

    @property
    def last_line(self) -> int:
        return max(last for _, last in self.lines.values())

    @property
    def name(self) -> str:
        """As a compiled catalogue has it."""
        context = self.strings["msgctxt"] + "\x04" if "msgctxt" in self.strings else ""
        return context + self.strings.get("msgid", "")

    @property
    def is_header(self) -> bool:
        return not self.strings.get("msgid") and "msgctxt" not in self.strings

    @property
    def is_fuzzy(self) -> bool:
        return "fuzzy" in self.flags

    @property
    def targets(self) -> dict[str, str]:
        return {key: text for key, text in self.strings.items() if key.startswith("msgstr")}

    @property
    def state(self) -> State:
        if not any(self.targets.values()):
            return State.EMPTY
        return State.DRAFT if self.is_fuzzy else State.TRANSLATED


def parse(file: DataFile, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Message]:
    """All but the obsolete ones, which are counted."""
    charset = "utf-8"
    for message in _messages(file, lines, dropped):
        if message.is_header and (found := re.search(CHARSET, message.strings.get("msgstr", ""))):
            charset = found[1]
        for keyword, text in message.strings.items() if message.has_escapes else ():
            if _RAW_BYTES.search(text):
                message.strings[keyword] = _decode_bytes(file, text, charset)
        yield message


def previous_strings(file: DataFile, message: Message) -> dict[str, str]:
    """What msgmerge noted of the message from which it took a draft."""
    return next((each.strings for each in _commented_out(file, message.previous)), {})


def obsolete_messages(file: DataFile, text: str) -> Iterator[tuple[Message, int, int]]:
    """Each with where it starts and ends in the text, its comments included."""
    for block in _COMMENTS.finditer(text) if "#~" in text else ():
        if "#~" not in block[0]:
            continue
        lines = split_keeping_ends(block[0])
        starts = list(itertools.accumulate(map(len, lines), initial=block.start()))
        bare = (re.sub(r"^\s*#~", "", line.replace("#~|", "#|", 1)) for line in lines)
        for message in _commented_out(file, bare):
            if "msgid" in message.strings:
                first = message.first_comment or message.first_line
                yield message, starts[first - 1], starts[message.last_line]


def split_keeping_ends(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def comment_in(line: str) -> str:
    """It may follow a string."""
    return next((token["comment"] for token in _TOKEN.finditer(line) if token["comment"]), "")


def _commented_out(file: DataFile, lines: Iterable[str]) -> Iterator[Message]:
    """No program shows these, so one that is damaged is no reason to refuse the file."""
    with contextlib.suppress(UserError):
        yield from parse(file, lines, Counter())


def _messages(file: DataFile, lines: Iterable[str], dropped: Counter[str]) -> Iterator[Message]:
    message, keyword = Message(), ""
    for number, kind, token in _tokens(file, lines):
        if kind == "string" and keyword:
            if keyword != "domain":  # It names the .mo file, and is no part of a message.
                if "\\" in token:
                    token, message.has_escapes = _ESCAPE.sub(_unescape, token), True
                message.strings[keyword] += token
                message.lines[keyword][1] = number
                _check_length(file, number, message.strings[keyword])
            continue
        if keyword.startswith("msgstr") and not token.startswith("msgstr"):
            yield message
            message, keyword = Message(), ""
        if kind == "comment" and token.startswith("#~"):
            if re.match(r"#~\s*msgid\b", token):
                dropped["obsolete"] += 1
            message, keyword = Message(), ""  # Its flags are not those of the next message.
        elif kind == "comment":
            _add_comment(message, number, token)
        elif kind == "keyword" and _may_follow(message, keyword := "".join(token.split())):
            if keyword != "domain":
                message.strings[keyword], message.lines[keyword] = "", [number, number]
        else:
            raise UserError(
                f"{file}, line {number} is not valid in a .po file: check its quotes, and "
                "that each msgid has one msgstr."
            )
    if message.strings:
        yield message


def _add_comment(message: Message, number: int, comment: str) -> None:
    message.first_comment = message.first_comment or number
    if comment.startswith(("#,", "#!")):
        message.flags += re.findall(r"[^,\s]+", comment[2:])
    elif comment.startswith("#."):
        message.notes.append(comment[2:].strip())
    elif comment.startswith("#|"):
        message.previous.append(comment[2:])


def _may_follow(message: Message, keyword: str) -> bool:
    is_opening = keyword in ("msgctxt", "msgid", "domain")
    return keyword not in message.strings and is_opening != ("msgid" in message.strings)


def _tokens(file: DataFile, lines: Iterable[str]) -> Iterator[tuple[int, str | None, str]]:
    """Each token after its line and its kind. To msgfmt, a line's end is a space like any other."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        while line.endswith("\\") and line.lstrip()[0] != "#" and (more := next(numbered, None)):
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


def wrapped(keyword: str, text: str) -> list[str]:
    """A string's lines, as gettext's own tools write them."""
    rows = [row.translate(_ESCAPES) for row in split_keeping_ends(text)]
    if len(rows) <= 1 and len(line := f'{keyword} "{"".join(rows)}"') <= WIDTH:
        return [line]
    lines = [f'{keyword} ""']
    for row in rows:
        filled = ""
        for word in re.findall(r"[^ ]* +|[^ ]+", row):
            if filled and len(filled + word) > WIDTH - 2:
                lines.append(f'"{filled}"')
                filled = ""
            filled += word
        lines.append(f'"{filled}"')
    return lines
