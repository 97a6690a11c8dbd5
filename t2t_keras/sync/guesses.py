"""Telling a draft that a tool guessed from another message from one that a person marked."""

import difflib
import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from t2t_keras.formats.document import Document, State, Unit
from t2t_keras.sync.lock import Record, digest
from t2t_keras.sync.messages import message_of, name_of
from t2t_keras.text.segments import Segment, written

LEAST_LIKENESS = 0.5  # msgmerge asks for 0.6, by a measure that is a little kinder than difflib's.


class Guess(NamedTuple):
    outdated: tuple[Segment, Segment] | None  # A person's pair that the file has nowhere else.
    clues: Sequence[Record]  # Those of the lock that show it.


class Guesses:
    def __init__(self, document: Document, records: Sequence[Record], is_gettext: bool) -> None:
        """msgmerge names the source of a guess only with --previous, so it needs other clues."""
        self.document, self.records, self.is_gettext = document, records, is_gettext

    def of(self, unit: Unit) -> Guess | None:
        """For a draft that the lock does not know."""
        assert unit.target
        source, target = written(unit.source), written(unit.target)
        twins = [x for x in self._finished.get(target, []) if message_of(x) != message_of(unit)]
        gone = self._gone.get(digest(target), [])
        is_named = unit.guessed_from not in ("", source)
        has_clues = bool(gone) or any(is_alike(source, written(each.source)) for each in twins)
        if not (is_named or self.is_gettext and has_clues):
            return None
        if twins or gone and not any(record.is_persons for record in gone):
            return Guess(None, gone)
        return Guess(([unit.guessed_from], unit.target), gone)

    @functools.cached_property
    def _finished(self) -> dict[str, list[Unit]]:
        """By their translations."""
        units = [unit for unit in self.document.units if unit.state is not State.DRAFT]
        found = defaultdict(list)
        for unit in [*units, *self.document.obsolete]:
            found[written(unit.target or [])].append(unit)
        return found

    @functools.cached_property
    def _gone(self) -> dict[str, list[Record]]:
        """By the digests of their translations. msgmerge drops a message that it guessed from."""
        names = set(map(name_of, self.document.units))
        found = defaultdict(list)
        for record in self.records:
            if record.name not in names:
                found[record.text].append(record)
        return found


def is_alike(one: str, other: str) -> bool:
    return difflib.SequenceMatcher(None, one, other, autojunk=False).ratio() >= LEAST_LIKENESS
