"""Cutting a sentence that a model cannot translate whole, and seeing what it left out."""

import numpy as np
import regex

from t2t_keras.text.alignment import TOKEN, Part

ATTENDED = 0.2  # Some piece of the translation gives a translated word at least this much.
LONGEST_GAP = 24  # Characters in a row that may go without, as articles and idioms do.

# From the best place to cut to the worst.
_CUTS = [
    regex.compile(pattern)
    for pattern in (
        r"(?<=[;:.!?]) | (?:[–—]|--?) |(?<=[；：])",
        r'(?<=,["”]?) |(?<=[，、])',
        r" (?=(?:and|but|or|because|while|which|when|if|so that) )",
    )
]
_BRACKET = regex.compile(r"( *(?:(?<!\pL)\(|(?<!\pL\(\pL{1,3})\)|[\[\]])[.,;:!?]* *)")
_CLAUSE_END = regex.compile(r"[,;:()，、；：（）]| [–—-]+ ")
_WORD = regex.compile(r"\w")


def halves(sentence: str) -> list[str]:
    """Two clauses with what stands between them, or the sentence alone if it is one clause."""
    middle = len(sentence) / 2
    for pattern in _CUTS:
        gaps = [gap.span() for gap in pattern.finditer(sentence)]
        for start, end in sorted(gaps, key=lambda gap: abs(gap[0] - middle))[:4]:
            left, right = sentence[:start], sentence[end:]
            if min(map(_count_words, (left, right))) > 1 and left.count("(") <= left.count(")"):
                return [left, sentence[start:end], right]
    return [sentence]


def around_brackets(sentence: str) -> list[str]:
    """Texts, some of them empty, with the brackets between them."""
    return _BRACKET.split(sentence)


def joined_clauses(parts: list[str], translations: list[str]) -> str:
    """A model ends each clause as a sentence, so it gets the sign of its source again."""
    pieces = list(parts)
    for number, (source, text) in enumerate(zip(parts[::2], translations, strict=True)):
        if 2 * number + 1 < len(parts) and source and not source.endswith("."):
            text = text.removesuffix(".")
        pieces[2 * number] = text + "," * (source.endswith(",") and text[-1:].isalnum())
    return "".join(pieces)


def count_clauses(text: str) -> int:
    return len(_CLAUSE_END.findall(text)) + 1


def is_uncovered(part: Part) -> bool:
    """Whether the translation never looks at a whole clause, or at a long run of words."""
    if part.peaks is None:
        return False
    start = 0
    for end in [*(each.start() for each in _CLAUSE_END.finditer(part.source)), len(part.source)]:
        clause = part.source[start:end]
        if _count_words(clause) > 2 and part.peaks[start:end].max() < ATTENDED:
            return True
        start = end + 1
    words = (each.span() for each in TOKEN.finditer(part.source) if _WORD.match(each[0]))
    seen = [span for span in words if part.peaks[slice(*span)].max() >= ATTENDED]
    gaps = np.diff([0, *np.ravel(seen), len(part.source)])[::2]
    return bool(gaps.max() > LONGEST_GAP + 2)  # With the space on each side.


def _count_words(text: str) -> int:
    return sum(bool(_WORD.match(token)) for token in TOKEN.findall(text))
