"""Qt's plural forms. A file does not state its rule, as Qt has one built in for each language."""

import re

from t2t_keras.formats import plural_rules
from t2t_keras.formats.plural_rules import Plurals, plurals_by
from t2t_keras.text.languages import Language

# These have the same forms as in gettext.
_AS_IN_GETTEXT = "ar be bs cs fr gd hr is lt lv pl ro ru sk sl sr uk"
_RULES = {
    "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh": plural_rules.ONE_FORM,
    "br fil hy ti tl wa": plural_rules.ZERO_IS_SINGULAR,
    "dv ga gv ik iu mi sa se sm": plural_rules.ONE_TWO_MORE,
    "cy": "nplurals=5; plural=(n<2 ? n : n<6 ? 2 : n==6 ? 3 : 4);",
    "mk": "nplurals=3; plural=(n%10==1 ? 0 : n%10==2 ? 1 : 2);",
    "mt": "nplurals=4; plural=(n==1 ? 0 : n%100>19 || n%100==0 && n>0 ? 3 : n%100>10 ? 2 : 1);",
}
_ENDING = re.compile(r"(?<=[a-zA-Z])\((e?s)\)")


def plurals_of(label: str) -> Plurals:
    language = Language.of(label)
    # Qt takes a Portuguese that names no country for that of Brazil.
    if language.code == "pt" and language.variant <= {"br"}:
        return plurals_by(plural_rules.ZERO_IS_SINGULAR)
    if language.code in _AS_IN_GETTEXT.split():
        return plurals_by(plural_rules.gettext_rule(language.code))
    rules = (rule for codes, rule in _RULES.items() if language.code in codes.split())
    return plurals_by(next(rules, plural_rules.TWO_FORMS))


def singular_and_plural(source: str) -> tuple[str, str]:
    """A source is one text for all counts, which in English is written "%n file(s)"."""
    return _ENDING.sub("", source), _ENDING.sub(r"\1", source)
