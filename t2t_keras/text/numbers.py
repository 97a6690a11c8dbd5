"""Whether a translation has the numbers of its source, in any way of writing them."""

import functools
import unicodedata
from collections import Counter
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

from t2t_keras.text.masks import MASK

Value = tuple[str, ...]  # The groups of digits: 9:30 and 09.30 are both ("9", "30").

# In thousands, whose sign cannot also be the decimal point.
_GROUPED = r"[1-9]\d{0,2}(?P<sign>[.,'’\p{Zs}])\d{3}(?:(?P=sign)\d{3})*+(?!\d|(?=[.,])(?P=sign)\d)"
_COPYABLE = regex.compile(r"\d+(?:[.,]\d+)+")
_NUMBER = regex.compile(
    rf"{MASK}(*SKIP)(*FAIL)|(?P<minus>(?<![^\s(])[-−](?=\d))?"
    rf"(?P<whole>{_GROUPED}|\d+)(?:(?:[.,:٫]| ?h ?(?=\d\d\b))(?P<part>\d+))*"
)
_AFTERNOON = regex.compile(r" ?[pP]\.?[mM]\b")
_DECADE = regex.compile(r"(?<=\d{3}0)'?s\b")
# A translation may write these with digits.
_IN_WORDS = regex.compile(
    r"(?i)\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|zero|dozens?|half"
    r"|first|second|third|\w+(?:teen|teenth|ty|ties|ieth)|(?:four|fif|six|seven|eigh|nin|ten)th"
    r"|hundreds?|thousands?|[mb]illions?|noon|midnight|decades?|century|fortnight)\b"
)


class Number(NamedTuple):
    start: int
    end: int
    forms: list[Value]  # As it is written, and then as a translation may also say it.


def lost_numbers(source: str, translation: str) -> list[Number]:
    return _differences(source, translation)[0]


def numbers_differ(source: str, translation: str) -> bool:
    lost, added = _differences(source, translation)
    return bool(lost or added and not _IN_WORDS.search(source))


def _differences(source: str, translation: str) -> tuple[list[Number], Counter[Value]]:
    """The source's numbers that the translation lacks, and the translation's that are new."""
    unmatched, lost = Counter(each.forms[0] for each in _numbers(translation)), []
    for number in _numbers(source):
        if form := next((each for each in number.forms if unmatched[each]), None):
            unmatched[form] -= 1
        else:
            lost.append(number)
    # A date is one number as 25.12.2020, and three as 12/25/2020.
    sides = [each.forms[0] for each in lost], list(unmatched.elements())
    groups = [sorted(group.lstrip("0") for value in side for group in value) for side in sides]
    if groups[0] == groups[1] and any(len(value) > 2 for side in sides for value in side):
        return [], Counter()
    return lost, +unmatched


def _numbers(text: str) -> list[Number]:
    numbers = []
    for found in _NUMBER.finditer(text):
        whole, *parts = map(_digits, [found["whole"], *found.captures("part")])
        whole = "-" * bool(found["minus"]) + (whole.lstrip("0") or "0")
        if len(parts) == 1 and not parts[0].strip("0"):  # 9:00 is 9, and so is 9.0.
            parts = []
        forms = [(whole, *parts)]
        if _AFTERNOON.match(text, found.end()) and len(whole) < 3:
            forms.append((str(int(whole) % 12 + 12), *parts))
        if _DECADE.match(text, found.end()):
            forms.append((whole[-2:],))
        numbers.append(Number(found.start(), found.end(), forms))
    return numbers


def _digits(text: str) -> str:
    return "".join(str(unicodedata.digit(each)) for each in text if each.isdecimal())


def in_target_notation(source: str, translation: str, languages: tuple[str, str]) -> str:
    """Copied as it is, the English 1,500 would be one and a half in German."""
    copied = [each for each in _COPYABLE.findall(source) if each in translation]
    if not (signs := copied and _separators(*languages)):
        return translation
    for number in copied:
        if regex.fullmatch(r"\d{1,3}(?:G\d{3})+(?:D\d+)?", number.translate(signs[0])):
            converted = number.translate(signs[0]).translate(signs[1])
            found = rf"(?<!\d[.,]?){regex.escape(number)}(?![.,]?\d)"
            translation = regex.sub(found, converted, translation)
    return translation


@functools.cache
def _separators(source_lang: str, target_lang: str) -> tuple[dict[int, str], ...] | None:
    """From the source's two signs to G and D, and from those to the target's."""

    try:
        source, target = (Locale.parse(x.replace("-", "_")) for x in (source_lang, target_lang))
    except (ValueError, UnknownLocaleError):
        return None
    return (
        {ord(get_group_symbol(source)): "G", ord(get_decimal_symbol(source)): "D"},
        {ord("G"): get_group_symbol(target), ord("D"): get_decimal_symbol(target)},
    )
