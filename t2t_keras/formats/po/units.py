"""A message's units: one for each plural form that the header's rule has."""

import re
from collections.abc import Iterator, Mapping

from t2t_keras.formats.document import State, Unit
from t2t_keras.formats.plural_rules import Plurals
from t2t_keras.formats.po.directives import FormatString
from t2t_keras.formats.po.syntax import Message
from t2t_keras.text.placeholders import formats
from t2t_keras.text.plurals import with_count

OFTEN = 5  # To msgfmt, a form that so many counts have must show its count.


def units_of(
    message: Message, plurals: Plurals, place: str, previous: Mapping[str, str]
) -> Iterator[Unit]:
    syntax = format_of(message)
    for form, keyword in source_keywords(message, plurals).items():
        source = syntax.read(message.strings[keyword])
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
            note="\n".join(message.notes),
            plural_form=form,
            guessed_from=previous.get(keyword) or previous.get("msgid", ""),
        )


def format_of(message: Message) -> FormatString:
    strings = message.strings
    return FormatString(message.flags, strings.get("msgid_plural", strings["msgid"]))


def target_keyword(form: str) -> str:
    return f"msgstr[{form}]" if form else "msgstr"


def source_keywords(message: Message, plurals: Plurals) -> dict[str, str]:
    """What each form translates."""
    if "msgid_plural" not in message.strings:
        return {"": "msgid"}
    keywords = dict.fromkeys(map(str, range(plurals.forms)), "msgid_plural")
    if plurals.is_singular(plurals.of_one) and _singular_fits(message, plurals):
        keywords[str(plurals.of_one)] = "msgid"
    return keywords


def is_valid(message: Message, plurals: Plurals) -> bool:
    """Whether `msgfmt --check` takes its translation."""
    forms, syntax = source_keywords(message, plurals), format_of(message)
    if message.targets.keys() != set(map(target_keyword, forms)):
        return False
    for form in forms:
        text = message.strings[target_keyword(form)]
        is_rare = bool(form) and plurals.times_chosen(int(form)) < OFTEN
        if not text or not syntax.accepts(text, may_leave_out=is_rare):
            return False
    return True


def _singular_fits(message: Message, plurals: Plurals) -> bool:
    """ "One file" does not do for a form that also counts 21, as in Russian, or 0, as in French."""
    singular, plural = formats(message.strings["msgid"]), formats(message.strings["msgid_plural"])
    # A bare %d is filled in by position, so only a form with no other may leave it out.
    shifts = singular and any(not re.search(r"[({$]|\d$", each) for each in plural - singular)
    may_leave_out = plurals.times_chosen(plurals.of_one) == 1 and not shifts
    fits = singular <= plural if may_leave_out else singular == plural
    return fits and format_of(message).accepts(message.strings["msgid"], may_leave_out)


def _count_name(message: Message) -> str:
    """gettext does not name the count, but the singular may lack it, or it may stand alone."""
    singular, plural = formats(message.strings["msgid"]), formats(message.strings["msgid_plural"])
    candidates = list((plural - singular or plural).elements())
    if len(candidates) == 1 and not re.search("[a-zA-Z]{2}", candidates[0]):
        return re.sub(r"\W", "", candidates[0])
    return "1" if "kde-format" in message.flags else ""
