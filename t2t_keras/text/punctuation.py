"""The signs that a translation has to keep: brackets, an ellipsis, && and the one at its end."""

import unicodedata

import regex

from t2t_keras.text.cleaning import Rewrites

# Models know the plain sign far better, and most tokenisers rewrite the ellipsis.
_PLAIN = {"…": "...", "&&": "&"}
_TYPOGRAPHIC = (
    dict.fromkeys("‘’‚‹›", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("‐‑–—", "-")
)
# No model does without these, and as masks they would hide where a sentence ends.
PROSE_SIGNS = frozenset([*".,!?:;'\"()-…&", *_TYPOGRAPHIC])

_KEPT = regex.compile(r"…|&&")
_ENDING = regex.compile(r"(?r)(?:\?|::?|…|\.\.\.)$")
_ANY_ENDING = regex.compile(r"(?r)(?<! ) *[.,;:!?…。：]*$")
_SAME_ENDINGS = {"?": ("?", "？", "؟", "\u037e", ";"), ":": (":", "：")}
_OPTIONAL_PLURAL = regex.compile(r"(?<=\pL)\(\pL{1,3}\)")  # As in file(s).


def with_plain_signs(source: str, unknown: str = "") -> str:
    """As the model gets it. `unknown` has the characters that it cannot read."""
    for sign, plain in _PLAIN.items():
        if _stands_alone(sign, source):
            source = source.replace(sign, plain)
    return source.translate({ord(each): _TYPOGRAPHIC.get(each, each) for each in unknown})


def plain_signs(unknown: str) -> Rewrites:
    """For those of these signs that have a plain twin."""
    twins = _TYPOGRAPHIC | _PLAIN
    return tuple((sign, twins[sign]) for sign in sorted(unknown) if sign in twins)


def with_signs_of(source: str, translation: str) -> str:
    """The inverse, for the translation."""
    for sign, plain in _PLAIN.items():
        if _stands_alone(sign, source):
            translation = translation.replace(sign, plain).replace(plain, sign)
    return translation


def _stands_alone(sign: str, source: str) -> bool:
    return sign in source and _PLAIN[sign] not in source.replace(sign, "")


def lost_signs(source: str, translation: str) -> list[tuple[int, int]]:
    """Where the source has an ellipsis or && that is missing, before its ending."""
    inner = source.removesuffix("…")
    counted = translation.removesuffix("…") if inner != source else translation
    found = _KEPT.finditer(inner)
    return [sign.span() for sign in found if counted.count(sign[0]) < inner.count(sign[0])]


def loses_brackets(source: str, translation: str) -> bool:
    source = _OPTIONAL_PLURAL.sub("", source)
    translation = unicodedata.normalize("NFKC", translation)  # Chinese has wide ones.
    is_lost = any(translation.count(bracket) < source.count(bracket) for bracket in "()[]")
    return is_lost or _unclosed(translation) not in (0, _unclosed(source))


def _unclosed(text: str) -> int:
    return text.count("(") - text.count(")")


def with_ending_of(source: str, translation: str) -> str:
    """A question stays one, a label keeps its colon, and reStructuredText its two."""
    if not (ending := _ENDING.search(source)):
        return translation
    if translation.rstrip("\"'»«“”’) ").endswith(_SAME_ENDINGS.get(ending[0], ending[0])):
        return translation
    return _ANY_ENDING.sub("", translation, count=1) + ending[0]
