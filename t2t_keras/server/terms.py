"""The terms of a request: those of every --glossary, and then those of its client's glossary."""

import functools
from collections.abc import Sequence

from t2t_keras.config.direction import Direction
from t2t_keras.server.glossaries import StoredGlossary
from t2t_keras.server.standing import StandingFiles
from t2t_keras.text.directions import best_directions
from t2t_keras.text.glossary import Glossary
from t2t_keras.translation.glossary_and_memory import read_terms


class Terms:
    def __init__(self, files: Sequence[str]) -> None:
        self.files = StandingFiles(files, read_terms)
        self.glossary = functools.lru_cache(maxsize=16)(self._make_glossary)

    def _make_glossary(
        self, direction: Direction, stored: StoredGlossary | None
    ) -> Glossary | None:
        terms = self.files.items(direction)
        terms += entries_for(stored, direction).items() if stored else ()
        return Glossary(terms, *direction) if terms else None


def entries_for(stored: StoredGlossary, direction: Direction) -> dict[str, str]:
    keys = list(map(Direction.stored_as, stored.dictionaries))
    fitting = best_directions(keys, direction)
    return stored.dictionaries[fitting[0].key] if fitting else {}
