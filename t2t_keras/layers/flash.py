"""Exact attention in tiles, with memory linear in length (FlashAttention, Dao et al. 2022).

It is made of ordinary ops on every device: TensorFlow has no fused attention op to hand over to.
"""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.dropout import Dropout, derive_key
from t2t_keras.layers.visibility import Visibility

State = TypeVar("State")
TILE = 256  # Most positions in a tile.
NO_SEGMENT = -1  # Of the keys that fill up the last tile: no query sees them.


@plugins.register("attention", "flash")
def flash_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """What `plain_attention` gives, without ever holding the [q, k] weights.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """
    fits = all(length is not None and length <= TILE for length in (query.shape[2], key.shape[2]))
    if fits or visibility.is_decoding:
        return plain_attention(query, key, value, visibility)  # So few weights need no loop.
    queries, keys = Tiling(ops.shape(query)[2]), Tiling(ops.shape(key)[2])

    @tf.custom_gradient
    def attend(segments: list[Tensor], inputs: list[Tensor]) -> tuple[Tensor, Callable]:
        tiles = Tiles(visibility, *segments, *inputs)
        output, peak, total = _forward(tiles)

        def gradients(d_output: Tensor) -> list[Tensor | None]:
            d_output = tf.convert_to_tensor(d_output)
            return [None, None, *_backward(tiles, output, peak, total, d_output)]

        return tf.cast(output, value.dtype), gradients

    segments = [
        queries.split(visibility.query_segments, axis=1),
        keys.split(visibility.key_segments, axis=1, fill=NO_SEGMENT),
    ]
    inputs = [queries.split(query, axis=2), keys.split(key, axis=2), keys.split(value, axis=2)]
    learned = [] if visibility.distance_bias is None else [visibility.distance_bias]
    output = attend(segments, inputs + learned)
    return tf.ensure_shape(queries.join(output), [*query.shape[:3], value.shape[3]])


class Tiling:
    """Cuts a length into the fewest tiles of equal size."""

    def __init__(self, length: Tensor | int) -> None:
        self.length = length
        self.count = (length + TILE - 1) // TILE
        self.size = (length + self.count - 1) // self.count

    def split(self, x: Tensor, axis: int, fill: int = 0) -> Tensor:
        """[..., length, ...] -> [count, ..., size, ...]"""
        shape = ops.shape(x)
        padding = [[0, 0]] * len(shape)
        padding[axis] = [0, self.count * self.size - self.length]
        x = tf.pad(x, padding, constant_values=fill)
        x = tf.reshape(x, [*shape[:axis], self.count, self.size, *shape[axis + 1 :]])
        return ops.moveaxis(x, axis, 0)

    def join(self, x: Tensor) -> Tensor:
        """[count, batch, heads, size, d] -> [batch, heads, length, d]"""
        _, batch, heads, _, depth = ops.shape(x)
        x = tf.reshape(ops.moveaxis(x, 0, 2), [batch, heads, self.count * self.size, depth])
        return x[:, :, : self.length]


