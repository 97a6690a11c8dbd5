"""What changed in the course of a run, and at which step."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from t2t_keras.config.run import RunConfig

# These say how a run is watched and how it ends, and not how it learns.
UNTRACKED = ("log_steps", "checkpoint_minutes", "average_checkpoints", "keep_checkpoints", "blend")

Value = bool | int | float | str | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Change:
    """A flag's new value, or a `note` on something that no flag sets."""

    step: int  # The last one before the change.
    flag: str = ""
    old: Value = None
    new: Value = None
    note: str = ""

    def __str__(self) -> str:
        return f"After step {self.step:,}: {self.note or describe(self.flag, self.old, self.new)}"


def describe(flag: str, old: Any, new: Any) -> str:
    def shown(value: Any) -> str:
        value = " ".join(value) if isinstance(value, tuple) else value
        return "unset" if value in (None, "") else str(value)

    return f"--{flag} was {shown(old)} and is {shown(new)}"


def tracked_settings(config: RunConfig) -> dict[str, Value]:
    """Those that a resumed run may change, and that bear on what it learns."""
    training = {k: v for k, v in config.training.to_dict().items() if k not in UNTRACKED}
    return training | {
        "dropout": config.model.dropout,
        "attention_dropout": config.model.attention_dropout,
        "activation_dropout": config.model.activation_dropout,
        "attention": config.model.attention,
        "precision": config.hardware.precision,
        "deterministic": config.hardware.deterministic,
    }


def undone(settings: Mapping[str, Any], changes: Sequence[Change]) -> dict[str, Any]:
    """The settings as they were before these changes."""
    earlier = {change.flag: change.old for change in reversed(changes) if change.flag in settings}
    return {**settings, **earlier}


def changes_on_resuming(
    recorded: Sequence[Change], old: RunConfig, new: RunConfig, step: int
) -> tuple[list[Change], list[Change]]:
    """The recorded changes that stay, and those that resuming at `step` adds."""
    # No saved step was trained under these, so they are no part of the run.
    void = [change for change in recorded if change.flag and change.step >= step]
    before = undone(tracked_settings(old), void)
    added = [
        Change(step=step, flag=flag, old=before[flag], new=value)
        for flag, value in tracked_settings(new).items()
        if before[flag] != value
    ]
    return [change for change in recorded if change not in void], added
