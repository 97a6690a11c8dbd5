"""A SavedModel's masks and sentences in Python. A test holds `export/protection.py` equal."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

import regex

from t2t_keras.text import export_rules as rules
from t2t_keras.text.cleaning import Rewrites, rewrite
from t2t_keras.text.export_rules import CLOSE, CUT, DROPPED, GLUE, OPEN
from t2t_keras.text.masks import Mask
from t2t_keras.text.splitting import sentences_of

TEXT, MASKED, LAYOUT = range(3)

_MARK = regex.compile(f"([{OPEN}{CLOSE}])")
_NEEDS_SPACE = regex.compile(rules.NEEDS_SPACE)
_KEEPS_ITS_TURN = regex.compile(rules.KEEPS_ITS_TURN)
_NEVER_MASKED = regex.compile(rules.NEVER_MASKED)


class MaskedSentence(NamedTuple):
    text: str
    words: dict[Mask, str]
    space_before: str  # Between it and the last sentence of its line.

    def is_intact(self, translation: str) -> bool:
        """Whether the translation has each mask once."""
        return not self.words or sorted(Mask.all_in(translation)) == list(self.words)

    def put_back(self, translation: str) -> str:
        """With each word once, whatever became of its mask."""
        if not self.words:
            return translation
        lost = sorted(self.words.keys() - Mask.all_in(translation))
        if lost and Mask.find(self.text)[0][:2] == (lost[0], 0):
            translation = f"{lost.pop(0)} {translation}"
        if lost:
            translation += CUT + "".join(f" {mask}" for mask in lost)
        left = dict(self.words)
        in_turn = (word for word in self.words.values() if _KEEPS_ITS_TURN.fullmatch(word))

        def word_for(mask: Mask) -> str:
            word = left.pop(mask, DROPPED)
            return next(in_turn) if _KEEPS_ITS_TURN.fullmatch(word) else word

        translation = Mask.replace(rewrite(translation, rules.PLACING_LOST), word_for)
        return rewrite(translation, rules.AFTER_ALL)


def masked_sentences(
    text: str, unreadable: Callable[[Iterable[str]], list[str]], splits: bool
) -> list[MaskedSentence]:
    """What stands between two lines is a sentence too, of one mask."""
    text = rewrite(unicodedata.normalize("NFC", text), rules.BEFORE_ALL)
    unknown = [x for x in set(text) if unreadable([x]) and not _NEVER_MASKED.match(x)]
    masking = [*rules.MASKED]
    if unknown:
        masking.append(rules.marking_words_with(regex.escape("".join(unknown))))
    kinds = dict.fromkeys(_marked(text, masking), MASKED)
    kinds |= dict.fromkeys(_marked(text, rules.LAYOUT), LAYOUT)
    runs = itertools.groupby(enumerate(text), lambda each: kinds.get(each[0], TEXT))
    items = [(kind, "".join(character for _, character in run)) for kind, run in runs]
    lines = itertools.groupby(items, lambda item: item[0] == LAYOUT)
    return [each for _, line in lines for each in _sentences_of_line(list(line), splits)]


def _marked(text: str, markings: list[Rewrites]) -> set[int]:
    """The places of the characters that any of them marks."""
    places: set[int] = set()
    for marking in markings:
        at = depth = 0
        marked = rewrite(text, marking)
        for part in _MARK.split(marked) if OPEN in marked else ():
            if part in (OPEN, CLOSE):
                depth += 1 if part == OPEN else -1
                continue
            if depth:
                places.update(range(at, at + len(part)))
            at += len(part)
    return places


def _sentences_of_line(items: list[tuple[int, str]], splits: bool) -> list[MaskedSentence]:
    line, words = "", dict[Mask, str]()
    for number, (kind, text) in enumerate(items):
        if kind == TEXT:
            line += text
            continue
        following = items[number + 1][1] if number + 1 < len(items) else ""
        before, after = (GLUE if _NEEDS_SPACE.match(x) else "" for x in (line[-1:], following))
        mask = Mask(len(words) + 1)
        words[mask] = before + text + after
        line += f"{before}{mask}{after}".replace(GLUE, " ")
    return [
        MaskedSentence(
            text.strip(" "),
            {mask: words[mask] for mask in Mask.all_in(text)},
            " " if number else "",
        )
        for number, text in enumerate(sentences_of(line) if splits else [line])
    ]
