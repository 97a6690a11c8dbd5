"""What a model sees in place of a text that must not change: X1, X2 and so on."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import regex

LETTER = "X"  # Every vocabulary has it, and models copy it as they copy a name.
MASK = f"{LETTER}[0-9]+"  # For use in other patterns.

_FOUND = regex.compile(MASK)


class Mask(NamedTuple):
    number: int

    def __str__(self) -> str:
        return f"{LETTER}{self.number}"

    @staticmethod
    def find(text: str) -> "list[tuple[Mask, int, int]]":
        """Each with its start and its end."""
        if LETTER not in text:  # Far quicker than the pattern, and true of most texts.
            return []
        return [(Mask(int(x[0][1:])), x.start(), x.end()) for x in _FOUND.finditer(text)]

    @staticmethod
    def all_in(text: str) -> "list[Mask]":
        return [mask for mask, _, _ in Mask.find(text)]

    @staticmethod
    def replace(text: str, by: "Callable[[Mask], str]") -> str:
        return _FOUND.sub(lambda found: by(*Mask.all_in(found[0])), text)

    def respelled(self, text: str) -> str:
        """With the mask in place of a near miss, such as "x 1"."""
        return regex.sub(rf"(?i)\b{LETTER} ?{self.number}\b", str(self), text, count=1)


# The masks that stand for a count. That of a plural's form has a number which belongs to the form.
Counts = Mapping[Mask, int | None]
