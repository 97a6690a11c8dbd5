"""One update: cut it into replicas times micro-batches, add up the gradients, and apply them."""

import logging
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.layers.dropout import Dropout, derive_key
from t2t_keras.model.training_pass import training_pass
from t2t_keras.model.transformer import Transformer
from t2t_keras.model.weights import Weights, assign_variables, named_variables, named_weights
from t2t_keras.training.data.updates import Update, count_tokens
from t2t_keras.training.hardware import resolve_precision, speed_up_products
from t2t_keras.training.loss import divergence, smoothed_cross_entropy
from t2t_keras.training.optimizer import LossScale, Optimizer
from t2t_keras.training.schedule import make_schedule

Batch = dict[str, Tensor]

log = logging.getLogger(__name__)


class StepResult(NamedTuple):
    loss: float  # A token, with label smoothing.
    cross_entropy: float  # Without.
    gradient_norm: float  # Before clipping. Not finite if the update was skipped.
    learning_rate: float
    loss_scale: float
    added_loss: float = 0.0  # The part of `loss` that a plug-in's layers added.


class TrainStep:
    """Owns the model and the optimiser, on every replica of `strategy`."""

    def __init__(
        self,
        architecture: TransformerConfig,
        start_id: int,
        config: TrainingConfig,
        hardware: HardwareConfig,
        strategy: tf.distribute.Strategy,
        is_frozen: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self.start_id, self.config, self.strategy = start_id, config, strategy
        self.micro_batch_tokens = hardware.micro_batch_tokens
        self.precision = resolve_precision(hardware, architecture.overflows_float16)
        speed_up_products(self.precision)
        self.schedule = make_schedule(config, architecture.decoder.d_model)
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            self.model = Transformer(architecture, dtype=self.precision)
            self.weights = named_variables(self.model)
            free = {name: w for name, w in named_weights(self.model).items() if not is_frozen(name)}
            trained = {name: w for name, w in free.items() if w.trainable}
            self.optimizer = Optimizer(config, trained, self.model)
            self.trained = {name: w.value for name, w in self.optimizer.learned.items()}
            # A plug-in's layer may assign to these, as to a moving mean.
            self._assigned = {id(w): w.value for w in free.values() if not w.trainable}
            self.loss_scale = LossScale(enabled=self.precision == "mixed_float16")
            self._gradients = {name: _new_sum(w.shape) for name, w in self.trained.items()}
            self._changes = {key: _new_sum(w.shape) for key, w in self._assigned.items()}
            self._losses = _new_sum([3])
        self._sums = [self._losses, *self._gradients.values(), *self._changes.values()]
        self.optimizer_variables = self.optimizer.variables | self.loss_scale.variables
        self._add_gradients = _compiled(self._forward_and_backward)
        self._apply_gradients = _compiled(self._optimize)
        self._accumulate = self._on_every_replica(self._accumulate_on_replica)
        self._finish = self._on_every_replica(self._finish_on_replica)

    def __call__(self, update: Update, step: int, decay: float = 1.0) -> StepResult:
        """Train on `update`, which is number `step` from 0, at `decay` times the scheduled rate."""
        # The whole update's source and target tokens: a mean of micro-batches' means is wrong.
        source_tokens = np.count_nonzero(update["source_segments"])
        tokens = np.array([source_tokens, count_tokens(update)], np.float32)
        for number, batch in enumerate(self.micro_batches(update)):
            self._accumulate(batch, np.array([self.config.seed, step, number], np.int32), tokens)
        return StepResult(*self._finish(np.int32(step), np.float32(decay)).numpy().tolist())

    def restore_optimizer(self, stored: Weights) -> None:
        """What another optimiser has stored is of no use, so this one then starts anew."""
        scale = {name: stored.pop(name) for name in self.loss_scale.variables.keys() & stored}
        assign_variables(self.loss_scale.variables, scale)
        shapes = {name: variable.shape for name, variable in self.optimizer.variables.items()}
        if shapes == {name: array.shape for name, array in stored.items()}:
            assign_variables(self.optimizer.variables, stored)
        else:
            log.warning(
                "The checkpoint was trained with another optimiser or --lora_rank, so "
                f"--optimizer={self.config.optimizer} starts with no momentum."
            )

    def micro_batches(self, update: Update) -> Iterator[Update]:
        """Arrays [replicas, rows, length], whose shape depends on that of the update alone."""
        replicas = self.strategy.num_replicas_in_sync
        all_rows, length = update["target"].shape
        turns = -(-all_rows // (replicas * max(1, self.micro_batch_tokens // length)))
        rows = -(-all_rows // (replicas * turns))
        used_rows = np.count_nonzero(update["target_segments"][:, 0])
        for start in range(0, used_rows, replicas * rows):
            batch = {}
            for name, array in update.items():
                taken = array[start : start + replicas * rows]
                filled = np.pad(taken, [(0, replicas * rows - len(taken)), (0, 0)])
                batch[name] = filled.reshape(replicas, rows, -1)
            yield batch

    def _on_every_replica(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            result = self.strategy.run(function, arguments)
            return self.strategy.experimental_local_results(result)[0]

        return tf.function(run, autograph=False)

    def _accumulate_on_replica(self, batches: Batch, key_parts: Tensor, tokens: Tensor) -> None:
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        batch = {name: array[replica] for name, array in batches.items()}
        self._add_gradients(batch, tf.concat([key_parts, [replica]], 0), tokens)

    def _forward_and_backward(self, batch: Batch, key_parts: Tensor, tokens: Tensor) -> None:
        key = derive_key(*tf.unstack(key_parts))
        if self.config.consistency:
            batch = {name: tf.tile(array, [2, 1]) for name, array in batch.items()}
            tokens *= 2
        inputs, labels = self._inputs(batch, derive_key(key, 2)), batch["target"]
        source_shares, shares = (
            tf.cast(tf.reshape(batch[f"{side}_segments"], [-1]) > 0, tf.float32) / tokens[number]
            for number, side in enumerate(("source", "target"))
        )
        of_update = {"source": tf.reduce_sum(source_shares), "target": tf.reduce_sum(shares)}
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self.trained)  # So nothing is recorded below the lowest of them.
            states, added_loss, changes = training_pass(self.model, inputs, key, of_update)
            logits = self.model.output_embedding.logits(tf.reshape(states, [-1, states.shape[-1]]))
            losses = self._token_losses(logits, tf.reshape(labels, [-1]))
            loss, cross_entropy = (tf.reduce_sum(each * shares) for each in losses)
            if self.config.consistency:
                apart = divergence(*tf.split(logits, 2)) * 2 * tf.split(shares, 2)[0]
                loss += self.config.consistency * tf.reduce_sum(apart)
            loss += added_loss
            scaled = loss * self.loss_scale.value()
        for name, gradient in tape.gradient(scaled, self.trained).items():
            if gradient is not None:  # A plug-in need not use every weight in every layer.
                self._gradients[name].assign_add(tf.convert_to_tensor(gradient))
        for weight_id, change in changes.items():
            if weight_id in self._changes:  # Else it is frozen.
                self._changes[weight_id].assign_add(change)
        self._losses.assign_add(tf.stack([loss, cross_entropy, added_loss]))

    def _token_losses(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the plain cross-entropy for the perplexity. Ours gives both in one pass."""
        smoothing = self.config.label_smoothing
        loss, plain = smoothed_cross_entropy(logits, labels, smoothing)
        if self.config.loss != "cross_entropy":
            loss = plugins.find("loss", self.config.loss)(
                tf.cast(logits, "float32"), labels, smoothing
            )
        return loss, plain

    def _inputs(self, batch: Batch, key: Tensor) -> Batch:
        """The decoder reads the target shifted right, behind the start piece."""
        dropout, stacks = Dropout(self.config.token_dropout, key), self.model.config
        source = dropout.blank(batch["source"], stacks.encoder.pad_id)
        target = dropout.blank(batch["target"], stacks.decoder.pad_id)
        shifted = tf.pad(target[:, :-1], [[0, 0], [1, 0]])
        target = tf.where(batch["target_positions"] > 0, shifted, self.start_id)
        return batch | {"source": source, "target": target}

    def _finish_on_replica(self, step: Tensor, decay: Tensor) -> Tensor:
        if self.strategy.num_replicas_in_sync > 1:
            # Outside the compiled functions, as XLA cannot reduce over CPU replicas.
            context = tf.distribute.get_replica_context()
            # Plus 0, as a bare read has no device for the total to go to.
            totals = context.all_reduce("sum", [each + 0 for each in self._sums])
            for each, total in zip(self._sums, totals, strict=True):
                each.assign(total)
        return self._apply_gradients(step, decay)

    def _optimize(self, step: Tensor, decay: Tensor) -> Tensor:
        """Every replica holds the same sums, so all clip, skip and scale alike."""
        scale = self.loss_scale.value()
        norm = tf.sqrt(tf.add_n([tf.reduce_sum(tf.square(g)) for g in self._gradients.values()]))
        norm /= scale
        factor = 1 / scale
        if self.config.clip_norm:
            factor *= tf.minimum(1.0, self.config.clip_norm / norm)
        rate, finite = self.schedule(step) * decay, tf.math.is_finite(norm)
        gradients = {name: gradient * factor for name, gradient in self._gradients.items()}
        if self.loss_scale.enabled:
            self.optimizer.apply_if(finite, gradients, rate)
        else:  # Here an overflow ends the run, so there is nothing to undo.
            self.optimizer.apply(gradients, rate)
        self.loss_scale.update(finite)
        for weight_id, change in self._changes.items():
            self._assigned[weight_id].assign_add(tf.where(finite, change, 0.0))
        loss, cross_entropy, added_loss = tf.unstack(self._losses)
        result = tf.stack([loss, cross_entropy, norm, rate, scale, added_loss])
        for each in self._sums:
            each.assign(tf.zeros(each.shape))
        return result


def _new_sum(shape: Any) -> tf.Variable:
    """A variable of which each replica has its own."""
    return tf.Variable(
        tf.zeros(shape),
        trainable=False,
        synchronization=tf.VariableSynchronization.ON_READ,
        aggregation=tf.VariableAggregation.SUM,
    )


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return tf.function(function, jit_compile=True, autograph=False)
