"""The terms of a request: those of every --glossary, and then those of its client's glossary."""

import functools
import threading
import weakref
from collections.abc import Sequence

from t2t_keras.config.direction import Direction
from t2t_keras.server.glossaries import StoredGlossary
from t2t_keras.server.standing import StandingFiles
from t2t_keras.text.directions import best_directions
from t2t_keras.text.glossary import Glossary
from t2t_keras.translation.glossary_and_memory import read_terms

KEPT_READY = 16  # Clients' glossaries. Each holds a copy of the terms of every --glossary.


class Terms:
    def __init__(self, files: Sequence[str]) -> None:
        self.files = StandingFiles(files, read_terms)
        self._of_files = functools.cache(self._make_glossary)
        # Weak, so that what was made of a glossary is freed when it is changed or deleted.
        self._made = weakref.WeakKeyDictionary[StoredGlossary, dict[Direction, Glossary | None]]()
        self._lock = threading.Lock()

    def glossary(self, direction: Direction, stored: StoredGlossary | None) -> Glossary | None:
        if not stored:
            return self._of_files(direction)
        with self._lock:
            # Taken out and put back, so that the first is the one that was used longest ago.
            made = self._made[stored] = self._made.pop(stored, {})
            for unused in list(self._made)[:-KEPT_READY]:
                del self._made[unused]
        if direction not in made:
            made[direction] = self._make_glossary(direction, stored)
        return made[direction]

    def _make_glossary(
        self, direction: Direction, stored: StoredGlossary | None = None
    ) -> Glossary | None:
        terms = self.files.items(direction)
        terms += entries_for(stored, direction).items() if stored else ()
        return Glossary(terms, *direction) if terms else None


def entries_for(stored: StoredGlossary, direction: Direction) -> dict[str, str]:
    keys = list(map(Direction.stored_as, stored.dictionaries))
    fitting = best_directions(keys, direction)
    return stored.dictionaries[fitting[0].key] if fitting else {}
