"""Keras callbacks in our loop. To them, an epoch is the updates from one validation to the next."""

import math
from collections.abc import Sequence
from typing import Any

import keras

from t2t_keras.base.errors import UserError
from t2t_keras.config.run import RunConfig
from t2t_keras.config.tasks import MAIN_SCORES
from t2t_keras.evaluation.perplexity import perplexity
from t2t_keras.model.weights import read_variables
from t2t_keras.storage.stored_weights import fingerprint
from t2t_keras.training.step import StepResult, TrainStep
from t2t_keras.training.validation import Validation

SET_THE_RATE = "remove it, and set the rate with --learning_rate, --warmup_steps and --schedule"
REFUSED = {
    keras.callbacks.LearningRateScheduler: SET_THE_RATE,
    keras.callbacks.ReduceLROnPlateau: SET_THE_RATE,
    keras.callbacks.BackupAndRestore: "remove it, as the same call resumes a run",
    keras.callbacks.SwapEMAWeights: "remove it, and use --average_checkpoints",
}
# A validation is a search over the whole dev set, and has no batches to report.
UNCALLED_HOOKS = ("on_test_batch_begin", "on_test_batch_end")
FALLING_LOGS = ("loss", "perplexity", "val_loss", "val_perplexity")


def check_callbacks(callbacks: Sequence[Any], config: RunConfig) -> None:
    """Also tells each whether its `monitor` should rise, which Keras asks of compiled metrics."""
    rising = list(dict.fromkeys([f"val_{MAIN_SCORES[config.data.task]}", f"val_{config.metric}"]))
    for callback in callbacks:
        name = type(callback).__name__
        if not isinstance(callback, keras.callbacks.Callback):
            raise UserError(f"callbacks has a {name}: give instances of keras.callbacks.Callback.")
        for kind, fix in REFUSED.items():
            if isinstance(callback, kind):
                raise UserError(f"{name} cannot work in train: {fix}.")
        for hook in UNCALLED_HOOKS:
            if not getattr(callback, hook).__module__.startswith("keras."):
                raise UserError(f"train never calls {name}.{hook}: use on_test_end.")
        monitor = getattr(callback, "monitor", "loss")
        if isinstance(monitor, str) and monitor not in (*FALLING_LOGS, *rising):
            raise UserError(
                f"{name} monitors {monitor}, which train does not log: give one of "
                f"{', '.join([*FALLING_LOGS, *rising])}, or another --metric."
            )
        if getattr(callback, "mode", "") == "auto":
            callback.mode = "max" if monitor in rising else "min"


class Callbacks:
    """Calls them as `model.fit` does, with the model that is being trained."""

    def __init__(self, callbacks: Sequence[Any], step: TrainStep, epoch: int) -> None:
        self.step, self.epoch, self.batch = step, epoch, 0
        self.logs: dict[str, float] = {}
        self.loss = self.cross_entropy = self.tokens = 0.0  # Sums over the epoch.
        step.model.optimizer, step.model.stop_training = step.optimizer.keras, False
        self.keras = keras.callbacks.CallbackList(
            list(callbacks), model=step.model, epochs=None, steps=None, verbose=0
        )
        self.rate = self._rate()

    @property
    def want_to_stop(self) -> bool:
        return bool(self.step.model.stop_training)

    def begin_training(self) -> None:
        self.keras.on_train_begin()

    def begin_update(self) -> None:
        if not self.batch:
            self.loss = self.cross_entropy = self.tokens = 0.0
            self.keras.on_epoch_begin(self.epoch)
        self.keras.on_train_batch_begin(self.batch)
        if self.keras.callbacks and self._rate() != self.rate:
            raise UserError(f"A callback sets the optimiser's learning rate: {SET_THE_RATE}.")

    def end_update(self, result: StepResult, tokens: int) -> None:
        """As in Keras, the loss is the mean of the epoch so far."""
        self.rate = self._rate()
        self.tokens += tokens
        self.loss += result.loss * tokens
        self.cross_entropy += result.cross_entropy * tokens
        self.logs = {
            "loss": self.loss / self.tokens,
            "perplexity": perplexity(self.cross_entropy / self.tokens),
            "learning_rate": result.learning_rate,
        }
        self.keras.on_train_batch_end(self.batch, self.logs)
        self.batch += 1

    def begin_validation(self) -> None:
        self.keras.on_test_begin()

    def end_epoch(self, validation: Validation, metric: str) -> None:
        dev = {"loss": math.log(validation.perplexity), "perplexity": validation.perplexity}
        dev |= {**validation.other_scores, metric: validation.score}
        self.keras.on_test_end(dev)
        self.logs |= {f"val_{name}": value for name, value in dev.items()}
        self.keras.on_epoch_end(self.epoch, self.logs)
        self.epoch, self.batch = self.epoch + 1, 0

    def end_training(self) -> bool:
        """Whether they then changed the weights, as `restore_best_weights` does."""
        if not self.keras.callbacks:
            return False
        before = fingerprint(read_variables(self.step.weights))
        self.keras.on_train_end(self.logs)
        return fingerprint(read_variables(self.step.weights)) != before

    def _rate(self) -> float:
        return float(self.step.optimizer.keras.learning_rate.numpy())
