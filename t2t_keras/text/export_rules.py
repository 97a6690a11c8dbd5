"""How a SavedModel keeps a text intact, as data.

The graph in `export/protection.py` runs these rules, and so does `text/export_masks.py` for the
routes under /v1. They are made of the patterns that `translate` uses.
"""

from t2t_keras.text.cleaning import WORD_START, Rewrites
from t2t_keras.text.parsing import INVISIBLE, LINE_ENDS, SPACES, WORD, WRAP, WRAPPED_LENGTH
from t2t_keras.text.patterns import InContext
from t2t_keras.text.placeholders import BY_POSITION, COUNT, ENTITY, ONE_EMOJI, PLACEHOLDERS
from t2t_keras.text.punctuation import PROSE_SIGNS, plain_signs
from t2t_keras.text.sentences import LIST_MARKER
from t2t_keras.text.tags import UNTRANSLATED

# Unicode keeps these characters for a program's own use.
OPEN, CLOSE = "\ufdd0", "\ufdd1"  # Around what is copied.
GLUE = "\ufdd2"  # At the end of a masked word that had no space there.
DROPPED = "\ufdd3"  # In place of a mask that the model repeated or made up.
CUT = "\ufdd4"
COUNTED = "\ufdd5"  # At the end of a count that stands before a word.

_TAG = r"""</?[\pL\d][\w:.-]*(?:[\s/](?:[^<>"']|"[^"]*"|'[^']*')*)?>|<[?!][^<>]*>"""
_IN_BRACES = r"(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*"
_ICU_CHOICE = rf"\{{\s*[\w.]+\s*,\s*(?:plural|selectordinal|select)\s*,{_IN_BRACES}\}}"
_CODE_NAME = f"(?:{'|'.join(sorted(UNTRANSLATED))})"
_CODE_ELEMENT = rf"<{_CODE_NAME}(?:\s[^<>]*)?>[^<]*</{_CODE_NAME}>"
_NO_WORD = f"(?:{_TAG}|{ONE_EMOJI})"


def _marking(found: InContext) -> Rewrites:
    """Twice, as a match uses up the context that the next one may need."""
    once = f"({found.before})({found.pattern})({found.after})", rf"\1{OPEN}\2{CLOSE}\3"
    return (once, once) if found.before or found.after else (once,)


BEFORE_ALL: Rewrites = (
    (f"[{OPEN}-{COUNTED}]", "\ufffd"),
    (WORD_START, " "),
    (rf"([^\n]{{{WRAPPED_LENGTH - 1}}}[^\s.!?:]){WRAP.pattern}(\p{{Ll}})", r"\1 \2"),
    (rf"({COUNT})( \pL)", rf"\1{COUNTED}\2"),
)
# Each of these marks what gets a mask.
MASKED = [
    _marking(each)
    for each in (
        *PLACEHOLDERS,
        InContext(f"{_CODE_ELEMENT}|{_TAG}|{_ICU_CHOICE}|{ENTITY}|{COUNTED}"),
    )
]
# Each of these marks what stands between the lines. The model never sees it.
LAYOUT = [
    _marking(InContext(f"[{LINE_ENDS}]+")),
    _marking(InContext(rf"\s*(?:{_NO_WORD} *){{0,8}}{LIST_MARKER.pattern}", f"^|[{LINE_ENDS}]")),
    _marking(InContext(rf"(?: *{_NO_WORD}){{0,8}} *", r"\S", rf"\Z|[{LINE_ENDS}]")),
]
NEEDS_SPACE = r"[\p{Lu}\p{Ll}\p{Lt}\d]"  # Beside a mask, which has to be a word of its own.
KEEPS_ITS_TURN = f"(?s).*(?:{BY_POSITION}|{_TAG}).*"  # These cannot change places.
# Any other character that a model cannot read gets a mask, with its whole word.
NEVER_MASKED = rf"[\s{''.join(sorted(PROSE_SIGNS - {'-'}))}-]|{INVISIBLE.pattern}"

# Masks that the model lost stand after a CUT, and move in front of the closing punctuation.
PLACING_LOST: Rewrites = ((rf"(\s?[.!?:…。！？]*){CUT}(.*)", r"\2\1"),)
AFTER_ALL: Rewrites = (
    (f"^(?:{DROPPED} ?)+| ?{DROPPED}", ""),
    (f" ?{GLUE} ?", ""),
    # A model takes a mask for a name, and joins it to the next noun. "%d-Tage-Test" is right.
    (rf"{COUNTED}-(\pL+(?:[^\pL-]|\Z))", r" \1"),
    (COUNTED, ""),
)


def marking_words_with(characters: str) -> Rewrites:
    """`characters` is the inside of a character class."""
    return (
        (f"({WORD.pattern})", rf"{OPEN}\1{CLOSE}"),
        (f"{OPEN}([^{OPEN}{CLOSE}{characters}]*){CLOSE}", r"\1"),
    )


def before_asking(unknown_signs: str) -> Rewrites:
    return ((INVISIBLE.pattern, ""), (SPACES.pattern, " "), *plain_signs(unknown_signs))
