"""Multi-head attention, section 3.2.2."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.layers import flash, local  # noqa: F401  They register their kernels.
from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.basic import Layer, Linear, RMSNorm, register
from t2t_keras.layers.cache import AttentionCache
from t2t_keras.layers.step_ops import join_beams, split_beams, step_attention
from t2t_keras.layers.visibility import Visibility, segments_of

Kernel = Callable[[Tensor, Tensor, Tensor, Visibility], Tensor]
Split = Callable[[Tensor], Tensor]  # Gives the heads an axis of their own.

_watched: ContextVar[list[Tensor] | None] = ContextVar("watched", default=None)


@register
class MultiHeadAttention(Layer):
    """Concat(head_1, ..., head_h) W^O, where head_i = Attention(x W_i^Q, m W_i^K, m W_i^V).

    x [batch, q, d_model] attends to memory [batch, k, d_memory], or to itself. With a `cache`,
    x is one position of every beam, [batch * beam, d_model]. `scale` replaces 1 / sqrt(d_k).
    With `qk_norm`, each head's queries and keys go through RMSNorm, whose gain the heads share.

    `query_mask`, `value_mask`, `key_mask`, `attention_mask` and `use_causal_mask` are those of
    `keras.layers.MultiHeadAttention`. A query that `query_mask` hides gets zeros.
    """

    def __init__(
        self,
        d_model: int,
        num_heads: int,
        d_k: int,
        d_v: int,
        d_memory: int | None = None,
        kernel: str | keras.Layer = "plain",
        use_bias: bool = False,
        scale: float | None = None,
        qk_norm: bool = False,
        norm_epsilon: float = 1e-6,
        **kwargs: Any,
    ) -> None:
        kernel = _restored(kernel)
        sizes = {"d_model": d_model, "num_heads": num_heads, "d_k": d_k, "d_v": d_v}
        settings = {"d_memory": d_memory, "kernel": kernel, "use_bias": use_bias, "scale": scale}
        norms = {"qk_norm": qk_norm, "norm_epsilon": norm_epsilon}
        super().__init__(sizes | settings | norms, **kwargs)
        self.num_heads, self.d_v = num_heads, d_v
        self.query_factor = scale and scale * d_k**0.5  # Every kernel divides by sqrt(d_k).
        policy = self.dtype_policy
        self.query = Linear(d_model, num_heads * d_k, use_bias, dtype=policy)
        self.key = Linear(d_memory or d_model, num_heads * d_k, use_bias, dtype=policy)
        self.value = Linear(d_memory or d_model, num_heads * d_v, use_bias, dtype=policy)
        self.combine = Linear(num_heads * d_v, d_model, use_bias, dtype=policy)
        self.query_norm = RMSNorm(d_k, norm_epsilon, dtype=policy) if qk_norm else None
        self.key_norm = RMSNorm(d_k, norm_epsilon, dtype=policy) if qk_norm else None
        self.attend = ScaledDotProductAttention(kernel, dtype=policy)

    def call(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        visibility: Visibility | None = None,
        cache: AttentionCache | None = None,
        mask: Tensor | None = None,
        x_mask: Tensor | None = None,  # What Keras calls `mask` once there is a second tensor.
        memory_mask: Tensor | None = None,
        query_mask: Tensor | None = None,
        value_mask: Tensor | None = None,
        key_mask: Tensor | None = None,
        attention_mask: Tensor | None = None,
        use_causal_mask: bool = False,
    ) -> Tensor:
        seen, masks = (x, (mask, x_mask)) if memory is None else (memory, (memory_mask,))
        if visibility is None:
            keys = segments_of(seen, *masks)
            visibility = Visibility(segments_of(x), keys, to_memory=memory is not None)
        if cache:
            return self.step(x, visibility, cache)
        visibility = visibility.narrowed([value_mask, key_mask], attention_mask, use_causal_mask)
        query = visibility.rotated(self.queries(x, self.split_heads))
        key, value = self.keys_and_values(seen)
        heads = self.attend(query, visibility.rotated(key), value, visibility=visibility)
        y = self.combine(self.join_heads(heads))
        return y if query_mask is None else y * tf.cast(query_mask, y.dtype)[:, :, None]

    @property
    def plugin(self) -> keras.Layer | None:
        return None if isinstance(self.attend.kernel, str) else self.attend.kernel

    def queries(self, x: Tensor, split: Split) -> Tensor:
        query = split(self.query(x))
        if self.query_norm is not None:
            query = self.query_norm(query)
        return query * self.query_factor if self.query_factor else query

    def keys_and_values(self, memory: Tensor, split: Split | None = None) -> tuple[Tensor, Tensor]:
        split = split or self.split_heads
        key, value = split(self.key(memory)), split(self.value(memory))
        return key if self.key_norm is None else self.key_norm(key), value

    def split_heads(self, x: Tensor) -> Tensor:
        """[batch, length, heads * width] to [batch, heads, length, width]"""
        x = tf.reshape(x, [-1, ops.shape(x)[1], self.num_heads, x.shape[-1] // self.num_heads])
        return tf.transpose(x, [0, 2, 1, 3])

    def join_heads(self, heads: Tensor) -> Tensor:
        """[batch, heads, length, d_v] to [batch, length, heads * d_v]"""
        x = tf.transpose(heads, [0, 2, 1, 3])
        return tf.reshape(x, [-1, ops.shape(x)[1], self.num_heads * self.d_v])

    def step(self, x: Tensor, visibility: Visibility, cache: AttentionCache) -> Tensor:
        """One position of every beam, over the keys and values that the cache has kept."""
        beams = visibility.query_segments.shape[1]
        split = partial(split_beams, beams=beams, heads=self.num_heads)
        query = visibility.rotated(self.queries(x, split))
        if not visibility.to_memory:
            key, value = self.keys_and_values(x, split)
            cache.append(visibility.rotated(key), value)
        heads = self.attend(query, cache.key, cache.value, visibility=visibility)
        return self.combine(join_beams(heads, beams, self.num_heads, self.d_v))


@register
class ScaledDotProductAttention(Layer):
    """Equation 1 as a layer, computed by the kernel that `kernel` names, or by a plug-in's layer.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """

    def __init__(self, kernel: str | keras.Layer = "plain", **kwargs: Any) -> None:
        kernel = _restored(kernel)
        super().__init__({"kernel": kernel}, **kwargs)
        if isinstance(kernel, str) and isinstance(plugins.find("attention", kernel), type):
            raise UserError(
                f"The attention {kernel!r} is a layer: give an instance of it, not its name."
            )
        self.kernel = kernel

    def call(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        visibility: Visibility | None = None,
        key_mask: Tensor | None = None,
    ) -> Tensor:
        if visibility is None:
            if key_mask is not None and key_mask.shape.rank == 3:
                key_mask = key_mask[:, 0]  # Keras gives each head a copy.
            visibility = Visibility(segments_of(query[:, 0]), segments_of(key[:, 0], key_mask))
        is_named = isinstance(self.kernel, str)
        kernel = find_kernel(self.kernel, visibility) if is_named else self.by_layer
        if (watched := _watched.get()) is not None:
            # The weights times the identity are the weights, however a kernel computes them.
            batch, heads, length, _ = ops.shape(key)
            identity = tf.eye(length, batch_shape=[batch, heads], dtype=value.dtype)
            if is_named:
                watched.append(kernel(query, key, identity, visibility))
            else:  # A layer's weights may fit values of the usual width alone.
                attend = partial(self.by_layer, query, key, visibility=visibility)
                watched.append(_in_slices(attend, identity, value.shape[-1]))
        return kernel(query, key, value, visibility)

    def by_layer(self, query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
        layer: Any = self.kernel
        return tf.cast(layer(query, key, value, visibility=visibility), value.dtype)


def _in_slices(function: Callable[[Tensor], Tensor], x: Tensor, width: int) -> Tensor:
    """`function` on each `width` columns of x [batch, heads, k, columns], side by side."""
    *rows, columns = ops.shape(x)
    padded = tf.pad(x, [[0, 0]] * 3 + [[0, -columns % width]])
    slices = tf.map_fn(function, ops.moveaxis(tf.reshape(padded, [*rows, -1, width]), 3, 0))
    joined = ops.moveaxis(slices, 0, 3)
    return tf.reshape(joined, [*ops.shape(joined)[:3], -1])[..., :columns]


def _restored(kernel: Any) -> str | keras.Layer:
    """A layer comes out of a `.keras` file as its config."""
    return keras.saving.deserialize_keras_object(kernel) if isinstance(kernel, dict) else kernel


def find_kernel(name: str, visibility: Visibility) -> Kernel:
    if visibility.is_decoding and name in plugins.BUILT_IN["attention"]:
        return step_attention  # For one position, all of ours compute the same.
    if visibility.attention_mask is not None and name in plugins.BUILT_IN["attention"]:
        return plain_attention  # Such a mask is as large as the weights, so tiles save nothing.
    if name == "local" and not visibility.window:
        name = "flash"  # The decoder sees the whole source, and this keeps memory linear.
    return plugins.find("attention", name)


@contextlib.contextmanager
def watch_attention() -> Iterator[list[Tensor]]:
    """Yield a list that gets the weights [batch, heads, q, k] of each attention as it runs."""
    weights: list[Tensor] = []
    token = _watched.set(weights)
    try:
        yield weights
    finally:
        _watched.reset(token)
