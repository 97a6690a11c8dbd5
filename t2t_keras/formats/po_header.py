"""The header and the plural forms that a catalogue needs for its language."""

import contextlib
import gettext
import re
from collections import Counter
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

MOST_FORMS = 10
_RULE = re.compile(r"nplurals\s*=\s*(\d+)\s*;\s*plural\s*=([^;\n]+)")


class Plurals(NamedTuple):
    forms: int
    of_one: int  # The form for a count of 1.
    is_for_one_alone: bool  # In Russian it is also that for 21.


def field(header: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)", header, re.MULTILINE)
    return found[1].strip() if found else ""


def header_for(header: str, language: str, is_other_language: bool) -> str:
    """What is right already stays."""
    if language and (is_other_language or not field(header, "Language")):
        header = _with_field(header, "Language", language.replace("-", "_"))
    if is_other_language or not plurals(header):
        rule = "nplurals=2; plural=(n != 1);"
        with contextlib.suppress(UnknownLocaleError, ValueError, TypeError):
            rule = str(get_plural(re.split("[@.]", field(header, "Language"))[0].replace("-", "_")))
        header = _with_field(header, "Plural-Forms", rule)
    if "charset=utf-8" not in field(header, "Content-Type").lower():
        header = _with_field(header, "Content-Type", "text/plain; charset=UTF-8")
    return header


def plurals(header: str) -> Plurals | None:
    if not (found := _RULE.search(header)) or not 0 < int(found[1]) <= MOST_FORMS:
        return None
    try:
        form_for = gettext.c2py(found[2])
        forms = Counter(map(form_for, range(1, 200)))
    except (ValueError, ZeroDivisionError):
        return None
    return Plurals(int(found[1]), form_for(1), forms[form_for(1)] == 1)


def _with_field(header: str, name: str, value: str) -> str:
    new, count = re.subn(rf"(?m)^{name}:.*", lambda _: f"{name}: {value}", header)
    ending = "\n" * bool(header and not header.endswith("\n"))
    return new if count else f"{header}{ending}{name}: {value}\n"
