"""Attention in one step of decoding, with ops that start sooner and give the same numbers.

On a CPU, TensorFlow hands softmax, transpose and the usual batched product to oneDNN, which takes
longer to start them than they take for a few beams at one position.
"""

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.attention import plain_attention
from t2t_keras.layers.visibility import Visibility

# Past these, oneDNN is worth its start.
FEW_ROWS = 32
WIDE_HEAD = 64


def step_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """What `plain_attention` gives. query [batch, heads, beam, d_k]"""
    if query.shape[2] > FEW_ROWS:
        return plain_attention(query, key, value, visibility)
    logits = tf.cast(_matmul(query, key, transpose_b=True), tf.float32)
    weights = tf.exp(tf.nn.log_softmax(logits * key.shape[-1] ** -0.5 + visibility.bias()))
    return _matmul(tf.cast(weights, value.dtype), value)


def split_beams(x: Tensor, beams: int, heads: int) -> Tensor:
    """[batch * beam, heads * width] to [batch, heads, beam, width]"""
    return _swap(x, beams, heads, x.shape[-1] // heads)


def join_beams(x: Tensor, beams: int, heads: int, width: int) -> Tensor:
    """The inverse. Beams stay rows of one matrix, which spares each product two reshapes."""
    return tf.reshape(_swap(x, heads, beams, width), [-1, heads * width])


def _matmul(a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
    if (b.shape[-1] or WIDE_HEAD) < WIDE_HEAD:
        return tf.raw_ops.BatchMatMulV3(x=a, y=b, Tout=a.dtype, adj_y=transpose_b)
    return tf.matmul(a, b, transpose_b=transpose_b)


def _swap(x: Tensor, first: int, second: int, width: int) -> Tensor:
    """x, read as [batch, first, second, width], to [batch, second, first, width]."""
    if max(first, second) > FEW_ROWS:
        return tf.transpose(tf.reshape(x, [-1, first, second, width]), [0, 2, 1, 3])
    if 1 in (first, second):
        return tf.reshape(x, [-1, second, first, width])
    order = np.arange(first * second).reshape(first, second).T
    return tf.gather(tf.reshape(x, [-1, first * second, width]), order, axis=1)
