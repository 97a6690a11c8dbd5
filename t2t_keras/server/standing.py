"""The files of --glossary or --memory, which apply to every request in the directions they have."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Generic, TypeVar

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction

Item = TypeVar("Item")


class StandingFiles(Generic[Item]):
    def __init__(self, names: Sequence[str], read: Callable[[str, Direction], list[Item]]) -> None:
        self.names, self._read = names, read
        self._items_or_fault = functools.cache(self._try_to_read)

    def items(self, direction: Direction) -> list[Item]:
        return [item for name in self.names for item in self._items_or_fault(name, direction)[0]]

    def check(self, directions: Collection[Direction]) -> None:
        """Each file has to suit a direction that is served."""
        for name in self.names:
            faults = [self._items_or_fault(name, direction)[1] for direction in directions]
            if faults and all(faults):
                raise UserError(faults[0])

    def _try_to_read(self, name: str, direction: Direction) -> tuple[list[Item], str]:
        try:
            return self._read(name, direction), ""
        except UserError as error:
            return [], str(error)
