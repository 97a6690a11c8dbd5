"""A run's training pairs as sets: one for each direction and weight, and those that it makes."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.texts import Texts


class Part(NamedTuple):
    texts: Texts
    direction: int = 0  # Which of the run's.
    group: int = 0  # Which of `--train_weights` it has, with all other parts of that group.
    tag: str = ""  # What marks its sources, after the direction's prefix.


@dataclass(frozen=True)
class Mixture:
    """One or more sets, which together read as one `Texts` does."""

    name: str
    parts: list[Part]
    held: list[Texts]  # For each direction, the set that has its dev and test pairs.
    weights: tuple[float, ...] = ()

    @property
    def count(self) -> int:
        return sum(part.texts.count for part in self.parts)

    @property
    def digest(self) -> str:
        if len(self.parts) == 1:  # Runs of one set have stored this digest.
            return self.parts[0].texts.digest
        described = [(part.texts.digest, *part[1:]) for part in self.parts], self.weights
        return hashlib.sha256(repr(described).encode()).hexdigest()

    @property
    def languages(self) -> tuple[str, str]:
        """Those that all directions have in common."""
        sides = zip(*(texts.languages for texts in self.held), strict=True)
        source, target = (side[0] if len(set(side)) == 1 else "" for side in sides)
        return source, target

    @property
    def dev(self) -> list[Pair]:
        return [pair for texts in self.held for pair in texts.dev]

    @property
    def test(self) -> list[Pair]:
        return [pair for texts in self.held for pair in texts.test]

    @property
    def reading_changes(self) -> str:
        return self.held[0].reading_changes

    def sample(self, size: int, seed: int) -> Iterator[Pair]:
        for part in self.parts:
            yield from part.texts.sample(-(-size * part.texts.count // self.count), seed)
