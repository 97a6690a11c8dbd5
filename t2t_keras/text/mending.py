"""The fallbacks: putting into a translation the masks and terms that the model lost."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import regex

from t2t_keras.text.alignment import Alignment, Part
from t2t_keras.text.glossary import Term
from t2t_keras.text.masks import LETTER, MASK, Mask
from t2t_keras.text.placeholders import FORMAT

Align = Callable[[str], Part]  # Of a translation, to the one source.


def wrong_masks(source: str, translation: str) -> int:
    if LETTER not in source + translation:
        return 0
    wanted, found = Counter(Mask.all_in(source)), Counter(Mask.all_in(translation))
    return (wanted - found).total() + (found - wanted).total()


def without_syntax(source: str, translation: str) -> str:
    """Beside real placeholders, one that the model made up would break the program."""
    translation = regex.sub(r"[{}<>]", lambda sign: sign[0] * (sign[0] in source), translation)
    while FORMAT.search(translation):
        translation = FORMAT.sub(
            lambda found: " ".join(["", *regex.findall(MASK, found[0]), ""]), translation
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
        if sign + LETTER not in source:
            translation = regex.sub(rf"{regex.escape(sign)}+(?={MASK})", harmless, translation)
    return _tidy(translation)


def with_masks(source: str, translation: str, align: Align) -> str:
    """Each mask of the source once, and no other."""
    lost = {mask: (start, end) for mask, start, end in Mask.find(source)}
    for mask in lost.keys() - set(Mask.all_in(translation)):
        translation = mask.respelled(translation)
    spare = "\0"  # In place of a mask too many, which may be where a lost one belongs.
    translation = translation.replace(spare, "")
    translation = Mask.replace(translation, lambda mask: str(mask) if lost.pop(mask, 0) else spare)
    translation = regex.sub(rf"\b{LETTER}\b", spare, translation) if lost else translation
    while lost and spare in translation:
        mask = next(iter(lost))
        translation = translation.replace(spare, f" {mask} ", 1)
        del lost[mask]
    translation = _tidy(translation.replace(spare, " "))
    if not lost:
        return translation
    alignment = Alignment([align(translation)])
    starts = [*alignment.tokens[:, 0].tolist(), len(translation)]
    places = [(starts[alignment.cut(start)], start, each) for each, (start, _) in lost.items()]
    for at, _, mask in sorted(places, reverse=True):
        translation = f"{translation[:at]} {mask} {translation[at:]}"
    return _tidy(translation)


def with_terms(translation: str, terms: Sequence[Term], align: Align) -> str:
    """Each term in place of the words that translate its source."""
    alignment = Alignment([align(translation)])
    words = [translation[start:end] for start, end in alignment.tokens]
    is_free = np.array([not Mask.find(word) for word in words] + [False])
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
    return regex.sub(rf"(?<={MASK}) (?=[.,)](?!\d))|(?<=\() (?={MASK})", "", " ".join(text.split()))
