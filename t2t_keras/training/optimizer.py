"""Any Keras optimiser on a gradient that is already summed over replicas, and loss scaling.

Left to itself, Keras clips and looks for overflow before that sum, and cannot be compiled into one
kernel under a strategy.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.training import ADAM_FAMILY, TrainingConfig
from t2t_keras.training.adam import Adam, Muon
from t2t_keras.training.low_rank import LowRank

plugins.PARTS["optimizer"].update(adam=Adam, muon=Muon)
plugins.PARTS["optimizer"].update(
    (name.lower(), kind)
    for name, kind in vars(keras.optimizers).items()
    if name.lower() in plugins.KERAS_OPTIMIZERS and isinstance(kind, type)
)

# Options of a Keras optimiser that would not work here, and the flag that does their job.
REPLACED_OPTIONS = {
    "use_ema": "--average_checkpoints",
    "gradient_accumulation_steps": "--batch_tokens",
    "loss_scale_factor": "--precision=mixed_float16",
    "inner_optimizer": "--precision=mixed_float16",
}


class Optimizer:
    """Updates `weights`, from the gradients of `learned`. A checkpoint keeps its `variables`."""

    def __init__(
        self, config: TrainingConfig, weights: Mapping[str, keras.Variable], model: keras.Model
    ) -> None:
        self.low_rank = LowRank(model, weights, config.lora_rank)
        whole = {name: w for name, w in weights.items() if name not in self.low_rank.kernels}
        self.learned = whole | self.low_rank.factors
        for name, weight in self.learned.items():
            weight._path = name  # An optimiser tells weights apart by their paths.
        with tf.variable_creator_scope(_without_aggregation):
            self.keras = _make(config, model.compute_dtype)
            if config.weight_decay:
                self.keras.weight_decay = config.weight_decay
                vectors = [weight for weight in self.learned.values() if weight.ndim < 2]
                self.keras.exclude_from_weight_decay(vectors)
            self.keras.build(list(self.learned.values()))
        self.variables = {f"{config.optimizer}/{k}": v.value for k, v in _state(self.keras).items()}
        self.variables |= {f"lora/{k}": v.value for k, v in self.low_rank.factors.items()}
        self._changing = [*(weight.value for weight in weights.values()), *self.variables.values()]

    def apply(self, gradients: Mapping[str, Tensor], rate: Tensor) -> None:
        self.keras.learning_rate.assign(rate)
        with self.low_rank.merging():
            self.keras.apply([gradients[name] for name in self.learned], self.learned.values())

    def apply_if(self, finite: Tensor, gradients: Mapping[str, Tensor], rate: Tensor) -> None:
        before = [variable.read_value() for variable in self._changing]
        self.apply(gradients, rate)
        for variable, old in zip(self._changing, before, strict=True):
            variable.assign(tf.where(finite, variable, old))


class _OnOneReplica(keras.optimizers.Optimizer):
    """Keras's two steps without its talk between replicas, which all hold the same gradient."""

    def _backend_update_step(
        self, gradients: Sequence[Tensor], weights: Sequence[keras.Variable], rate: Tensor
    ) -> None:
        for gradient, weight in zip(gradients, weights, strict=True):
            self.update_step(gradient, weight, rate)

    def _apply_weight_decay(self, weights: Sequence[keras.Variable]) -> None:
        if self.weight_decay:
            share = self.learning_rate * self.weight_decay
            for weight in filter(self._use_weight_decay, weights):
                weight.value.assign_sub(share * weight.value)


def _make(config: TrainingConfig, compute_dtype: str) -> keras.optimizers.Optimizer:
    name, flag = config.optimizer, f"--optimizer={config.optimizer}"
    arguments: dict[str, Any] = {"learning_rate": 1.0}
    if name in ADAM_FAMILY:
        arguments["beta_1"], arguments["beta_2"] = config.betas
    if name in plugins.BUILT_IN["optimizer"]:
        arguments["weight_decay"] = config.weight_decay  # Keras's AdamW has a default of its own.
    if name == "muon":
        arguments["compute_dtype"] = compute_dtype
    try:
        made = plugins.find("optimizer", name)(**arguments)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"{flag} fails with {plugins.cause(error)}. Fix it: it must take learning_rate alone."
        ) from None
    for option, replacement in REPLACED_OPTIONS.items():
        if getattr(made, option, None):
            raise UserError(f"{flag} has {option}: remove that, and use {replacement}.")
    is_keras = isinstance(made, keras.optimizers.Optimizer)
    if not (is_keras and isinstance(made.learning_rate, keras.Variable)):
        raise UserError(
            f"{flag} must return a Keras optimiser with the learning_rate that it is given: fix "
            "it, and set the rate with --learning_rate and --schedule."
        )
    # The methods of `_OnOneReplica` come after the class's own, and before those of Keras.
    kind = type(made)
    made.__class__ = type(kind.__name__, (kind, _OnOneReplica), {"__module__": kind.__module__})
    return made


def _without_aggregation(create: Callable[..., tf.Variable], **arguments: Any) -> tf.Variable:
    return create(**arguments | {"aggregation": tf.VariableAggregation.NONE})


def _state(optimizer: keras.optimizers.Optimizer) -> dict[str, keras.Variable]:
    """By stored name. Keras's names are not unique, so it goes by their order, as Keras does."""
    if isinstance(optimizer, Adam):
        return {"updates": optimizer.iterations, **optimizer.moments}
    own = (each for each in optimizer.variables if each is not optimizer.learning_rate)
    return {str(number): variable for number, variable in enumerate(own)}


class LossScale:
    """Multiplies the loss so that small float16 gradients survive. It halves at an overflow,
    and doubles after a long run without one. Every precision stores it, so that a run can resume
    in another."""

    INITIAL, GROWTH_STEPS = 2.0**15, 2000

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._scale = tf.Variable(self.INITIAL, trainable=False)
        # An int32 variable would stay on the host, out of reach of XLA on a GPU.
        self._good_steps = tf.Variable(0, dtype=tf.int64, trainable=False)
        self.variables = {"loss_scale/scale": self._scale, "loss_scale/good": self._good_steps}

    def value(self) -> Tensor:
        return tf.convert_to_tensor(self._scale if self.enabled else 1.0)

    def update(self, finite: Tensor) -> None:
        if self.enabled:
            good_steps = (self._good_steps + 1) * tf.cast(finite, tf.int64)
            grow = good_steps >= self.GROWTH_STEPS
            self._scale.assign(self._scale * tf.where(finite, tf.where(grow, 2.0, 1.0), 0.5))
            self._good_steps.assign(good_steps % self.GROWTH_STEPS)
