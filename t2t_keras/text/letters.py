"""Letters that a model means and has no piece for, such as T5's Ä, Ê and œ.

It writes its unknown piece in the right place. The spelling of the language leaves one letter
there or a few, and the model can judge each of those by its twin, which it can spell.
"""

from typing import NamedTuple

import regex

from t2t_keras.text.cleaning import Rewrites, rewrite
from t2t_keras.text.patterns import InContext, not_before

GAP = "\ufffd"  # In place of the unknown piece.
MOST_GAPS = 20  # More are a model's babble.
WORD = r"\pL+"


class Letter(NamedTuple):
    letter: str
    twin: str
    before: str  # Patterns of what may stand on each side of it.
    after: str


def _no(first: str, seconds: str = "") -> str:
    """Anything but the first letter, or but that letter and one of the second ones."""
    goes_on = f"|{first}{_no(seconds)}" if seconds else ""
    return f"(?:{not_before(first)}{goes_on})"


_CAPITAL = r"(?:^|[^\p{Ll}])"
_START, _END = r"(?:^|\PL)", r"(?:\PL|\Z)"
LETTERS = {
    "de": [
        Letter("Ä", "ä", _CAPITAL, f"(?i:[bcgmnpqtux]|h|r[^t]|l[tp]|s{_no('t', 'el')}|ff[ci])"),
        Letter(
            "Ö",
            "ö",
            _CAPITAL,
            f"(?i:[dk]|ff[^ci]|l{_no('t', 'e')}|rt|s{_no('t', 'h')}|hr{_no('e')})",
        ),
    ],
    "fr": [
        Letter("À", "à", _START, _END),
        Letter("Â", "â", _CAPITAL, r"(?i:[gmnpt]|cr|ch)"),
        Letter("Ç", "ç", _CAPITAL, "(?i:[aouà'’])"),
        Letter("È", "è", _CAPITAL, f"(?i:re|ve|s{_END})"),
        Letter("Ê", "ê", _CAPITAL, "[tT]"),
        Letter("Ô", "ô", _CAPITAL, "(?i:t[ea])"),
        *(Letter(each, each.lower(), r"\p{Lu}", r"\p{Lu}") for each in "ÈÊÔ"),
        Letter("Œ", "Oe", _CAPITAL, "(?i:[iunsdc])"),
        Letter(
            "œ", "oe", r"(?:[\s'’(-]|[bcfhmnrsvBCFMNSV])", "(?:u|il|d[èi]|soph|no|t[ua]|l[ai]|stro)"
        ),
        # Some of its French had lost these.
        Letter("é", "é", r"[^\PLaeoAEO]", ""),
        Letter("è", "è", r"[^\PLaeoAEO]", r"\pL"),
        Letter("-", "-", r"\pL{2}", r"\pL{2}"),
        Letter("ë", "e", "(?:[aoAO]|gu)", f"(?:l(?:le)?s?|[ns]?){_END}|tan"),
        Letter("ï", "i", "(?:[aoAO]|gu)", f"{_no('l')}|l[aeiouy]"),
        Letter("æ", "ae", r"(?:ex |vit|L|c)", f"quo|{_END}|ti|cum"),
    ],
    "ro": [
        Letter("Ă", "ă", _CAPITAL, "(?i:st|[lșş])"),
        Letter("Ă", "ă", r"\p{Lu}", ""),
        Letter("Â", "â", r"\p{Lu}", r"\p{Lu}"),
        Letter("Ș", "ş", _CAPITAL, r"\pL"),
        Letter("Ț", "ţ", _CAPITAL, "(?i:[aeiouăâ])"),
        Letter("Ț", "ţ", r"\p{Lu}", _END),
    ],
}
# In any language: the hyphen that does not break, and the sign for a section.
SIGNS = [Letter("-", "-", r"\w", r"\w"), Letter("§", "", _START, r" ?\d")]
# A model has learned these from texts whose fonts lacked the right letter.
STAND_INS: dict[str, Rewrites] = {
    "ro": tuple(zip("şţŞŢ", "șțȘȚ", strict=True)),
    "fr": (("oe(u|il)", r"œ\1"), ("O[eE]([uU]|il|IL)", r"Œ\1")),
}


def letters_for(text: str, language: str) -> list[Letter]:
    """Those that may fill the first gap of the text."""
    before, _, after = text.partition(GAP)
    context, at = f"{before[-4:]}{GAP}{after[:8]}", len(before[-4:])

    def fits(each: Letter) -> bool:
        pattern = InContext(GAP, each.before, each.after).with_lookarounds()
        return bool(regex.match(pattern, context, pos=at))

    return [*filter(fits, LETTERS.get(language, []))] or [*filter(fits, SIGNS)]


def in_standard_spelling(source: str, translation: str, language: str) -> str:
    """A name that is copied from the source, such as a Turkish one, stays as it is."""
    if language not in STAND_INS:
        return translation

    copied = set(regex.findall(WORD, source))

    def respelled(word: regex.Match[str]) -> str:
        return word[0] if word[0] in copied else rewrite(word[0], STAND_INS[language])

    return regex.sub(WORD, respelled, translation)
