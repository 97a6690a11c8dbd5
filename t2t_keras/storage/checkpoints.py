"""Checkpoints: checkpoints/step-N/ with weights.npz, optimizer.npz and state.json."""

import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import PARTIAL, atomic, remove, write_json
from t2t_keras.model.weights import Weights
from t2t_keras.storage.formats import DamagedError, convert, read_arrays, read_json, write_arrays

WEIGHTS, OPTIMIZER, STATE = "weights.npz", "optimizer.npz", "state.json"
NAME = re.compile(r"step-([0-9]+)")

log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    step: int
    weights: Weights
    optimizer: Weights
    state: dict[str, Any]


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        names = (NAME.fullmatch(path.name) for path in self.folder.glob("step-*"))
        return sorted(int(name[1]) for name in names if name)

    def path(self, step: int) -> Path:
        return self.folder / f"step-{step:07d}"

    def save(
        self, step: int, weights: Mapping[str, Any], optimizer: Mapping[str, Any], state: object
    ) -> None:
        with atomic(self.path(step)) as partial:
            partial.mkdir()
            write_arrays(partial / WEIGHTS, weights)
            write_arrays(partial / OPTIMIZER, optimizer)
            write_json(partial / STATE, state)

    def newest(self, with_optimizer: bool = True, state_kind: type = dict) -> Checkpoint:
        """The newest checkpoint that is whole, and whose state can be read as `state_kind`."""
        damaged: list[DamagedError] = []
        for step in reversed(self.steps()):
            try:
                checkpoint = self._read(step, with_optimizer, state_kind)
            except DamagedError as error:
                damaged.append(error)
                continue
            for each in damaged:
                _pass_over(each)
            return checkpoint
        raise UserError(
            f"Every checkpoint in {self.folder} is damaged, the newest in "
            f"{damaged[0].path if damaged else 'all files'}: restore one from a copy, or train "
            "into another --model_dir."
        )

    def named(self, name: str) -> Checkpoint:
        """Without the optimiser's state. step-0001000 may be written as step-1000."""
        match, steps = NAME.fullmatch(name), self.steps()
        if match and int(match[1]) in steps:
            return self._read(int(match[1]), with_optimizer=False, state_kind=dict)
        if not steps:
            raise UserError(f"{self.folder} has no checkpoint: give its run's folder.")
        listed = ", ".join(self.path(step).name for step in steps)
        if not name:
            raise UserError(
                f"{self.folder} is a folder of checkpoints: give one of {listed} in it."
            )
        raise UserError(
            f"{self.folder} has no {name}: give one of {listed}, or train with a higher "
            "--keep_checkpoints."
        )

    def _read(self, step: int, with_optimizer: bool, state_kind: type) -> Checkpoint:
        path = self.path(step)
        state = read_json(path / STATE)
        convert(state, state_kind, path / STATE)
        if state.get("step") != step or "place" not in state:
            raise DamagedError(path / STATE)
        optimizer = read_arrays(path / OPTIMIZER) if with_optimizer else {}
        return Checkpoint(step, read_arrays(path / WEIGHTS), optimizer, state)

    def average(self, steps: Sequence[int]) -> tuple[Weights, list[int]]:
        """The mean weights of these checkpoints, and the steps of those that were whole."""
        total: Weights = {}
        used = []
        for step in steps:
            try:
                arrays = read_arrays(self.path(step) / WEIGHTS)
                for name in list(arrays):
                    total[name] = total.get(name, 0) + arrays.pop(name).astype(np.float64)
                used.append(step)
            except DamagedError as error:
                _pass_over(error)
        if not used:
            newest = self.newest(with_optimizer=False)
            return newest.weights, [newest.step]
        return {
            name: (total.pop(name) / len(used)).astype(np.float32) for name in list(total)
        }, used

    def set_aside_after(self, step: int) -> None:
        """Free the names of later, damaged checkpoints, which training will reach again."""
        for later in self.steps():
            if later > step:
                aside = self.folder / f"damaged-{self.path(later).name}"
                remove(aside)
                self.path(later).rename(aside)

    def keep_only(self, steps: set[int]) -> None:
        # Renamed first, so that a crash cannot leave half a checkpoint under a real name.
        for step in set(self.steps()) - steps:
            self.path(step).rename(self.folder / f".old-{step}{PARTIAL}")
        for leftover in self.folder.glob(f".*{PARTIAL}"):
            remove(leftover)


def _pass_over(error: DamagedError) -> None:
    log.warning(f"{error.path} is damaged, so that checkpoint is skipped.")
