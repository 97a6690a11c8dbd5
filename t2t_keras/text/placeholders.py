"""What in a text must not change: placeholders, addresses, paths, code and emoji."""

import html
import re
from collections import Counter
from collections.abc import Iterable

import regex

from t2t_keras.text.masks import MASK
from t2t_keras.text.patterns import InContext, any_of, not_after, not_before
from t2t_keras.text.segments import Code, Role, Segment

_WORD_START, _WORD_END = not_after(r"\w"), not_before(r"\w")
_CONVERSION = r"[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[Lzjt])?[diouxXeEfFgGcrsaAp@]"
_PRINTF = rf"%(?:\([^()\n]{{1,80}}\)|\d+\$)?{_CONVERSION}"
# Those that a program fills in.
_FORMATS = [
    InContext(r"%%|%[A-Z_]{2,40}%"),
    InContext(_PRINTF, before=not_after(r"\d")),
    InContext(_PRINTF, after=not_before("a-z")),  # But not the German "5%ige".
    InContext(r"%L?\d{1,2}", not_after(r"\d") + r"|%\d\d?", not_before(r"\da-fA-F")),  # Qt's.
    InContext("%[a-zA-Z]", not_after(r"\w%"), _WORD_END),  # Those of dates.
    InContext(r"\{\{\{?[^{}\n]{0,200}\}?\}\}|\{%[^{}\n]{0,200}%\}"),
    InContext(
        r"[$%#]?\{(?:[^{}\s,]{0,80}(?:,[^{}\n]{0,80}|:[^{}\n]{0,20}(?:\{\w*\}\w?)?)?| \w+ )\}"
    ),
    InContext(r"\$t\([^()\n]{1,80}\)|\$[A-Z_]{2,40}\$"),
    InContext(r"\$[A-Za-z_]\w*", _WORD_START),
]
_END = r"[^\s<>\"'`.,;:!?)\]}»«”“’。，]"  # An address leaves the sentence its punctuation.
_IN_BRACKETS = r"\([^\s()]*\)"
_SUFFIXES = (
    "py|js|json|html?|css|txt|md|ya?ml|xml|csv|pdf|png|jpe?g|gif|svg|zip|docx?|xlsx?|exe|sh|cfg"
    "|ini|toml|log|com|org|net"
)
ONE_EMOJI = (
    r"(?:[#*\d]\ufe0f?\u20e3|(?:[^\P{Extended_Pictographic}©®]|\p{Regional_Indicator})"
    r"[\ufe0f\u200d\p{Emoji_Modifier}\U000e0020-\U000e007f]*)"
)
# A field of a date's pattern, as in CLDR, Java and moment.js. The second kind is never a word.
_FIELD = "(?:Do|(?:mm?|ss) [aA]|{})".format("|".join(f"{x}{{1,5}}" for x in "yYMLdDEHhmsSzZQ"))
_SURE_FIELD = (
    rf"(?:yy+|YY+|MMM+|LLL+|EEE+|ddd+|DD|HH|[hH]:mm(?: [aA])?|(?:MM|dd|hh|mm)[-/.:]{_FIELD})"
)
_GAP = "[-/.:, ]{1,2}"
_DATE = (
    rf"(?:{_FIELD}{_GAP}){{0,2}}{_SURE_FIELD}"
    rf"(?:(?:[-/.:,T]|,? |'T'| '[a-zA-Z]+' )?{_FIELD}){{0,12}}"
)
_PHP_DATE = rf"(?:[a-zA-Z]{_GAP})*(?:[a-zA-Z]{_GAP}Y|Y{_GAP}[a-zA-Z]|[HgG]:i)(?:{_GAP}[a-zA-Z])*"
_CODE_SPAN = "|".join(rf"{ticks}[^`\n]{{1,500}}{ticks}" for ticks in ("```", "``", "`"))
_OTHERS = [
    InContext(_CODE_SPAN),
    InContext(
        rf"(?:[a-z][a-z+]{{1,15}}://|www\.|mailto:)(?:[^\s<>\"`()]|{_IN_BRACKETS})*"
        rf"(?:{_IN_BRACKETS}|{_END})",
        _WORD_START,
    ),
    InContext(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", not_after(r"\w.+-")),
    InContext(r"(?:~|\.\.?)?/[\w.-]+/(?:[\w./*-]*[\w/*])?", not_after(r"\w/.~<")),  # /usr/bin
    InContext(r"(?:~|\.\.?)/[\w.-]*\w", not_after(r"\w/.~")),
    InContext(rf"[A-Za-z]:\\[^\s<>\"]*{_END}", _WORD_START),  # C:\Users
    InContext(rf"\\\\[^\s<>\"]*{_END}", r"^|\s"),
    InContext(
        rf"[\w-][\w./-]*\.(?:{_SUFFIXES})",
        not_after(r"\w./-"),
        not_before(r"\w./-") + f"|[./-](?:{_WORD_END})",
    ),
    InContext(r"_*[\pL\pM\d]+(?:_+[\pL\pM\d]+)+_*(?:\(\))?", _WORD_START),  # A name_in_code.
    InContext(r"--[a-zA-Z][\w-]*(?:=[\w/-]+(?:\.\w+)*)?", not_after(r"\w-")),  # An --option.
    InContext("-[a-zA-Z]", r"^|[\s(\"']", not_before(r"\w-")),
    InContext(_DATE, not_after(r"\w'’%"), _WORD_END),
    InContext(_PHP_DATE, "^", r"\Z"),  # Also Django's, as in j F Y.
    InContext(r"\[X\d+X\]"),  # Weblate's mask.
    InContext(rf"\w*?{MASK}\w*", _WORD_START),  # It would read as one of our masks.
    InContext(f"{ONE_EMOJI}+"),
]
PLACEHOLDERS = [*_OTHERS, *_FORMATS]
ENTITY = "&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[xX]?[a-zA-Z0-9]{1,7});"
# A variable's name that promises a number. It does not take "account" or "country".
COUNT_NAME = (
    r"(?:(?:\w*[_.])?(?:count|counter|total|n|num|number|COUNT|TOTAL|NUM)"
    r"|\w*[a-z](?:Count|Total))(?:[_A-Z]\w*)?"
)
INTEGER = r"%(?:\(\w+\)|\d+\$)?[-+#0']*\d*(?:hh?|ll?|[zjtq])?[diu]|%L?n"
# A placeholder that a program fills with a number.
COUNT = (
    rf"{INTEGER}|%\({COUNT_NAME}\)s|%{COUNT_NAME}%|\${COUNT_NAME}\$?"
    rf"|[$%#]?\{{\{{? ?\$?(?:{COUNT_NAME}|\w*:,?d|\w+, ?number)(?:[,:][^{{}}\n]*)? ?\}}\}}?"
)
BY_POSITION = rf"%{_CONVERSION}|%[a-zA-Z]|\{{(?:[:!].*)?\}}"

FORMAT = regex.compile(any_of(_FORMATS))
EMOJI = regex.compile(f"{ONE_EMOJI}+")
_ANY = regex.compile(f"{any_of(PLACEHOLDERS)}|(?P<entity>{ENTITY})")
_BY_POSITION = regex.compile(BY_POSITION)
_COUNT = regex.compile(COUNT)
# Each kind holds one of these.
_SIGNS = re.compile(
    r"[%{$`@/\\_&\u203c-\U0010ffff]|\w\.[a-z]|:\S|\B-\w|yy|([YMLEDH])\1|ddd|\bY\b|[md]-[md]"
    f"|{MASK}"
)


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


def is_count(code: Code) -> bool:
    """A document's own code may hold the placeholder, as Android's <xliff:g>%d</xliff:g> does."""
    return bool((_COUNT.fullmatch if code.node is None else _COUNT.search)(code.text))


def formats(text: str) -> Counter[str]:
    return Counter(FORMAT.findall(text))