@dataclasses.dataclass(frozen=True)
class Tiles:
    """The inputs, with the tile as first axis. `i` numbers query tiles and `j` key tiles.

    query, key, value [count, batch, heads, size, d], segments [count, batch, size]
    """

    whole: Visibility
    query_segments: Tensor
    key_segments: Tensor
    query: Tensor
    key: Tensor
    value: Tensor
    distance_bias: Tensor | None = None

    @property
    def scale(self) -> float:
        return self.key.shape[-1] ** -0.5

    def logits(self, i: Tensor, j: Tensor) -> Tensor:
        """QK^T / sqrt(d_k) with the mask, in float32, [batch, heads, query size, key size]."""
        bias = self.visibility(i, j).bias(*self.starts(i, j))
        return _product(self.query[i], self.key[j], transpose_b=True) * self.scale + bias

    def dropped(self, i: Tensor, j: Tensor, weights: Tensor) -> Tensor:
        """A tile's mask depends on its place alone, so the backward pass draws it again."""
        dropout = self.whole.dropout
        if dropout.key is None:
            return weights
        return Dropout(dropout.rate, derive_key(dropout.key, i, j))(weights)

    def bias_gradient(self, i: Tensor, j: Tensor, d_logits: Tensor) -> Tensor:
        """Each column of `distance_bias` gets the gradients of the logits that it was added to."""
        visibility = self.visibility(i, j)
        columns = visibility.bias_columns(visibility.offsets(*self.starts(i, j)))
        by_pair = tf.transpose(tf.reduce_sum(d_logits, 0), [1, 2, 0])
        count = ops.shape(self.distance_bias)[1]
        return tf.transpose(tf.math.unsorted_segment_sum(by_pair, columns, count))

    def visibility(self, i: Tensor, j: Tensor) -> Visibility:
        return dataclasses.replace(
            self.whole,
            query_segments=self.query_segments[i],
            key_segments=self.key_segments[j],
            distance_bias=self.distance_bias,
        )

    def starts(self, i: Tensor, j: Tensor) -> tuple[Tensor, Tensor]:
        return i * ops.shape(self.query)[3], j * ops.shape(self.key)[3]

    def key_tiles_in_reach(self, i: Tensor) -> tuple[Tensor | int, Tensor | int]:
        """The first and one past the last: `causal` and `window` hide the others whole."""
        query_size, key_size = ops.shape(self.query)[3], ops.shape(self.key)[3]
        first_query, last_query = i * query_size, (i + 1) * query_size - 1
        start, stop = 0, ops.shape(self.key)[0]
        if window := self.whole.window:
            start = tf.maximum(start, (first_query - window) // key_size)
            stop = tf.minimum(stop, (last_query + window) // key_size + 1)
        if self.whole.causal:
            stop = tf.minimum(stop, last_query // key_size + 1)
        return start, stop


def _forward(tiles: Tiles) -> tuple[Tensor, Tensor, Tensor]:
    """The output, and for each query its highest logit and its sum of exp(logit - highest)."""

    def query_tile(i: Tensor, results: tuple) -> tuple:
        def key_tile(j: Tensor, state: tuple) -> tuple:
            # The online softmax: a higher peak scales down all that was summed before it.
            output, peak, total = state
            logits = tiles.logits(i, j)
            new_peak = tf.maximum(peak, tf.reduce_max(logits, -1, keepdims=True))
            weights, decay = tf.exp(logits - new_peak), tf.exp(peak - new_peak)
            output = output * decay + _product(tiles.dropped(i, j, weights), tiles.value[j])
            return output, new_peak, total * decay + tf.reduce_sum(weights, -1, keepdims=True)

        output, peak, total = (result[i] for result in results)
        state = output, peak + tf.float32.min, total
        output, peak, total = _loop(*tiles.key_tiles_in_reach(i), key_tile, state)
        row = tf.math.divide_no_nan(output, total), peak, total
        return tuple(_add_at(result, i, part) for result, part in zip(results, row, strict=True))

    *rows, _ = ops.shape(tiles.query)
    zeros = tuple(tf.zeros([*rows, depth]) for depth in (ops.shape(tiles.value)[-1], 1, 1))
    return _loop(0, rows[0], query_tile, zeros)


def _backward(
    tiles: Tiles, output: Tensor, peak: Tensor, total: Tensor, d_output: Tensor
) -> tuple[Tensor, ...]:
    """The gradients of query, key, value and any bias, from weights that are computed anew."""

    def query_tile(i: Tensor, gradients: tuple) -> tuple:
        # The softmax's gradient needs sum(weights * d_weights) over all keys, which is this.
        mean = tf.reduce_sum(tf.cast(d_output[i], tf.float32) * output[i], -1, keepdims=True)

        def key_tile(j: Tensor, state: tuple) -> tuple:
            d_query_tile, d_key, d_value, *d_bias = state
            # Capped, as a hidden logit is so large that rounding could lift it over the peak.
            weights = tf.exp(tf.minimum(tiles.logits(i, j) - peak[i], 0.0)) / total[i]
            d_weights = _product(d_output[i], tiles.value[j], transpose_b=True)
            d_logits = weights * (tiles.dropped(i, j, d_weights) - mean)
            dropped = tiles.dropped(i, j, weights)
            d_product = d_logits * tiles.scale
            return (
                d_query_tile + _product(d_product, tiles.key[j]),
                _add_at(d_key, j, _product(d_product, tiles.query[i], transpose_a=True)),
                _add_at(d_value, j, _product(dropped, d_output[i], transpose_a=True)),
                *(so_far + tiles.bias_gradient(i, j, d_logits) for so_far in d_bias),
            )

        d_query, *others = gradients
        d_query_tile, *others = _loop(*tiles.key_tiles_in_reach(i), key_tile, (d_query[i], *others))
        return _add_at(d_query, i, d_query_tile), *others

    inputs = [
        x for x in (tiles.query, tiles.key, tiles.value, tiles.distance_bias) if x is not None
    ]
    zeros = tuple(tf.zeros_like(x, tf.float32) for x in inputs)
    gradients = _loop(0, ops.shape(tiles.query)[0], query_tile, zeros)
    return tuple(tf.cast(each, x.dtype) for each, x in zip(gradients, inputs, strict=True))


def _product(a: Tensor, b: Tensor, **transpose: bool) -> Tensor:
    """Multiplied in the precision of `b`, and given in float32 to be summed over tiles."""
    return tf.cast(tf.matmul(tf.cast(a, b.dtype), b, **transpose), tf.float32)


def _add_at(tiles: Tensor, index: Tensor, tile: Tensor) -> Tensor:
    return tf.tensor_scatter_nd_add(tiles, [[index]], tile[None])


def _loop(
    start: Tensor | int, stop: Tensor | int, step: Callable[[Tensor, State], State], state: State
) -> State:
    """`for index in range(start, stop): state = step(index, state)`, in the graph."""
    return tf.while_loop(
        lambda index, _: index < stop,
        lambda index, state: (index + 1, step(index, state)),
        (tf.convert_to_tensor(start), state),
        parallel_iterations=1,  # Each one more would hold another tile of weights.
    )[1]
