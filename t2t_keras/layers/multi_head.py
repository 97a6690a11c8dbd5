"""Multi-head attention, section 3.2.2."""

from typing import Any

import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.layers.attention import Visibility
from t2t_keras.layers.basic import Layer, Linear, register
from t2t_keras.layers.kernels import cross_attention_kernel, self_attention_kernel


@register
class ScaledDotProductAttention(Layer):
    """Equation 1 as a layer, computed by the kernel that `kernel` names.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """

    def __init__(self, kernel: str = "plain", **kwargs: Any) -> None:
        super().__init__({"kernel": kernel}, **kwargs)
        self.kernel = kernel

    def call(
        self, query: Tensor, key: Tensor, value: Tensor, visibility: Visibility | None = None
    ) -> Tensor:
        if visibility is None:
            visibility = Visibility(*(tf.ones_like(x[:, 0, :, 0], tf.int32) for x in (query, key)))
        choose = self_attention_kernel if visibility.window else cross_attention_kernel
        return choose(self.kernel)(query, key, value, visibility)


@register
class MultiHeadAttention(Layer):
    """Concat(head_1, ..., head_h) W^O, where head_i = Attention(x W_i^Q, m W_i^K, m W_i^V).

    x [batch, q, d_model] attends to memory [batch, k, d_memory], or to itself.
    """

    def __init__(
        self,
        d_model: int,
        num_heads: int,
        d_k: int,
        d_v: int,
        d_memory: int | None = None,
        kernel: str = "plain",
        use_bias: bool = False,
        **kwargs: Any,
    ) -> None:
        sizes = {"d_model": d_model, "num_heads": num_heads, "d_k": d_k, "d_v": d_v}
        settings = {"d_memory": d_memory, "kernel": kernel, "use_bias": use_bias}
        super().__init__(sizes | settings, **kwargs)
        self.num_heads = num_heads
        policy = self.dtype_policy
        self.query = Linear(d_model, num_heads * d_k, use_bias, dtype=policy)
        self.key = Linear(d_memory or d_model, num_heads * d_k, use_bias, dtype=policy)
        self.value = Linear(d_memory or d_model, num_heads * d_v, use_bias, dtype=policy)
        self.combine = Linear(num_heads * d_v, d_model, use_bias, dtype=policy)
        self.attend = ScaledDotProductAttention(kernel, dtype=policy)

    def call(
        self, x: Tensor, memory: Tensor | None = None, visibility: Visibility | None = None
    ) -> Tensor:
        key, value = self.keys_and_values(x if memory is None else memory)
        heads = self.attend(self.split_heads(self.query(x)), key, value, visibility=visibility)
        return self.combine(self.join_heads(heads))

    def keys_and_values(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.split_heads(self.key(memory)), self.split_heads(self.value(memory))

    def split_heads(self, x: Tensor) -> Tensor:
        """[batch, length, heads * width] to [batch, heads, length, width]"""
        batch, length, width = ops.shape(x)
        heads = tf.reshape(x, [batch, length, self.num_heads, width // self.num_heads])
        return tf.transpose(heads, [0, 2, 1, 3])

    def join_heads(self, heads: Tensor) -> Tensor:
        batch, _, length, width = ops.shape(heads)
        x = tf.transpose(heads, [0, 2, 1, 3])
        return tf.reshape(x, [batch, length, self.num_heads * width])
