"""Letters that a model means and has no piece for, such as T5's Ä, Ê and œ.

It writes its unknown piece in the right place. The spelling of the language leaves one letter
there or a few, and the model can judge each of those by its twin, which it can spell.
"""

from typing import NamedTuple

import regex

from t2t_keras.text.cleaning import rewrite

GAP = "\ufffd"  # In place of the unknown piece.


class Letter(NamedTuple):
    letter: str
    twin: str
    before: str  # Patterns of what may stand on each side of it.
    after: str


_CAPITAL = r"(?:^|[^\p{Ll}])"
_START = r"(?:^|\PL)"
LETTERS = {
    "de": [
        Letter("Ä", "ä", _CAPITAL, r"(?i:[bcgmnpqtux]|h|r[^t]|l[tp]|s(?!t[el])|ff[ci])"),
        Letter("Ö", "ö", _CAPITAL, r"(?i:[dk]|ff[^ci]|l(?!te)|rt|s(?!th)|hr(?!e))"),
    ],
    "fr": [
        Letter("À", "à", _START, r"(?:\PL|$)"),
        Letter("Â", "â", _CAPITAL, r"(?i:[gmnpt]|cr|ch)"),
        Letter("Ç", "ç", _CAPITAL, "(?i:[aouà'’])"),
        Letter("È", "è", _CAPITAL, r"(?i:re|ve|s\b)|(?<=\p{Lu}.)\p{Lu}"),
        Letter("Ê", "ê", _CAPITAL, r"[tT]|(?<=\p{Lu}.)\p{Lu}"),
        Letter("Ô", "ô", _CAPITAL, r"(?i:t[ea])|(?<=\p{Lu}.)\p{Lu}"),
        Letter("Œ", "Oe", _CAPITAL, "(?i:[iunsdc])"),
        Letter(
            "œ", "oe", r"(?:[\s'’(-]|[bcfhmnrsvBCFMNSV])", "(?:u|il|d[èi]|soph|no|t[ua]|l[ai]|stro)"
        ),
        # Some of its French had lost these.
        Letter("é", "é", r"[^\PLaeoAEO]", ""),
        Letter("è", "è", r"[^\PLaeoAEO]", r"\pL"),
        Letter("-", "-", r"\pL{2}", r"\pL{2}"),
        Letter("ë", "e", "(?:[aoAO]|gu)", r"(?:l(?:le)?s?\b|[ns]?\b|tan)"),
        Letter("ï", "i", "(?:[aoAO]|gu)", r"(?!l(?:le)?s?\b)"),
        Letter("æ", "ae", r"(?:ex |vit|L|c)", r"(?:quo|\b|ti|cum)"),
    ],
    "ro": [
        Letter("Ă", "ă", _CAPITAL, r"(?i:st|[lșş]|(?<=\p{Lu}.))"),
        Letter("Â", "â", r"\p{Lu}", r"\p{Lu}"),
        Letter("Ș", "ş", _CAPITAL, r"\pL"),
        Letter("Ț", "ţ", _CAPITAL, r"(?i:[aeiouăâ]|(?<=\p{Lu}.)\b)"),
    ],
}
# In any language: the hyphen that does not break, and the sign for a section.
_SIGNS = [Letter("-", "-", r"\w", r"\w"), Letter("§", "", _START, r" ?\d")]
# A model has learned these from texts whose fonts lacked the right letter.
_STAND_INS = {
    "ro": tuple(zip("şţŞŢ", "șțȘȚ", strict=True)),
    "fr": (("oe(?=u|il)", "œ"), ("O[eE](?=[uU]|il|IL)", "Œ")),
}


def letters_for(text: str, language: str) -> list[Letter]:
    """Those that may fill the first gap of the text."""
    before, _, after = text.partition(GAP)
    context, at = f"{before[-4:]}_{after[:8]}", len(before[-4:])

    def fits(each: Letter) -> bool:
        return bool(regex.compile(f"(?<={each.before})_(?={each.after})").match(context, at))

    return [*filter(fits, LETTERS.get(language, []))] or [*filter(fits, _SIGNS)]


def in_standard_spelling(source: str, translation: str, language: str) -> str:
    """A name that is copied from the source, such as a Turkish one, stays as it is."""
    if language not in _STAND_INS:
        return translation

    def respelled(word: regex.Match[str]) -> str:
        return word[0] if word[0] in source else rewrite(word[0], _STAND_INS[language])

    return regex.sub(r"\pL+", respelled, translation)
