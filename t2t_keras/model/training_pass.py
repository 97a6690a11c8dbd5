"""The forward pass of training, as a pure function of the weights, the inputs and a key.

A plug-in's layer may draw random numbers, add a loss, and assign to a weight that has no gradient.
None of that may depend on what a replica did before, so Keras records it and changes nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple

import keras
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.dropout import derive_key
from t2t_keras.model.transformer import Inputs, Transformer


class TrainingPass(NamedTuple):
    states: Tensor  # What the output layer reads, [batch, target length, d_model].
    added_loss: Tensor  # Of `add_loss` and of regularisers.
    changes: dict[int, Tensor]  # What was added to a variable, by its id.


def training_pass(
    model: Transformer, inputs: Inputs, key: Tensor, shares: Mapping[str, Tensor | float]
) -> TrainingPass:
    """`shares` has the part of the update's "source" and "target" tokens that is in `inputs`.

    A stack's losses and changes are multiplied by its share. Summed over the micro-batches, a
    mean over tokens is then the mean over the whole update, however that was cut.
    """
    if model.config.plugged_in():
        inputs = _never_empty(inputs)
    with _recording(model.encoder, derive_key(key, 3)) as in_encoder:
        memory = model.encode(inputs, training=True, dropout_key=key)
    with _recording(model.decoder, derive_key(key, 4)) as in_decoder:
        states = model.decode(inputs, memory, training=True, dropout_key=key)

    added_loss, changes = tf.zeros([]), {}
    for stack, record, share in (
        (model.encoder, in_encoder, shares["source"]),
        (model.decoder, in_decoder, shares["target"]),
    ):
        penalties = [w.regularizer(w) for w in stack.trainable_weights if w.regularizer]
        for loss in record.losses + penalties:
            added_loss += share * tf.reduce_sum(tf.cast(loss, tf.float32))
        for weight in stack.non_trainable_weights:
            if (new := record.get_current_value(weight)) is not None:
                changes[id(weight)] = share * (new - weight.value)
    return TrainingPass(states, added_loss, changes)


def _recording(stack: keras.Layer, key: Tensor) -> keras.StatelessScope:
    """Each seed generator, such as that of a `keras.layers.Dropout`, starts from the key."""
    weights = set(map(id, stack.weights))
    generators = [variable for variable in stack.variables if id(variable) not in weights]
    seeds = [
        (generator, tf.cast([derive_key(key, number), 0], generator.dtype))
        for number, generator in enumerate(generators)
    ]
    return keras.StatelessScope(seeds, collect_losses=True)


def _never_empty(inputs: Inputs) -> Inputs:
    """A replica may get padding alone. Its share is 0, but a mean over no tokens would be NaN."""
    filled = dict(inputs)
    for name in inputs.keys() & {"source_segments", "target_segments"}:
        filled[name] = tf.where(tf.reduce_any(inputs[name] > 0), inputs[name], 1)
    return filled
