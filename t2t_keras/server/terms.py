"""The terms of a request: those of every --glossary, and then those of its client's glossary."""

import functools
from collections.abc import Collection, Sequence

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.server.glossaries import StoredGlossary
from t2t_keras.text.directions import best_directions
from t2t_keras.text.glossary import Glossary
from t2t_keras.translation.glossary_and_memory import read_terms


class Terms:
    def __init__(self, files: Sequence[str]) -> None:
        self.files = files
        self.glossary = functools.lru_cache(maxsize=16)(self._make_glossary)
        self._standing = functools.cache(_read_terms)

    def check(self, directions: Collection[Direction]) -> None:
        """Each file has to suit a direction that is served."""
        for name in self.files:
            faults = [self._standing(name, direction)[1] for direction in directions]
            if faults and all(faults):
                raise UserError(faults[0])

    def _make_glossary(
        self, direction: Direction, stored: StoredGlossary | None
    ) -> Glossary | None:
        terms = [pair for name in self.files for pair in self._standing(name, direction)[0]]
        terms += entries_for(stored, direction).items() if stored else ()
        return Glossary(terms, *direction) if terms else None


def entries_for(stored: StoredGlossary, direction: Direction) -> dict[str, str]:
    keys = list(map(Direction.stored_as, stored.dictionaries))
    fitting = best_directions(keys, direction)
    return stored.dictionaries[fitting[0].key] if fitting else {}


def _read_terms(name: str, direction: Direction) -> tuple[list[tuple[str, str]], str]:
    """Or why the file has none for this direction."""
    try:
        return read_terms(name, direction), ""
    except UserError as error:
        return [], str(error)
