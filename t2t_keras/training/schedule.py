"""Learning rates. Like any Keras schedule, they count updates from 0."""

from typing import Any

import keras
import tensorflow as tf

from t2t_keras.config.training import TrainingConfig
from t2t_keras.layers.basic import register


@register
class ConstantSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """Rises in a straight line to `peak` over the warm-up, and stays there."""

    def __init__(self, peak: float, warmup_steps: int = 0) -> None:
        self.peak, self.warmup_steps = peak, warmup_steps

    def __call__(self, step: tf.Tensor | int) -> tf.Tensor:
        return self.peak * tf.minimum(self.warmups_done(step), 1.0)

    def warmups_done(self, step: tf.Tensor | int) -> tf.Tensor:
        return (tf.cast(step, tf.float32) + 1) / max(self.warmup_steps, 1)

    def get_config(self) -> dict[str, Any]:
        return {"peak": self.peak, "warmup_steps": self.warmup_steps}


@register
class PaperSchedule(ConstantSchedule):
    """d_model^-0.5 * min(step^-0.5, step * warmup_steps^-1.5), equation 3.

    That is a rise to a peak of (d_model * warmup_steps)^-0.5, and then a fall as step^-0.5.
    """

    @classmethod
    def for_model(cls, d_model: int, warmup_steps: int) -> "PaperSchedule":
        return cls((d_model * warmup_steps) ** -0.5, warmup_steps)

    def __call__(self, step: tf.Tensor | int) -> tf.Tensor:
        warmups = self.warmups_done(step)
        return self.peak * tf.minimum(warmups**-0.5, warmups)


def make_schedule(config: TrainingConfig, d_model: int) -> ConstantSchedule:
    """The part of the rate that depends on the step alone. `decay` gives the rest."""
    peak = config.learning_rate
    if peak is None:
        peak = PaperSchedule.for_model(d_model, config.warmup_steps).peak
    kind = PaperSchedule if config.schedule == "paper" else ConstantSchedule
    return kind(peak, config.warmup_steps)


def decay(config: TrainingConfig, share_done: float) -> float:
    """The linear schedule's factor. It follows the budget, which may be a time and not steps."""
    if config.schedule != "linear":
        return 1.0
    return min(1.0, (1 - share_done) / config.decay_share)
