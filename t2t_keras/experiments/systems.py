"""Systems: the runs that differ in nothing but their seed, scored and tested together."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from t2t_keras.evaluation.tasks import final_scores
from t2t_keras.experiments.compared import Run
from t2t_keras.experiments.significance import SeedScores, p_value

SEED_SUFFIX = re.compile(r"_seed_\d+$")  # Of a run's name.
SEEDS = ("seed", "data_seed")
PARTS = 25  # The test set is dealt into this many, to see how a score varies with the sentences.


@dataclasses.dataclass
class System:
    runs: list[Run]  # All have ended.

    @property
    def name(self) -> str:
        return SEED_SUFFIX.sub("", self.runs[0].name)

    @property
    def seeds(self) -> list[int]:
        return [run.info.settings.training.seed for run in self.runs]

    def takes(self, run: Run) -> bool:
        """A seed that comes again is no new sample of training, so it begins another system."""
        differences = [run.settings_unlike(own).keys() for own in self.runs]
        return all(names and names <= set(SEEDS) for names in differences)

    @cached_property
    def scores(self) -> dict[str, SeedScores]:
        """By the name of the score."""
        whole = [_scores(run, slice(None)) for run in self.runs]
        parts = [[_scores(run, lines) for lines in _parts(run)] for run in self.runs]
        return {
            name: SeedScores(
                np.array([scores[name] for scores in whole]),
                np.array([[scores[name] for scores in of_run] for of_run in parts]),
            )
            for name in whole[0]
        }

    def mean(self, score: str) -> float:
        return float(self.scores[score].whole.mean())

    def deviation(self, score: str) -> float | None:
        """The sample standard deviation over the seeds."""
        return float(self.scores[score].whole.std(ddof=1)) if len(self.runs) > 1 else None

    def against(self, baseline: "System") -> dict[str, tuple[float, float | None]]:
        """For each score that both have, the gain over `baseline` and its p-value."""
        return {
            name: (self.mean(name) - baseline.mean(name), p_value(baseline.scores[name], own))
            for name, own in self.scores.items()
            if name in baseline.scores
        }


def systems_of(runs: Sequence[Run]) -> list[System]:
    """In the order of their first runs."""
    systems: list[System] = []
    for run in runs:
        if not run.tested:
            continue
        if own := next((system for system in systems if system.takes(run)), None):
            own.runs.append(run)
        else:
            systems.append(System([run]))
    return systems


def as_json(systems: Sequence[System]) -> dict[str, Any]:
    """Each system's scores, and a test of every two systems."""
    comparisons = [
        {"baseline": baseline.name, "system": system.name}
        | {
            name: {"difference": difference, "p_value": p}
            for name, (difference, p) in system.against(baseline).items()
        }
        for baseline, system in itertools.combinations(systems, 2)
    ]
    return {"systems": [_described(system) for system in systems], "comparisons": comparisons}


def _described(system: System) -> dict[str, Any]:
    runs = [run.name for run in system.runs]
    return {"name": system.name, "runs": runs, "seeds": system.seeds} | {
        name: {
            "mean": system.mean(name),
            "deviation": system.deviation(name),
            "by_seed": scores.whole.tolist(),
        }
        for name, scores in system.scores.items()
    }


def _parts(run: Run) -> list[slice]:
    assert run.tested
    count = min(PARTS, len(run.tested.outputs))
    return [slice(first, None, count) for first in range(count)]


def _scores(run: Run, lines: slice) -> dict[str, float]:
    assert run.tested
    outputs, references = run.tested.outputs[lines], run.tested.references[lines]
    return final_scores(run.info.model_info(0), outputs, references, run.metric)[0]
