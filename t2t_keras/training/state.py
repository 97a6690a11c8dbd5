"""All that a run must remember besides weights and optimiser, and how far along it is."""

import dataclasses
from typing import Any, Self

from t2t_keras.config.training import TrainingConfig
from t2t_keras.storage.checkpoints import STATE
from t2t_keras.storage.formats import convert
from t2t_keras.training.data.updates import Place


@dataclasses.dataclass
class Totals:
    """Since the last row of metrics."""

    tokens: int = 0
    seconds: float = 0.0
    loss: float = 0.0
    cross_entropy: float = 0.0
    added_loss: float = 0.0


@dataclasses.dataclass
class Baseline:
    """How the parent scored, before the first update."""

    dev: float | None  # None once the run goes by another metric.
    test: dict[str, float]
    trial: dict[str, Any]  # The test set and the search.


@dataclasses.dataclass
class State:
    step: int = 0
    place: Place = Place()
    pairs_seen: int = 0
    seconds: float = 0.0
    flops: float = 0.0
    # By flag: the limits that the decay is planned for, and what was spent when it was planned.
    limits: dict[str, float] = dataclasses.field(default_factory=dict)
    planned_at: dict[str, float] = dataclasses.field(default_factory=dict)
    metric: str = ""  # That of the scores here. The task's own, if none is named.
    best_bleu: float | None = None  # Or whichever score `metric` is.
    best_step: int = 0
    validations: int = 0
    validations_since_best: int = 0
    chosen_step: int = 0  # A callback put the weights of its choice there.
    baseline: Baseline | None = None
    scheduled_checkpoints: list[int] = dataclasses.field(default_factory=list)
    totals: Totals = dataclasses.field(default_factory=Totals)
    log_sizes: dict[str, int] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        counts = [*self.place, self.pairs_seen, self.totals.tokens, *self.log_sizes.values()]
        if min(counts) < 0 or self.limits.keys() - self.planned_at.keys():
            raise ValueError("no run can reach this state")

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        return convert(values, cls, STATE)

    def forget_scores(self) -> None:
        """The best step stays the best until the next validation."""
        self.best_bleu, self.validations_since_best = None, 0
        if self.baseline:
            self.baseline.dev = None

    def end_with_this_step(self) -> None:
        """Its weights are the final model, whatever was the best or was to be averaged."""
        self.best_bleu, self.best_step, self.chosen_step = None, self.step, self.step

    def note_validation(self, score: float) -> None:
        self.validations += 1
        if self.best_bleu is None or score > self.best_bleu:
            self.best_bleu, self.best_step, self.validations_since_best = score, self.step, 0
        else:
            self.validations_since_best += 1


class Budget:
    """The limits of a run. It stops at the first."""

    def __init__(self, config: TrainingConfig, pairs: int, state: State) -> None:
        self.patience, self.pairs, self.state = config.patience, pairs, state
        self.is_stopped = False  # By a callback. It is not stored, so the run can go on without it.
        limits = {
            "train_steps": config.step_limit,
            "train_epochs": config.train_epochs,
            "train_minutes": config.train_minutes,
        }
        self.limits: dict[str, float] = {flag: limit for flag, limit in limits.items() if limit}
        if self.limits != state.limits:
            state.limits, state.planned_at = self.limits, self.spent()

    def spent(self) -> dict[str, float]:
        return {
            "train_steps": self.state.step,
            "train_epochs": self.state.pairs_seen / self.pairs,
            "train_minutes": self.state.seconds / 60,
        }

    def reached(self) -> str | None:
        """The flag that ends the run now, if one does."""
        spent = self.spent()
        for flag, limit in self.limits.items():
            if spent[flag] >= limit:
                return f"--{flag}={limit:.10g}"
        if self.patience and self.state.validations_since_best >= self.patience:
            return f"--patience={self.patience}"
        return "a callback's stop_training" if self.is_stopped else None

    def share_done(self) -> float:
        """Of the whole run, from 0 to 1."""
        return self._share(dict.fromkeys(self.limits, 0.0))

    def share_of_plan(self) -> float:
        """The same, counted from when the limits last changed."""
        return self._share(self.state.planned_at)

    def _share(self, start: dict[str, float]) -> float:
        if self.reached():
            return 1.0
        spent = self.spent()
        return max(
            (spent[flag] - start[flag]) / (limit - start[flag])
            for flag, limit in self.limits.items()
        )
