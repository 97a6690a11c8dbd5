"""Whether a translation leaves its source, or a part of it, in the source's language."""

import difflib

import regex

from t2t_keras.text.casing import is_headline
from t2t_keras.text.masks import MASK

# Not an abbreviation, a name such as YouTube, or a word so short that languages share it by chance.
_PLAIN_WORD = regex.compile(r"\b(?:\p{Lu}\p{Ll}{2,}|\p{Ll}{3,})\b|[^\PL\p{LC}]{2,}")
_CHAIN = regex.compile(rf"(?i)(?!{MASK})\b\pL+(?:-\pL+)*")
_TOKEN = regex.compile(r"\w+(?:-\w+)*|[^\w\s'’]")


def plain_words(text: str) -> list[str]:
    return [word.casefold() for word in _PLAIN_WORD.findall(text)]


def is_copy(source: str, translation: str) -> bool:
    """In another order or in a compound, the same words are a translation."""
    words, found = _CHAIN.findall(source), _CHAIN.findall(translation)
    copied = sum(end - start for start, end in _copied_runs(words, found))
    return bool(plain_words(source)) and copied > 0.75 * max(len(words), len(found))


def copied_phrases(source: str, translation: str) -> list[str]:
    """Words that stand in the same order in both, and are no name.

    Languages share many single words, and seldom two in a row.
    """
    tokens = _TOKEN.findall(source)
    runs = _copied_runs(tokens, _TOKEN.findall(translation))
    # The first word has a capital in any case, as each word of a headline has.
    is_common = [
        bool(_PLAIN_WORD.fullmatch(token, concurrent=False))
        and (token.islower() or not at or is_headline(source))
        for at, token in enumerate(tokens)
    ]
    phrases = []
    for start, end in runs:
        words = [at for at in range(start, end) if tokens[at][0].isalpha()]
        is_name = words and not is_common[words[-1]] and tokens[words[-1]][0].isupper()
        pairs = (at for at in range(start, end - 1) if is_common[at] and is_common[at + 1])
        if not is_name and next(pairs, None) is not None:
            phrases.append(" ".join(tokens[at] for at in words))
    copied = [at for start, end in runs for at in range(start, end) if tokens[at].isalpha()]
    small = [at for at in copied if tokens[at].islower()]
    if len(copied) > max(2, 0.7 * sum(map(str.isalpha, tokens))) and small[1:]:
        phrases.append(" ".join(tokens[at] for at in copied))
    return phrases


def _copied_runs(words: list[str], found: list[str]) -> list[tuple[int, int]]:
    ours, theirs = ([word.casefold() for word in side] for side in (words, found))
    blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [(block.a, block.a + block.size) for block in blocks if block.size]
