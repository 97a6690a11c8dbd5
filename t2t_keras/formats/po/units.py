"""A message's units: one for each plural form that the header's rule has."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from t2t_keras.formats.document import State, Unit
from t2t_keras.formats.plural_rules import Plurals
from t2t_keras.formats.po.directives import FormatString
from t2t_keras.formats.po.syntax import Message
from t2t_keras.text.placeholders import FORMAT, formats
from t2t_keras.text.plurals import with_count

OFTEN = 5  # To msgfmt, a form that so many counts have must show its count.
_ONE = re.compile(r"(?i)\b(?:one|an?|1)\b")


class Original(NamedTuple):
    keyword: str
    text: str


def units_of(
    message: Message, plurals: Plurals, place: str, previous: Mapping[str, str]
) -> Iterator[Unit]:
    syntax = format_of(message)
    for form, (keyword, text) in sources_of(message, plurals).items():
        source = syntax.read(text)
        if form:
            count = plurals.example(int(form), is_singular=keyword == "msgid")
            source = with_count(source, count, _count_name(message))
        target = message.strings.get(target_keyword(form))
        yield Unit(
            place=place,
            source=source,
            target=syntax.read(target) if target else None,
            state=message.state if target else State.EMPTY,
            key=message.strings["msgid"],
            context=message.strings.get("msgctxt", ""),
            sense=message.strings.get("msgctxt", ""),
            note="\n".join(message.notes),
            plural_form=form,
            guessed_from=previous.get(keyword) or previous.get("msgid", ""),
        )


def format_of(message: Message) -> FormatString:
    strings = message.strings
    return FormatString(message.flags, strings.get("msgid_plural", strings["msgid"]))


def target_keyword(form: str) -> str:
    return f"msgstr[{form}]" if form else "msgstr"


def sources_of(message: Message, plurals: Plurals) -> dict[str, Original]:
    """What each form translates."""
    if "msgid_plural" not in message.strings:
        return {"": Original("msgid", message.strings["msgid"])}
    singular, plural = message.strings["msgid"], message.strings["msgid_plural"]
    sources = dict.fromkeys(map(str, range(plurals.forms)), Original("msgid_plural", plural))
    for text in (singular, _with_count_for_one(singular, plural)):
        if plurals.is_singular(plurals.of_one) and _does_for_one(text, message, plurals):
            return sources | {str(plurals.of_one): Original("msgid", text)}
    return sources


def is_valid(message: Message, plurals: Plurals) -> bool:
    """Whether `msgfmt --check` takes its translation."""
    forms, syntax = sources_of(message, plurals), format_of(message)
    if message.targets.keys() != set(map(target_keyword, forms)):
        return False
    for form in forms:
        text = message.strings[target_keyword(form)]
        is_rare = bool(form) and plurals.times_chosen(int(form)) < OFTEN
        if not text or not syntax.accepts(text, may_leave_out=is_rare):
            return False
    return True


def _with_count_for_one(singular: str, plural: str) -> str:
    """Beside "%d files", "One file" is "%d file"."""
    at = len(os.path.commonprefix([singular, plural]))
    one, count = _ONE.match(singular, at), FORMAT.match(plural, at)
    return singular[:at] + count[0] + singular[one.end() :] if one and count else singular


def _does_for_one(text: str, message: Message, plurals: Plurals) -> bool:
    """A form that also counts 21, as in Russian, or 0, as in French, has to show its count."""
    singular, plural = formats(text), formats(message.strings["msgid_plural"])
    # A bare %d is filled in by position, so only a form with no other may leave it out.
    shifts = singular and any(not re.search(r"[({$]|\d$", each) for each in plural - singular)
    may_leave_out = plurals.times_chosen(plurals.of_one) == 1 and not shifts
    fits = singular <= plural if may_leave_out else singular == plural
    return fits and format_of(message).accepts(text, may_leave_out)


def _count_name(message: Message) -> str:
    """gettext does not name the count, but the singular may lack it, or it may stand alone."""
    singular, plural = formats(message.strings["msgid"]), formats(message.strings["msgid_plural"])
    candidates = list((plural - singular or plural).elements())
    if len(candidates) == 1 and not re.search("[a-zA-Z]{2}", candidates[0]):
        return re.sub(r"\W", "", candidates[0])
    return "1" if "kde-format" in message.flags else ""
