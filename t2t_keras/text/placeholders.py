"""What in a text must not change: placeholders, addresses, paths, code and emoji."""

import html
import re
from collections import Counter
from collections.abc import Iterable

import regex

from t2t_keras.text.masks import MASK
from t2t_keras.text.segments import Code, Role, Segment

_PRINTF = (
    r"%(?:\([^()\n]{1,80}\)|\d+\$)?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[Lzjt])?"
    r"[diouxXeEfFgGcrsaAp@]"
)
# Those that a program fills in.
_FORMATS = "|".join(
    [
        "%%",
        r"%[A-Z_]{2,40}%",
        rf"(?<!\d){_PRINTF}|{_PRINTF}(?![a-z])",  # But not the German "5%ige".
        r"(?<!\d)%L?\d{1,2}(?![\da-fA-F])|(?<![\w%])%[a-zA-Z]\b",  # Qt's, and those of dates.
        r"\{\{\{?[^{}\n]{0,200}\}?\}\}|\{%[^{}\n]{0,200}%\}",
        r"[$%#]?\{(?:[^{}\s,]{0,80}(?:,[^{}\n]{0,80}|:[^{}\n]{0,20}(?:\{\w*\}\w?)?)?| \w+ )\}",
        r"\$t\([^()\n]{1,80}\)|\$[A-Z_]{2,40}\$|(?<!\w)\$[A-Za-z_]\w*",
    ]
)
_END = r"[^\s<>\"'`.,;:!?)\]}»«”“’。，]"  # An address leaves the sentence its punctuation.
_EMOJI = (
    r"(?:[#*\d]\ufe0f?\u20e3|(?![©®])[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\ufe0f\u200d\p{Emoji_Modifier}\U000e0020-\U000e007f]*)+"
)
# A field of a date's pattern, as in CLDR, Java and moment.js. The first kind is never a word.
_SURE_FIELD = r"(?:yy+|YY+|MMM+|LLL+|EEE+|ddd+|DD|HH|[hH]:mm|(?:MM|dd|hh|mm)(?=[-/.:][a-zA-Z]))"
_FIELD = r"(?:[yYMLdDEHhmsSzZQ](?<=(?P<field>.))(?P=field){0,4}|Do)"
_DATE = (
    rf"(?<![\w'’%])(?=(?:{_FIELD}[-/.:, ]{{1,2}}){{0,2}}{_SURE_FIELD}(?![a-z]))"
    rf"{_FIELD}(?:(?:[-/.:,T]|,? |'T'| '\w+' )?{_FIELD}){{0,12}}(?:(?<=m|ss) [aA])?(?!\w)"
    r"|^(?=.*(?:Y|[HgG]:i))[a-zA-Z](?:[-/.:, ]{1,2}[a-zA-Z])+$"  # PHP's and Django's, as in j F Y.
)
_CODE_SPAN = r"(?P<ticks>`{1,3})[^`\n]{1,500}(?P=ticks)"
_OTHERS = "|".join(
    [
        _CODE_SPAN,
        rf"\b(?:[a-z][a-z+]{{1,15}}://|www\.|mailto:)(?:[^\s<>\"`()]|\([^\s()]*\))*(?:{_END}|(?<=\)))",
        r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
        rf"(?<![\w/.~<])(?:~|\.\.?)?/[\w.-]+/(?:[\w./*-]*{_END}(?<=[\w/*]))?",  # /usr/bin
        r"(?<![\w/.~])(?:~|\.\.?)/[\w.-]*\w",
        rf"(?:\b[A-Za-z]:|(?<!\S)\\)\\[^\s<>\"]*{_END}",  # C:\Users
        r"(?<![\w./-])[\w-][\w./-]{0,200}\.(?:py|js|json|html?|css|txt|md|ya?ml|xml|csv|pdf|png|jpe?g"
        r"|gif|svg|zip|docx?|xlsx?|exe|sh|cfg|ini|toml|log|com|org|net)\b(?![./-]\w)",
        r"(?<!\w)_*[^\W_]+(?:_+[^\W_]+)+_*(?:\(\))?",  # A name_in_code.
        r"(?<![\w-])--[a-zA-Z][\w-]*(?:=[\w/-]+(?:\.\w+)*)?",  # An --option.
        r"(?<![^\s(\"'])-[a-zA-Z](?![\w-])",
        _DATE,
        r"\[X\d+X\]",  # Weblate's mask.
        rf"(?<!\w)\w*?{MASK}\w*",  # It would read as one of our masks.
        _EMOJI,
    ]
)
FORMAT = regex.compile(_FORMATS)
EMOJI = regex.compile(_EMOJI)
_ANY = regex.compile(rf"{_OTHERS}|{_FORMATS}|(?P<entity>&(?:[a-zA-Z]\w{{1,30}}|#[xX]?\w{{1,7}});)")
# Each kind holds one of these.
_SIGNS = re.compile(
    r"[%{$`@/\\_&\u203c-\U0010ffff]|\w\.[a-z]|:\S|\B-\w|yy|([YMLEDH])\1|ddd|\bY\b|[md]-[md]"
    f"|{MASK}"
)
_BY_POSITION = regex.compile(r"%(?![(%{]|\d+\$|L?\d+$|\w+%$).*|\{(?:[:!].*)?\}")


def find_placeholders(text: str) -> Segment:
    return _with_codes(text, _ANY.finditer(text) if _SIGNS.search(text) else ())


def find_code(text: str) -> Segment:
    return _with_codes(text, regex.finditer(_CODE_SPAN, text))


def _with_codes(text: str, matches: Iterable[regex.Match[str]]) -> Segment:
    segment: Segment = []
    done = 0
    for found in matches:
        segment += [text[done : found.start()], _entity(found) or Code(Role.WORD, found[0])]
        done = found.end()
    return [*segment, text[done:]]


def _entity(found: regex.Match[str]) -> str | Code | None:
    """One that is part of a word is read as its letter, since the word has to be translated."""
    if not found.groupdict().get("entity"):
        return None
    meant, text = html.unescape(found[0]), found.string
    is_inside = (
        text[found.start() - 1 : found.start()].isalpha() and text[found.end() :][:1].isalpha()
    )
    if meant.isalpha() or meant in "'’\xad" and is_inside:
        return meant
    return Code(Role.SPACE, found[0]) if meant.isspace() else None


def is_positional(code: Code) -> bool:
    """A program fills these in by their order, so a translation has to keep that."""
    return code.node is None and bool(_BY_POSITION.fullmatch(code.text))


def formats(text: str) -> Counter[str]:
    return Counter(FORMAT.findall(text))
