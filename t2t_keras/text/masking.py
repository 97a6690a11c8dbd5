"""A segment as the plain text that a model reads, and a translation of that as a segment again."""

import dataclasses
import itertools
from collections.abc import Sequence

import regex

from t2t_keras.text.attached import ungrouped, with_attached_spans, with_siblings_apart
from t2t_keras.text.masks import LETTER, MASK, Counts, Mask
from t2t_keras.text.parsing import Parser
from t2t_keras.text.placeholders import EMOJI, is_count, is_positional
from t2t_keras.text.placing import Mark
from t2t_keras.text.segments import Code, Role, Segment, written

_UNSPACED_WORD = regex.compile(r"[\p{LC}\d]")
_NEXT_WORD = regex.compile(r" \pL")


@dataclasses.dataclass
class Word:
    """What a mask stands for. The model gets it as a word of its own, with spaces if need be."""

    codes: Segment
    space_before: bool = False
    space_after: bool = False


class Masked:
    """In `text`, mask Xn is `words[n - 1]` and each line's end is one of `breaks`."""

    def __init__(self, segment: Segment, is_xml: bool = False) -> None:
        segment = with_siblings_apart(with_attached_spans(segment), is_xml)
        self.text = ""
        self.words: list[Word] = []
        self.breaks: list[Code] = []
        self.marks: list[Mark] = []
        self._is_after_mask = False
        for number, item in enumerate(segment):
            if isinstance(item, str):
                self._add_text(item)
            else:
                self._add_code(item, _next_character(segment, number))

    @property
    def counts(self) -> Counts:
        """Outside a plural, only a count that stands before a word."""
        counts: dict[Mask, int | None] = {}
        for mask, _, end in Mask.find(self.text):
            word = self.words[mask.number - 1]
            code, *others = word.codes
            if isinstance(code, Code) and not others:
                is_before_word = not word.space_after and _NEXT_WORD.match(self.text, end)
                if code.count is not None or is_before_word and is_count(code):
                    counts[mask] = code.count
        return counts

    def _add_text(self, text: str) -> None:
        if self._is_after_mask and _UNSPACED_WORD.match(text):
            self.words[-1].space_after, text = True, f" {text}"
        elif self.text.endswith(LETTER) and text[0].isdecimal():  # As in X<sub>1</sub>, no mask.
            text = f" {text}"
        self.text += text
        self._is_after_mask = False

    def _add_code(self, code: Code, after: str) -> None:
        before = self.text[-1:]
        role = _role_between(before, code, after)
        if role is Role.WORD:
            if self._is_after_mask and not (self.marks and self.marks[-1].at == len(self.text)):
                self.words[-1].codes.append(code)
                return
            self.words.append(Word([code], bool(_UNSPACED_WORD.match(before))))
            self.text += " " * self.words[-1].space_before + str(Mask(len(self.words)))
            self._is_after_mask = True
        elif role is Role.BREAK:
            self.breaks.append(code)
            self.text, self._is_after_mask = self.text + "\n", False
        else:
            seen = code if role is code.role else _Read(role, node=code)
            self.marks.append(Mark(len(self.text), seen))
            if role is Role.SPACE:
                self._add_text(" ")

    def unmasked(self, text: str, marks: Sequence[Mark]) -> tuple[Segment, bool]:
        """`text` has each mask and each line's end once. And whether masks had to change places."""
        masks = list(regex.finditer(rf"({MASK})|\n", text))
        words = [self.words[mask.number - 1] for mask in Mask.all_in(text)]
        ordered = self._in_order(words)
        edits: list[tuple[int, int, Segment]]
        edits = [(at, at + _spaces_taken(text, at, code), [_unread(code)]) for at, code in marks]
        next_word, next_break = iter(ordered), iter(self.breaks)
        for mask in masks:
            word = next(next_word) if mask[1] else Word([next(next_break)])
            start = mask.start() - (word.space_before and text[: mask.start()].endswith(" "))
            end = mask.end() + (word.space_after and text.startswith(" ", mask.end()))
            edits += [
                (start, mask.start(), []),
                (mask.start(), mask.end(), word.codes),
                (mask.end(), end, []),
            ]
        items: Segment = []
        done = 0
        # A mark at the start of a mask comes before it.
        for start, end, codes in sorted(edits, key=lambda edit: edit[0]):
            items += [text[done:start], *codes]
            done = max(done, end)
        return ungrouped([*items, text[done:]]), any(
            a is not b for a, b in zip(words, ordered, strict=True)
        )

    def _in_order(self, words: list[Word]) -> list[Word]:
        def is_fixed(word: Word) -> bool:
            return any(isinstance(code, Code) and is_positional(code) for code in word.codes)

        fixed = filter(is_fixed, self.words)
        ordered = [next(fixed) if is_fixed(word) else word for word in words]
        # Two %s may change places, as nothing changes by that.
        is_same = all(
            written(ungrouped(a.codes)) == written(ungrouped(b.codes))
            for a, b in zip(words, ordered, strict=True)
        )
        return words if is_same else ordered


class _Read(Code):
    """A code in the role that its neighbours give it. `node` is the code itself."""


def _unread(code: Code) -> Code:
    return code.node if isinstance(code, _Read) else code


def _role_between(before: str, code: Code, after: str) -> Role:
    if code.role is Role.WORD and code.text and EMOJI.fullmatch(code.text):
        # At either end it is no part of the sentence.
        return Role.BREAK if before in ("", "\n") or after in ("", "\n") else Role.WORD
    if code.role is not Role.LONE:
        return code.role
    if after.isalnum():
        return Role.SPACE if before.strip() else Role.POINT
    return Role.POINT if before.isalnum() or before in tuple(".!?") else Role.WORD


def _next_character(segment: Segment, number: int) -> str:
    for item in map(segment.__getitem__, range(number + 1, min(number + 9, len(segment)))):
        if isinstance(item, str):
            return item[0]
        if item.role in (Role.WORD, Role.BREAK, Role.SPACE):
            return "\n" if item.role is Role.BREAK else " "
    return ""


def _spaces_taken(text: str, at: int, code: Code) -> int:
    return int(code.role is Role.SPACE and text.startswith(" ", at))


def masked_pair(source: str, target: str, parse: Parser) -> tuple[str, str]:
    """A training pair with the same masks on both sides. What only one side has stays text."""
    sides = Masked(parse([source])), Masked(parse([target]))
    texts = [[written(ungrouped(word.codes)) for word in side.words] for side in sides]
    names: list[list[str]] = [list(each) for each in texts]
    count = itertools.count(1)
    for number, text in enumerate(texts[0]):
        if text in texts[1]:
            other = texts[1].index(text)
            texts[1][other] = ""
            names[0][number] = names[1][other] = str(Mask(next(count)))

    def with_names(text: str, own: list[str]) -> str:
        return " ".join(Mask.replace(text, lambda mask: own[mask.number - 1]).split())

    return with_names(sides[0].text, names[0]) or source, with_names(
        sides[1].text, names[1]
    ) or target
