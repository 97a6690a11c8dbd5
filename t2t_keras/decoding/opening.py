"""A step that makes each output begin with given pieces, such as an example's translation."""

from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.search import Step
from t2t_keras.layers.visibility import HIDDEN


def with_openings(step: Step) -> Step:
    """Its state is the step's own, and openings [batch, length] that each end in a -1 or more."""

    def opening_step(tokens: Tensor, parents: Tensor, position: Tensor, state: Any) -> Any:
        inner, openings = state
        logits, inner = step(tokens, parents, position, inner)
        piece = openings[:, tf.minimum(position, tf.shape(openings)[1] - 1), None]
        certain = tf.one_hot(piece, logits.shape[-1], 0.0, HIDDEN)
        return tf.where(piece[:, :, None] >= 0, certain, logits), (inner, openings)

    return opening_step
