"""Scaled dot-product attention, and the description of what a query may see."""

from collections.abc import Callable
from dataclasses import dataclass

import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.layers.light_ops import matmul, softmax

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
    to_memory: bool = False  # The keys are the source's, and the queries the target's.
    # What the position scheme does to self-attention.
    distance_bias: Tensor | None = None  # [heads, 2n + 1], for keys from n before to n after
    rotation: Callable[[Tensor], Tensor] | None = None  # Of new queries and keys.

    is_decoding = False  # See `BeamVisibility`.

    def bias(self, query_start: Tensor | int = 0, key_start: Tensor | int = 0) -> Tensor:
        """What to add to the logits: `HIDDEN` for a key that is not seen.

        It broadcasts to [batch, heads, q, k]. The starts say where in the whole row these queries
        and keys begin.
        """
        offsets = self.offsets(query_start, key_start)
        visible = self.candidates(offsets)
        if self.window:
            visible &= tf.abs(offsets) <= self.window
        bias = tf.where(visible, 0.0, HIDDEN)[:, None]
        if self.distance_bias is None:
            return bias
        return bias + tf.gather(self.distance_bias, self.bias_columns(offsets), axis=1)

    def distances(self) -> Tensor:
        """A key's position in its sentence minus the query's in its own, [batch, q, k]."""
        return _positions(self.key_segments)[:, None] - _positions(self.query_segments)[:, :, None]

    def offsets(self, query_start: Tensor | int, key_start: Tensor | int) -> Tensor:
        """The same by place in the row, which is cheaper and equal within a sentence, [q, k]."""
        queries = query_start + tf.range(tf.shape(self.query_segments)[1])
        return key_start + tf.range(tf.shape(self.key_segments)[1]) - queries[:, None]

    def candidates(self, offsets: Tensor) -> Tensor:
        """The keys that a query would see without a window, [batch, q, k]."""
        same = tf.equal(self.query_segments[:, :, None], self.key_segments[:, None, :])
        return same & (offsets <= 0) if self.causal else same

    def bias_columns(self, offsets: Tensor) -> Tensor:
        reach = tf.shape(self.distance_bias)[1] // 2
        return tf.clip_by_value(offsets, -reach, reach) + reach


def segments_of(x: Tensor, *given: Tensor | None) -> Tensor:
    """The first of some segments or Keras masks that is there. Else a row of x is one sentence."""
    found = [each for each in given if each is not None]
    return tf.cast(found[0], tf.int32) if found else tf.ones(tf.shape(x)[:2], tf.int32)


def _positions(segments: Tensor) -> Tensor:
    places = tf.range(tf.shape(segments)[1])
    before = tf.equal(segments[:, :, None], segments[:, None]) & (places < places[:, None])
    return tf.reduce_sum(tf.cast(before, tf.int32), -1)


Kernel = Callable[[Tensor, Tensor, Tensor, Visibility], Tensor]


def attention_weights(query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
    """softmax(QK^T / sqrt(d_k)), [batch, heads, q, k]."""
    logits = matmul(query, key, transpose_b=True)
    # float32, because a half-precision softmax loses the small weights.
    return softmax(ops.cast(logits, "float32") * key.shape[-1] ** -0.5 + bias)


@plugins.register("attention", "plain")
def plain_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """softmax(QK^T / sqrt(d_k)) V, equation 1.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """
    weights = attention_weights(query, key, visibility.bias())
    return matmul(ops.cast(weights, value.dtype), value)
