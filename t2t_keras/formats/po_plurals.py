"""Which forms of a gettext plural translate `msgid` and `msgid_plural`."""

import functools
import gettext
import re
from collections import Counter
from typing import NamedTuple

# Where a count can stand: %d, %(n)s, %1$d, %1, {n} or %{n}.
_PLACEHOLDER = re.compile(r"%(?:\(\w+\)|\d+\$)?[-+#0']*[\d.]*[hlLzjt]*[diufsn@]|%\d|\{[\w:,.]*\}")


class Forms(NamedTuple):
    """The numbers of the forms that may translate each source, the likeliest first."""

    singular: tuple[int, ...]
    plural: tuple[int, ...]


def header_forms(header: str) -> Forms | None:
    """By `Plural-Forms`, if the header has a rule that works."""
    found = re.search(r"\bplural\s*=([^;\n]+)", header)
    return _forms_of_rule(found[1]) if found else None


def plural_pairs(
    strings: dict[str, str], forms: Forms | None, dropped: Counter[str]
) -> list[tuple[str, str]]:
    """A form must have as many placeholders as its source: "%d Datei" is not "One file"."""
    if not forms:
        count = sum(keyword.startswith("msgstr[") for keyword in strings)
        if count > 2:
            dropped["plurals with no Plural-Forms"] += 1
            return []
        forms = Forms((0,), (1,)) if count == 2 else Forms((), (0,))
    pairs = []
    for source, numbers in zip((strings["msgid"], strings["msgid_plural"]), forms, strict=True):
        targets = list(filter(None, (strings.get(f"msgstr[{number}]") for number in numbers)))
        fitting = [target for target in targets if _placeholders(target) == _placeholders(source)]
        if fitting:
            pairs.append((source, fitting[0]))
        elif numbers:
            dropped["plural forms with other placeholders" if targets else "untranslated"] += 1
    return pairs


@functools.lru_cache(maxsize=256)
def _forms_of_rule(rule: str) -> Forms | None:
    try:
        form_for = gettext.c2py(rule)
        one, counts = form_for(1), Counter(map(form_for, range(2, 100)))
    except (ValueError, ZeroDivisionError):
        return None
    if set(counts) == {one}:  # As in Japanese, whose one form is written for any count.
        return Forms((), (one,))
    # A form for one count alone, such as the Arabic dual, says "two houses".
    return Forms((one,), tuple(form for form in counts if form != one and counts[form] > 1))


def _placeholders(text: str) -> int:
    return len(_PLACEHOLDER.findall(text.replace("%%", "")))
