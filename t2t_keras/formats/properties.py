"""Java's .properties, read as java.util.Properties reads them."""

import re
from collections.abc import Iterator

from t2t_keras.formats import key_values, message_format
from t2t_keras.formats.document import Document, Lines, Source, State, Unit
from t2t_keras.formats.format_strings import JAVA
from t2t_keras.formats.key_values import KeyValue
from t2t_keras.text.segments import Translated, written

_END = r"(?>\r\n|\n|\r)"
_GOES_ON = rf"\\{_END}[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_GOES_ON})*+"
_LINE = re.compile(
    rf"{_SPACE}(?:(?P<comment>[#!][^\r\n]*)|(?P<entry>"
    rf"(?P<key>(?:{_GOES_ON}|\\.?|[^\\=: \t\f\r\n])*+)(?P<separator>{_SPACE}[=:]?{_SPACE})"
    rf"(?P<value>(?:{_GOES_ON}|\\.?|[^\\\r\n]++)*+))){_END}?"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.?))")
_LETTERS = dict(zip("tnfr", "\t\n\f\r", strict=True))
_ESCAPES = str.maketrans({"\\": "\\\\"} | {sign: f"\\{x}" for x, sign in _LETTERS.items()})
_NOT_ASCII = re.compile(r"[^ -~]")
_NOT_PRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\ud800-\udfff]")
_NOT_LATIN_1 = re.compile(r"[^\0-\xff]")
# A switch, the name of a class, or the key of another message.
_SETTING = re.compile(r"true|false|\{?[a-z]\w+(?:\.[a-zA-Z][\w$-]+){2,}\}?")


def read(source: Source) -> Document:
    text = source.text(legacy_encoding="iso8859-1")
    with source.file.open() as stream:
        is_unicode = stream.read() == source.encoded(text)
    # Escapes read the same in ISO-8859-1 and UTF-8. Only a message can show which a program takes.
    is_plain = is_unicode and not all((x["entry"] or "").isascii() for x in _LINE.finditer(text))

    def spelled(each: KeyValue, translated: Translated) -> str:
        segment = JAVA.escaped_like(translated.segment, written(each.unit.source))
        value = message_format.spelled(segment, _unescaped(text[slice(*each.value_span)]))
        value = _as_escapes(_NOT_PRINTABLE if is_plain else _NOT_ASCII, value.translate(_ESCAPES))
        line = _LINE.match(text, each.span[0])
        separator = "" if line and line["separator"] else "="
        return separator + re.sub("^[ =:]", r"\\\g<0>", value)

    def encoded(new: str) -> bytes:
        if is_unicode:
            return source.encoded(new)
        return _as_escapes(_NOT_LATIN_1, new).encode("iso8859-1")

    return key_values.document(source, text, _entries(text, source), spelled, encoded)


def _entries(text: str, source: Source) -> Iterator[KeyValue]:
    lines = Lines(text)
    comments: list[re.Match[str]] = []  # Right above.
    for line in _LINE.finditer(text):
        if line["comment"]:
            comments.append(line)
            continue
        if line["entry"]:
            place = lines.place(line.start("entry"))
            try:
                key, value = _unescaped(line["key"]), _unescaped(line["value"])
            except ValueError:
                cause = r"\u needs four hexadecimal digits: fix them, or write \\ for a backslash"
                raise source.fault(place, cause) from None
            note = "\n".join(each["comment"].lstrip("#!").strip() for each in comments).strip()
            state = State.LOCKED if _SETTING.fullmatch(value) else State.EMPTY
            unit = Unit(place, message_format.parse(value), None, state, key, note=note)
            comment_start = comments[0].start("comment") if comments else None
            yield KeyValue(unit, line.span("entry"), line.span("value"), comment_start)
        comments = []


def _unescaped(field: str) -> str:
    def meant(escape: re.Match[str]) -> str:
        if escape[2] == "u":
            raise ValueError(escape[0])
        return chr(int(escape[1], 16)) if escape[1] else _LETTERS.get(escape[2], escape[2])

    text = _ESCAPE.sub(meant, re.sub(_GOES_ON, "", field))
    # Two escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _as_escapes(signs: re.Pattern[str], text: str) -> str:
    def escaped(sign: re.Match[str]) -> str:
        halves = sign[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"\\u{half}" for half in halves)

    return signs.sub(escaped, text)
