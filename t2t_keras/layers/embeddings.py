"""From ids and positions to vectors, and from vectors back to logits."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.config.model import StackConfig
from t2t_keras.layers.basic import Layer, project, register
from t2t_keras.layers.positions import PositionHooks


@register
class Embedding(Layer):
    """One table, read by row on the way in and as a matrix on the way out (section 3.4).

    With `mask_zero`, id 0 is padding, as in Keras's own embedding.
    """

    def __init__(
        self,
        vocab_size: int,
        d_model: int,
        scaled: bool = True,
        mask_zero: bool = False,
        output_bias: bool = False,
        output_scale: float = 1.0,
        **kwargs: Any,
    ) -> None:
        sizes = {"vocab_size": vocab_size, "d_model": d_model, "scaled": scaled}
        output = {"output_bias": output_bias, "output_scale": output_scale}
        super().__init__(sizes | output | {"mask_zero": mask_zero}, **kwargs)
        self.mask_zero, self.output_scale = mask_zero, output_scale
        self.scale = d_model**0.5 if scaled else 1.0
        # So that the scaled rows have variance 1, and so do the logits.
        initializer = keras.initializers.RandomNormal(stddev=d_model**-0.5)
        self.table = self.new_weight("table", (vocab_size, d_model), initializer)
        self.bias = self.new_weight("bias", (vocab_size,), "zeros") if output_bias else None

    def compute_mask(self, ids: Tensor, previous_mask: Tensor | None = None) -> Tensor | None:
        are_states = keras.backend.is_float_dtype(ids.dtype)
        return ops.not_equal(ids, 0) if self.mask_zero and not are_states else previous_mask

    def call(self, ids: Tensor, reverse: bool = False) -> Tensor:
        """With `reverse`, it takes states in place of ids: see `logits`."""
        if reverse:
            states = ids if self.output_scale == 1 else ids * self.output_scale
            return project(states, self.table, transpose=True, bias=self.bias)
        rows = tf.gather(tf.convert_to_tensor(self.table), ids)
        return ops.cast(rows * self.scale, self.compute_dtype)

    def logits(self, x: Tensor) -> Tensor:
        """[..., d_model] to [..., vocab_size]"""
        return self(x, reverse=True)  # As a call, so that a functional model can hold it.


@register
class SinusoidalPositions(PositionHooks):
    """sin(position / 10000^(2i / d_model)) at dimension 2i and its cosine at 2i + 1.

    With `sines_first`, all sines come before all cosines.
    """

    def __init__(self, d_model: int, sines_first: bool = False, **kwargs: Any) -> None:
        super().__init__({"d_model": d_model, "sines_first": sines_first}, **kwargs)
        self.d_model, self.sines_first = d_model, sines_first

    def encode(self, positions: Tensor) -> Tensor:
        return self(positions)

    def call(self, positions: Tensor) -> Tensor:
        dimensions = np.arange(self.d_model)
        if self.sines_first:
            dimensions = np.concatenate([dimensions[::2], dimensions[1::2]])
        frequencies = 10000.0 ** (-(dimensions // 2 * 2) / self.d_model)
        phases = dimensions % 2 * np.pi / 2  # cos(x) = sin(x + pi / 2)
        angles = tf.cast(positions, tf.float32)[..., None] * frequencies + phases
        return ops.cast(tf.sin(angles), self.compute_dtype)


@register
class LearnedPositions(PositionHooks):
    """A trained vector for each position below `max_positions` (Table 3, row E)."""

    def __init__(
        self, max_positions: int, d_model: int, scaled: bool = True, **kwargs: Any
    ) -> None:
        arguments = {"max_positions": max_positions, "d_model": d_model, "scaled": scaled}
        super().__init__(arguments, **kwargs)
        # As large as a sinusoid, or as the embeddings where those are not scaled up.
        initializer = keras.initializers.RandomNormal(stddev=(2 if scaled else d_model) ** -0.5)
        self.table = self.new_weight("table", (max_positions, d_model), initializer)

    def encode(self, positions: Tensor) -> Tensor:
        return self(positions)

    def call(self, positions: Tensor) -> Tensor:
        return ops.cast(tf.gather(tf.convert_to_tensor(self.table), positions), self.compute_dtype)


@plugins.register("positions", "sinusoidal")
def _sinusoidal(config: StackConfig, causal: bool, **kwargs: Any) -> PositionHooks:
    return SinusoidalPositions(config.d_model, config.sines_first, **kwargs)


@plugins.register("positions", "learned")
def _learned(config: StackConfig, causal: bool, **kwargs: Any) -> PositionHooks:
    return LearnedPositions(config.max_positions, config.d_model, config.scale_embeddings, **kwargs)
