"""Scaled dot-product attention, and the description of what a query may see."""

from collections.abc import Callable
from dataclasses import dataclass

import tensorflow as tf
from keras import ops
from tensorflow import Tensor

# Finite, so that a padding query that sees nothing gets an unused average and not NaN.
HIDDEN = -1e9


@dataclass(frozen=True)
class Visibility:
    """A query sees the keys of its own segment: its sentence in a packed row. 0 is padding.

    query_segments [batch, q], key_segments [batch, k]
    """

    query_segments: Tensor
    key_segments: Tensor
    causal: bool = False
    window: int | None = None

    def bias(self, query_start: Tensor | int = 0, key_start: Tensor | int = 0) -> Tensor:
        """0 where the key is visible and `HIDDEN` elsewhere, [batch, 1, q, k].

        The starts say where in the whole row these queries and keys begin.
        """
        visible = tf.equal(self.query_segments[:, :, None], self.key_segments[:, None, :])
        queries = query_start + tf.range(tf.shape(self.query_segments)[1])
        keys = key_start + tf.range(tf.shape(self.key_segments)[1])
        distance = queries[:, None] - keys
        if self.causal:
            visible &= distance >= 0
        if self.window:
            visible &= tf.abs(distance) <= self.window
        return tf.where(visible, 0.0, HIDDEN)[:, None]


Kernel = Callable[[Tensor, Tensor, Tensor, Visibility], Tensor]


def attention_weights(query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
    """softmax(QK^T / sqrt(d_k)), [batch, heads, q, k]."""
    logits = tf.matmul(query, key, transpose_b=True)
    # float32, because a half-precision softmax loses the small weights.
    return tf.nn.softmax(ops.cast(logits, "float32") * key.shape[-1] ** -0.5 + bias)


def plain_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """softmax(QK^T / sqrt(d_k)) V, equation 1.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """
    weights = attention_weights(query, key, visibility.bias())
    return tf.matmul(ops.cast(weights, value.dtype), value)
