"""Attention to a window of neighbours, at a cost linear in length."""

import dataclasses

import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.visibility import Visibility

NO_SEGMENT = -1  # Of the keys beyond either end of the row: no query sees them.


@plugins.register("attention", "local")
def local_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """What `plain_attention` gives with a window, without computing the weights outside it.

    The row is cut into blocks as long as the window. The queries of a block can then only see
    keys in that block and the two beside it.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """
    if not visibility.window:
        raise UserError("Local attention needs a window: give one, such as window=64.")
    span = 2 if visibility.causal else 3  # In blocks. A causal query never sees the next one.
    is_short = key.shape[2] is not None and key.shape[2] <= span * visibility.window
    if is_short or visibility.is_decoding:
        return plain_attention(query, key, value, visibility)  # Blocks would save nothing.

    batch, heads, length, _ = ops.shape(query)
    size = visibility.window
    if key.shape[2] is None:  # The row may turn out far shorter than the window.
        size = tf.minimum(size, tf.maximum(length, ops.shape(key)[2]))
    blocks = Blocks(count=(length + size - 1) // size, size=size, span=span)

    # Segment ids are cut like the rest, as if they had one head of width one.
    query_segments = blocks.of_queries(visibility.query_segments[:, None, :, None])
    key_segments = blocks.of_keys(visibility.key_segments[:, None, :, None], fill=NO_SEGMENT)
    block_visibility = dataclasses.replace(
        visibility,
        query_segments=query_segments[:, 0, :, 0],
        key_segments=key_segments[:, 0, :, 0],
        keys_before=size,
    )
    output = plain_attention(
        blocks.of_queries(query), blocks.of_keys(key), blocks.of_keys(value), block_visibility
    )

    d_v = ops.shape(value)[3]
    output = ops.moveaxis(tf.reshape(output, [batch, blocks.count, heads, size, d_v]), 1, 2)
    output = tf.reshape(output, [batch, heads, blocks.count * size, d_v])[:, :, :length]
    return tf.ensure_shape(output, [*query.shape[:3], value.shape[3]])


@dataclasses.dataclass(frozen=True)
class Blocks:
    """Makes each block of a row into a row of its own."""

    count: Tensor | int
    size: Tensor | int
    span: int

    def of_queries(self, x: Tensor) -> Tensor:
        """[batch, heads, q, d] -> [batch * count, heads, size, d]"""
        return _into_batch(self._cut(x, before=0, after=0, fill=0))

    def of_keys(self, x: Tensor, fill: int = 0) -> Tensor:
        """[batch, heads, k, d] -> [batch * count, heads, span * size, d]"""
        blocks = self._cut(x, before=1, after=self.span - 2, fill=fill)
        neighbours = [blocks[:, :, shift : shift + self.count] for shift in range(self.span)]
        return _into_batch(tf.concat(neighbours, axis=3))

    def _cut(self, x: Tensor, before: int, after: int, fill: int) -> Tensor:
        """[batch, heads, length, d] -> [batch, heads, before + count + after, size, d]"""
        end = (self.count + after) * self.size
        x = x[:, :, :end]
        batch, heads, length, depth = ops.shape(x)
        padding = [[0, 0], [0, 0], [before * self.size, end - length], [0, 0]]
        x = tf.pad(x, padding, constant_values=fill)
        return tf.reshape(x, [batch, heads, before + self.count + after, self.size, depth])


def _into_batch(blocks: Tensor) -> Tensor:
    """[batch, heads, count, size, d] -> [batch * count, heads, size, d]"""
    batch, heads, count, size, depth = ops.shape(blocks)
    return tf.reshape(ops.moveaxis(blocks, 2, 1), [batch * count, heads, size, depth])
