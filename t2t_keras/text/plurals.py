"""The plural forms of a language, by CLDR, and a number that belongs to each."""

import dataclasses
import functools
import re
from collections.abc import Mapping

from babel import Locale, UnknownLocaleError
from babel.plural import PluralRule

from t2t_keras.text.languages import Language
from t2t_keras.text.placeholders import COUNT_NAME, FORMAT, INTEGER, formats
from t2t_keras.text.segments import Code, Role, Segment, joined

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# In order of preference. A model writes small numbers as words, which is why 5 comes before 2.
COUNTS = (1, 5, 4, 3, 2, *range(6, 120), 0, 1_000_000)
_INTEGER = re.compile(INTEGER)
_COUNT_NAME = re.compile(rf"(?i:\bcount\b)|\b{COUNT_NAME}\b|\)[di]$")


@dataclasses.dataclass(frozen=True)
class Form:
    category: str  # In the target language.
    source_category: str  # The source's form that it translates.
    count: int | None  # A number that belongs to it. A form for fractions has none.


def forms_for(
    texts: Mapping[str, str],
    source_lang: str,
    target_lang: str,
    is_ordinal: bool = False,
    zero_is_exact: bool = False,
) -> list[Form]:
    """The forms that a translation needs, given the source's text for each of its own.

    Forms for one number, such as ICU's =0, stay and come first. In Rails, i18next and Apple's files
    "zero" is such a form. With no known target language, the forms are the source's.
    """
    ours, theirs = _rule(target_lang, is_ordinal), _rule(source_lang or "en", is_ordinal)
    if not ours or not texts:
        return [Form(name, name, None) for name in texts]
    exact = [name for name in texts if name not in CATEGORIES]
    exact += ["zero"] * (zero_is_exact and "zero" in texts and "zero" not in ours.tags)
    general = "other" if "other" in texts else list(texts)[-1]
    taken = {int(name.lstrip("=")) for name in exact if name.lstrip("=").isdecimal()}
    forms = [Form(name, name, None) for name in exact]
    for category in (each for each in CATEGORIES if each in ours.tags or each == "other"):
        counts = list(_counts(ours, category))
        if counts and category not in (*texts, "other") and taken.issuperset(counts):
            continue
        # In Japanese, "other" also holds 1.
        counts.sort(key=lambda count: count in taken or (category, count) == ("other", 1))
        name = theirs(counts[0]) if theirs and counts else general
        name = "zero" if category == "zero" and zero_is_exact and counts == [0] else name
        # "One file" does not do for a form that also counts 21, as in Russian, or 0, as in French.
        if name not in texts or counts[1:] and _lacks_count(texts[name], texts[general]):
            name = general
        forms.append(Form(category, name, counts[0] if counts else None))
    return forms


def with_count(segment: Segment, count: int | None, name: str = "") -> Segment:
    """The count's placeholder as a code that shows the model this number.

    `name` is the variable that holds the count, where the format names it.
    """
    named = [re.compile(rf"(?<![a-zA-Z_]){re.escape(name)}\b")] if name else []
    for pattern in [*named, _COUNT_NAME, _INTEGER] if count is not None else ():
        for at, item in enumerate(segment):
            if counted := _counted(item, pattern, count):
                return joined([*segment[:at], *counted, *segment[at + 1 :]])
    return segment


def _counted(item: str | Code, pattern: re.Pattern[str], count: int | None) -> Segment:
    """Empty if it has no placeholder that fits the pattern."""
    if isinstance(item, Code):
        is_count = item.role is Role.WORD and pattern.search(item.text)
        return [dataclasses.replace(item, count=count)] if is_count else []
    for found in FORMAT.finditer(item):
        if pattern.search(found[0]):
            code = Code(Role.WORD, found[0], count=count)
            return [item[: found.start()], code, item[found.end() :]]
    return []


def _lacks_count(text: str, general: str) -> bool:
    def counters(each: str) -> int:
        return formats(each).total() + each.count("#") + each.count("{ $")

    return counters(text) < counters(general)


@functools.cache
def _counts(rule: PluralRule, category: str) -> tuple[int, ...]:
    return tuple(count for count in COUNTS if rule(count) == category)


@functools.cache
def _rule(language: str, is_ordinal: bool) -> PluralRule | None:
    known = Language.of(language)
    for tag in (known.tag, known.code) if known else ():
        try:
            locale = Locale.parse(tag, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
        return locale.ordinal_form if is_ordinal else locale.plural_form
    return None
