"""The fallbacks: putting into a translation the masks and terms that the model lost."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import regex

from t2t_keras.text.alignment import Alignment, Part
from t2t_keras.text.glossary import Term
from t2t_keras.text.placeholders import FORMAT
from t2t_keras.text.sentences import MASK

Align = Callable[[str], Part]  # Of a translation, to the one source.


def wrong_masks(source: str, translation: str) -> int:
    wanted, found = Counter(MASK.findall(source)), Counter(MASK.findall(translation))
    return (wanted - found).total() + (found - wanted).total()


def without_syntax(source: str, translation: str) -> str:
    """Beside real placeholders, one that the model made up would break the program."""
    translation = regex.sub(r"[{}<>]", lambda sign: sign[0] * (sign[0] in source), translation)
    while FORMAT.search(translation):
        translation = FORMAT.sub(
            lambda found: " ".join(["", *regex.findall(r"X\d+", found[0]), ""]), translation
        )
    # Nor may a sign join the placeholder after it. An apostrophe would quote it in ICU.
    for sign, harmless in (
        ("%", "% "),
        ("$", "$ "),
        ("#", "# "),
        ("&", "& "),
        ("\\", ""),
        ("'", "’"),
    ):
        if f"{sign}X" not in source:
            translation = regex.sub(rf"{regex.escape(sign)}+(?=X\d)", harmless, translation)
    return _tidy(translation)


def with_masks(source: str, translation: str, align: Align) -> str:
    """Each mask of the source once, and no other."""
    lost = {mask[1]: mask.span() for mask in MASK.finditer(source)}
    for number in lost.keys() - set(MASK.findall(translation)):  # It may only be misspelt.
        translation = regex.sub(rf"\b[xX] ?{number}\b", f"X{number}", translation, count=1)
    spare = "\0"  # In place of a mask too many, which may be where a lost one belongs.
    translation = translation.replace(spare, "")
    translation = MASK.sub(lambda mask: mask[0] if lost.pop(mask[1], 0) else spare, translation)
    translation = regex.sub(r"\bX\b", spare, translation) if lost else translation
    while lost and spare in translation:
        number = next(iter(lost))
        translation = translation.replace(spare, f" X{number} ", 1)
        del lost[number]
    translation = _tidy(translation.replace(spare, " "))
    if not lost:
        return translation
    alignment = Alignment([align(translation)])
    starts = [*alignment.tokens[:, 0].tolist(), len(translation)]
    places = [(starts[alignment.cut(start)], start, f"X{n}") for n, (start, _) in lost.items()]
    for at, _, mask in sorted(places, reverse=True):
        translation = f"{translation[:at]} {mask} {translation[at:]}"
    return _tidy(translation)


def with_terms(translation: str, terms: Sequence[Term], align: Align) -> str:
    """Each term in place of the words that translate its source."""
    alignment = Alignment([align(translation)])
    words = [translation[start:end] for start, end in alignment.tokens]
    is_free = np.array([not MASK.fullmatch(word) for word in words] + [False])
    edits: list[tuple[int, int, str]] = []
    for term in sorted(terms, key=lambda term: not term.is_used_in(translation)):
        found = alignment.span(term.start, term.end, is_free)
        start = end = len(translation)
        if found:
            is_free[found[1] : found[2]] = False
            start, end = alignment.tokens[found[1], 0], alignment.tokens[found[2] - 1, 1]
        if not term.is_used_in(translation):
            edits.append((start, end, term.target))
    for start, end, target in sorted(edits, reverse=True):
        if start == 0 and translation[:1].isupper() and target.islower():
            target = target[0].upper() + target[1:]
        translation = _spaced(_spaced(translation[:start], target), translation[end:])
    return translation


def with_terms_in_source(source: str, terms: Sequence[Term]) -> str:
    """A model often copies a word of the target language, and builds the sentence around it."""
    for start, end, target, _ in reversed(terms):
        source = source[:start] + target + source[end:]
    return source


def _spaced(left: str, right: str) -> str:
    return left + " " * bool(regex.fullmatch(r"[\p{LC}\d]{2}", left[-1:] + right[:1])) + right


def _tidy(text: str) -> str:
    return regex.sub(r"(?<=X\d+) (?=[.,)](?!\d))|(?<=\() (?=X\d)", "", " ".join(text.split()))
