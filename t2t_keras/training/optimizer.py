"""Adam (section 5.3) and dynamic loss scaling.

Keras's own clip and look for overflow before gradients are summed over replicas, and cannot be
compiled into one kernel under a strategy. These take the summed gradient.
"""

from collections.abc import Mapping

import tensorflow as tf
from tensorflow import Tensor

Variables = Mapping[str, tf.Variable]

BETA_1, BETA_2, EPSILON = 0.9, 0.98, 1e-9


def new_variable(value: Tensor | float) -> tf.Variable:
    return tf.Variable(value, trainable=False)


def new_counter() -> tf.Variable:
    # An int32 variable would stay on the host, out of reach of XLA on a GPU.
    return new_variable(tf.constant(0, tf.int64))


class Adam:
    def __init__(self, weights: Variables, weight_decay: float = 0.0) -> None:
        self.weights, self.weight_decay = weights, weight_decay
        self.variables = {"adam/updates": new_counter()}
        for name, weight in weights.items():
            for moment in "mv":
                self.variables[f"adam/{moment}/{name}"] = new_variable(tf.zeros(weight.shape))

    def apply(self, gradients: Mapping[str, Tensor], rate: Tensor, finite: Tensor) -> None:
        """One update, or none at all unless `finite`."""
        taken = tf.cast(finite, tf.float32)
        updates = self.variables["adam/updates"].assign_add(tf.cast(finite, tf.int64))
        t = tf.cast(tf.maximum(updates, 1), tf.float32)
        step_size = taken * rate * tf.sqrt(1 - BETA_2**t) / (1 - BETA_1**t)
        for name, weight in self.weights.items():
            gradient = tf.where(finite, gradients[name], 0.0)
            m, v = (self.variables[f"adam/{moment}/{name}"] for moment in "mv")
            new_m = m + taken * (1 - BETA_1) * (gradient - m)
            new_v = v + taken * (1 - BETA_2) * (tf.square(gradient) - v)
            change = step_size * new_m / (tf.sqrt(new_v) + EPSILON)
            if self.weight_decay and weight.shape.rank == 2:
                change += taken * rate * self.weight_decay * weight
            m.assign(new_m)
            v.assign(new_v)
            weight.assign_sub(change)


class LossScale:
    """Multiplies the loss so that small float16 gradients survive. It halves at an overflow,
    and doubles after a long run without one. Every precision stores it, so that a run can resume
    in another."""

    INITIAL, GROWTH_STEPS = 2.0**15, 2000

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._scale, self._good_steps = new_variable(self.INITIAL), new_counter()
        self.variables = {"loss_scale/scale": self._scale, "loss_scale/good": self._good_steps}

    def value(self) -> Tensor:
        return tf.convert_to_tensor(self._scale if self.enabled else 1.0)

    def update(self, finite: Tensor) -> None:
        if self.enabled:
            good_steps = (self._good_steps + 1) * tf.cast(finite, tf.int64)
            grow = good_steps >= self.GROWTH_STEPS
            self._scale.assign(self._scale * tf.where(finite, tf.where(grow, 2.0, 1.0), 0.5))
            self._good_steps.assign(good_steps % self.GROWTH_STEPS)
