"""From ids and positions to vectors, and from vectors back to logits."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.layers.basic import Layer, project, register


@register
class Embedding(Layer):
    """One table, read by row on the way in and as a matrix on the way out (section 3.4)."""

    def __init__(self, vocab_size: int, d_model: int, scaled: bool = True, **kwargs: Any) -> None:
        super().__init__({"vocab_size": vocab_size, "d_model": d_model, "scaled": scaled}, **kwargs)
        self.scale = d_model**0.5 if scaled else 1.0
        # So that the scaled rows have variance 1, and so do the logits.
        initializer = keras.initializers.RandomNormal(stddev=d_model**-0.5)
        self.table = self.new_weight("table", (vocab_size, d_model), initializer)

    def call(self, ids: Tensor) -> Tensor:
        rows = tf.gather(tf.convert_to_tensor(self.table), ids)
        return ops.cast(rows * self.scale, self.compute_dtype)

    def logits(self, x: Tensor) -> Tensor:
        """[..., d_model] to [..., vocab_size]"""
        return project(x, self.table, transpose=True)


@register
class SinusoidalPositions(Layer):
    """sin(position / 10000^(2i / d_model)) at dimension 2i and its cosine at 2i + 1."""

    def __init__(self, d_model: int, **kwargs: Any) -> None:
        super().__init__({"d_model": d_model}, **kwargs)
        self.d_model = d_model

    def call(self, positions: Tensor) -> Tensor:
        dimensions = np.arange(self.d_model)
        frequencies = 10000.0 ** (-(dimensions // 2 * 2) / self.d_model)
        phases = dimensions % 2 * np.pi / 2  # cos(x) = sin(x + pi / 2)
        angles = tf.cast(positions, tf.float32)[..., None] * frequencies + phases
        return ops.cast(tf.sin(angles), self.compute_dtype)


@register
class LearnedPositions(Layer):
    """A trained vector for each position below `max_positions` (Table 3, row E)."""

    def __init__(
        self, max_positions: int, d_model: int, scaled: bool = True, **kwargs: Any
    ) -> None:
        arguments = {"max_positions": max_positions, "d_model": d_model, "scaled": scaled}
        super().__init__(arguments, **kwargs)
        # As large as a sinusoid, or as the embeddings where those are not scaled up.
        initializer = keras.initializers.RandomNormal(stddev=(2 if scaled else d_model) ** -0.5)
        self.table = self.new_weight("table", (max_positions, d_model), initializer)

    def call(self, positions: Tensor) -> Tensor:
        return ops.cast(tf.gather(tf.convert_to_tensor(self.table), positions), self.compute_dtype)
