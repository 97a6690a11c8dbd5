"""Apple's .strings, read as Core Foundation reads them."""

import re
from collections.abc import Iterator

from t2t_keras.formats import key_values
from t2t_keras.formats.document import Document, Lines, Source, Unit, own
from t2t_keras.formats.format_strings import APPLE
from t2t_keras.formats.key_values import KeyValue
from t2t_keras.text.segments import Code, Role, Segment, Translated, joined, written

NO_COMMENT = "No comment provided by engineer."  # What Apple's tools write in place of one.
_COMMENT = re.compile(r"/\*(?s:.*?)\*/|//[^\r\n]*")
_GAP = rf"(?:\s|{_COMMENT.pattern})*+"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|[a-zA-Z0-9_$/:.-]++"""
_BETWEEN = re.compile(_GAP)
_ENTRY = re.compile(
    rf"(?P<key>{_STRING})(?:{_GAP}={_GAP}(?P<value>{_STRING}))?{_GAP};"
    r"(?:[ \t]*+(?P<remark>//[^\r\n]*|(?>/\*[^\r\n]*?\*/)(?![ \t]*\S)))?",
    re.DOTALL,
)
_EMPTY_LINE = re.compile(r"(?>\r\n|\n|\r)[ \t]*[\r\n]")
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|U([0-9a-fA-F]{0,4})|(.))", re.DOTALL)
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_ESCAPES = {"\\": "\\\\"} | {sign: f"\\{letter}" for letter, sign in _LETTERS.items()}
# An octal escape is a byte in NeXTSTEP's encoding, which Python lacks.
_NEXTSTEP = "".join(map(chr, range(128))) + (
    "\xa0ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖÙÚÛÜÝÞµ×÷©¡¢£⁄¥ƒ§¤’“«‹›ﬁﬂ®–†‡·¦¶•‚„”»…‰¬¿"
    "¹ˋ´ˆ˜¯˘˙¨²˚¸³˝˛ˇ—±¼½¾àáâãäåçèéêëìÆíªîïðñŁØŒºòóôõöæùúûıüýłøœßþÿ\ufffd\ufffd"
)
# A build setting, or a link or an attribute in Swift's Markdown: ^[2 files](inflect: true).
_MARKUP = re.compile(r"(\$\(\w+\))|(\^?\[)([^][]+)(\]\([^()]*\))")


def read(source: Source) -> Document:
    text = source.text()

    def spelled(each: KeyValue, translated: Translated) -> str:
        old = text[slice(*each.value_span)]
        new = written(APPLE.escaped_like(translated.segment, written(each.unit.source)))
        return _quoted(new, "'" if old.startswith("'") else '"') if old else " = " + _quoted(new)

    return key_values.document(source, text, _entries(text, source), spelled, source.encoded)


def segment_of(value: str) -> Segment:
    """Of a string in any of Apple's formats."""
    segment: Segment = []
    done = 0
    for found in _MARKUP.finditer(value):
        setting, opening, words, closing = found.groups()
        segment.append(value[done : found.start()])
        if setting:
            segment.append(Code(Role.WORD, setting))
        else:
            segment += [Code(Role.OPEN, opening), words, Code(Role.CLOSE, closing)]
        done = found.end()
    return APPLE.marked(own(joined([*segment, value[done:]])))


def _entries(text: str, source: Source) -> Iterator[KeyValue]:
    lines, at = Lines(text), 0
    while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
        place = lines.place(gap.end())
        if text.startswith(("<?xml", "<plist", "bplist"), gap.end()):
            raise source.fault(place, "this is a compiled property list: give the project's file")
        if not (found := _ENTRY.match(text, gap.end())):
            cause = 'this is not "key" = "value"; with its quotes and its semicolon: fix it'
            raise source.fault(place, cause)
        above = _comments_above(text, at, found.start())
        comments = [*(comment[0] for comment in above), found["remark"] or ""]
        notes = (x.strip() for each in comments for x in each[2:].removesuffix("*/").splitlines())
        note = "\n".join(each for each in notes if each not in ("", NO_COMMENT))
        value = segment_of(_unquoted(found["value"] or found["key"]))  # "key"; is its own value.
        unit = Unit(place, value, key=_unquoted(found["key"]), note=note)
        value_span = found.span("value") if found["value"] else (found.end("key"),) * 2
        yield KeyValue(unit, found.span(), value_span, above[0].start() if above else None)
        at = found.end()


def _comments_above(text: str, start: int, end: int) -> list[re.Match[str]]:
    """Those that no empty line parts from the entry at `end`."""
    above = []
    for comment in reversed(list(_COMMENT.finditer(text, start, end))):
        if _EMPTY_LINE.search(text, comment.end(), end):
            break
        above.append(comment)
        end = comment.start()
    return above[::-1]


def _unquoted(string: str) -> str:
    if string[0] not in "\"'":
        return string
    text = _ESCAPE.sub(_unescaped, re.sub(r"\r\n?", "\n", string[1:-1]))
    # Two \U escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    return _NEXTSTEP[int(octal, 8) % 256] if octal else chr(int(hexadecimal or "0", 16))


def _quoted(text: str, quote: str = '"') -> str:
    def escaped(sign: re.Match[str]) -> str:
        return _ESCAPES.get(sign[0], f"\\U{ord(sign[0]):04x}")

    text = re.sub(r"[\\\0-\x1f\ud800-\udfff]", escaped, text)
    return quote + text.replace(quote, f"\\{quote}") + quote
