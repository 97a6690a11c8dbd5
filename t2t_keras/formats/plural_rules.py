"""Plural forms that are known by their numbers, as in gettext and Qt, and chosen by a rule in C."""

import functools
import gettext
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from t2t_keras.text.languages import Language
from t2t_keras.text.plurals import COUNTS

TWO_FORMS = "nplurals=2; plural=(n != 1);"
ONE_FORM = "nplurals=1; plural=0;"
ZERO_IS_SINGULAR = "nplurals=2; plural=(n > 1);"
ONE_TWO_MORE = "nplurals=3; plural=(n==1 ? 0 : n==2 ? 1 : 2);"
LATVIAN = "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);"
# Babel follows CLDR, which has a form for millions in French. These are as msginit has them, since
# a project's other catalogues and its translators' tools expect that.
_USUAL_RULES = {
    **dict.fromkeys(("ca", "es", "he", "it", "pt"), TWO_FORMS),
    **dict.fromkeys(("fr", "pt_BR"), ZERO_IS_SINGULAR),
    "ga": ONE_TWO_MORE,
    "lv": LATVIAN,
}
# Where a count can stand: %d, %(n)s, %1$d, %1, %Ln, {n} or %{n}.
_PLACEHOLDER = re.compile(r"%(?:\(\w+\)|\d+\$)?[-+#0']*[\d.]*[hlLzjt]*[diufsn@]|%\d|\{[\w:,.]*\}")


class Plurals(NamedTuple):
    forms: int  # 0 if the rule does not say.
    form_of: tuple[int, ...]  # For each count up to 1,000, which is as far as msgfmt looks.

    @property
    def of_one(self) -> int:
        return self.form_of[1]

    @property
    def of_several(self) -> list[int]:
        """The likeliest first. A form for one count alone, as the Arabic dual, says "two cats"."""
        usual = Counter(self.form_of[2:100])
        if set(usual) == {self.of_one}:  # Japanese has one form, which is written for any count.
            return [self.of_one]
        return [form for form, times in usual.items() if form != self.of_one and times > 1]

    def is_singular(self, form: int) -> bool:
        return self.forms > 1 and form == self.of_one

    def times_chosen(self, form: int) -> int:
        return self.form_of.count(form)

    def example(self, form: int, is_singular: bool) -> int | None:
        """A count that has this form. A text in the plural gets 21 or 0 rather than 1."""
        counts = [n for n in COUNTS if n < len(self.form_of) and self.form_of[n] == form]
        return min(counts, key=lambda count: (count == 1) != is_singular, default=None)

    def pairs(
        self, singular: str, plural: str, targets: Sequence[str], dropped: Counter[str]
    ) -> Iterator[tuple[str, str]]:
        """A form must have as many placeholders as its source: "%d Datei" is not "One file"."""
        of_several = self.of_several
        of_singular = [] if self.of_one in of_several else [self.of_one]
        for source, forms in ((singular, of_singular), (plural, of_several)):
            written = [
                targets[form] for form in forms if 0 <= form < len(targets) and targets[form]
            ]
            fitting = [each for each in written if _placeholders(each) == _placeholders(source)]
            if fitting:
                yield source, fitting[0]
            elif forms:
                dropped["plural forms with other placeholders" if written else "untranslated"] += 1


def gettext_rule(language: str) -> str:
    locale = Language.of(language).tag.replace("-", "_")
    if usual := _USUAL_RULES.get(locale) or _USUAL_RULES.get(locale.partition("_")[0]):
        return usual
    try:
        return str(get_plural(locale.partition("_")[0] or "en"))
    except (UnknownLocaleError, ValueError):
        return TWO_FORMS


@functools.lru_cache(maxsize=256)
def plurals_by(rule: str) -> Plurals:
    """By the first "nplurals=2; plural=...;" in a text. A ValueError if it has none that works."""
    if not (expression := re.search(r"\bplural\s*=([^;\n]+)", rule)):
        raise ValueError("There is no plural rule.")
    try:
        form_of = tuple(map(gettext.c2py(expression[1]), range(1001)))
    except ZeroDivisionError:
        raise ValueError("The plural rule divides by zero.") from None
    forms = re.search(r"nplurals\s*=\s*(\d{1,9})\s*;", rule)
    return Plurals(int(forms[1]) if forms else 0, form_of)


def _placeholders(text: str) -> int:
    return len(_PLACEHOLDER.findall(text.replace("%%", "")))
