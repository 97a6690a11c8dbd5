"""Putting the codes that the model never saw around the right words of its translation."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from t2t_keras.text.alignment import Alignment
from t2t_keras.text.segments import Code, Role


class Mark(NamedTuple):
    at: int  # In characters.
    code: Code


@dataclasses.dataclass
class _Node:
    """A pair of codes with all that they hold, or one code alone."""

    first: Mark
    last: Mark | None = None
    children: list["_Node"] = dataclasses.field(default_factory=list)

    def codes(self) -> list[Code]:
        inner = [code for child in self.children for code in child.codes()]
        return [self.first.code, *inner, *([self.last.code] if self.last else [])]


def place(marks: Sequence[Mark], alignment: Alignment) -> list[Mark]:
    """The same codes in the target, in its order. A span holds the same codes as it did."""
    stack: list[list[_Node]] = [[]]
    for mark in marks:
        if mark.code.role is Role.CLOSE:
            stack.pop()
            stack[-1][-1].last = mark
            continue
        if stack[-1] and _are_a_pair(stack[-1][-1], mark, alignment.source):
            stack[-1][-1].last = mark
            continue
        stack[-1].append(node := _Node(mark))
        if mark.code.role is Role.OPEN:
            stack.append(node.children)
    return _place(stack[0], alignment, range(len(alignment.tokens)), (0, len(alignment.target)))


def _are_a_pair(earlier: _Node, mark: Mark, source: str) -> bool:
    """Two lone codes that hug some words, as Weblate sends <b> and </b>, stay around them."""
    first = earlier.first
    if earlier.last or {first.code.role, mark.code.role} != {Role.POINT}:
        return False
    inside, before = source[first.at : mark.at], source[first.at - 1 : first.at]
    is_hugged = inside[:1].isalnum() and not inside[-1].isspace()
    return is_hugged and not before.strip() and "\n" not in inside


def _place(
    nodes: list[_Node], alignment: Alignment, tokens: range, bounds: tuple[int, int]
) -> list[Mark]:
    """Spans take their tokens first, the surest first. The other codes go between them."""
    if not nodes:
        return []
    is_free = np.zeros(len(alignment.tokens) + 1, bool)
    is_free[tokens.start : tokens.stop] = True
    is_joined = np.zeros_like(is_free)  # To the token before it, in one span.

    def span(number: int) -> tuple[float, int, int] | None:
        first, last = nodes[number].first, nodes[number].last
        has_text = last and alignment.source[first.at : last.at].strip(" ")
        return alignment.span(first.at, last.at, is_free) if last and has_text else None

    placed: dict[int, list[Mark]] = {}
    sureness = {number: found[0] for number in range(len(nodes)) if (found := span(number))}
    for number in sorted(sureness, key=lambda number: -sureness[number]):
        if (found := span(number)) and (last := nodes[number].last):
            _, low, high = found
            is_free[low:high], is_joined[low + 1 : high] = False, True
            start, end = int(alignment.tokens[low, 0]), int(alignment.tokens[high - 1, 1])
            inner = _place(nodes[number].children, alignment, range(low, high), (start, end))
            placed[number] = [Mark(start, nodes[number].first.code), *inner, Mark(end, last.code)]

    token, at = tokens.start, bounds[0]  # These keep their order among themselves.
    for number, node in enumerate(nodes):
        if number not in placed:
            token = min(max(token, alignment.cut(node.first.at)), tokens.stop)
            while is_joined[token] or _would_cut_word(node, alignment, token, tokens.stop):
                token += 1
            at = min(max(at, _character_at(token, node.first, alignment)), bounds[1])
            placed[number] = [Mark(at, code) for code in node.codes()]
    order = sorted(placed, key=lambda n: (placed[n][0].at, placed[n][-1].at, n))
    return [mark for number in order for mark in placed[number]]


def _would_cut_word(node: _Node, alignment: Alignment, token: int, stop: int) -> bool:
    """A code that stands for a space takes the place of one, if the language has any."""
    if node.first.code.role is not Role.SPACE or not 0 < token < stop:
        return False
    end = alignment.tokens[token - 1, 1]
    return bool(end == alignment.tokens[token, 0] and " " in alignment.target[end : end + 40])


def _character_at(token: int, mark: Mark, alignment: Alignment) -> int:
    """Before that token: next to it, or next to the one before, as in the source."""
    if alignment.source[mark.at - 1 : mark.at] == " " and mark.code.role is not Role.SPACE:
        is_last = token == len(alignment.tokens)
        return len(alignment.target) if is_last else int(alignment.tokens[token, 0])
    return int(alignment.tokens[token - 1, 1]) if token else 0
