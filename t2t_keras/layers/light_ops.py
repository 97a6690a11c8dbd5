"""Three ops that give what TensorFlow's own give, and start sooner in a decoding step.

On a CPU, TensorFlow hands softmax, transpose and the usual batched product to oneDNN, which takes
longer to start them than they take for one position. A step is known by its shape: a fixed few
queries, the beams, in a batch that shrinks. Everything else gets the usual op.
"""

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

FEW_QUERIES = 32
WIDE_HEAD = 64  # From this width, oneDNN's product is worth its start.


def matmul(a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
    """a [batch, heads, q, n], b [batch, heads, k, width]"""
    if _is_step(a, a.shape[2]) and (b.shape[-1] or WIDE_HEAD) < WIDE_HEAD:
        return tf.raw_ops.BatchMatMulV3(x=a, y=b, Tout=a.dtype, adj_y=transpose_b)
    return tf.matmul(a, b, transpose_b=transpose_b)


def softmax(logits: Tensor) -> Tensor:
    """Over the keys of [batch, heads, q, k]."""
    is_step = _is_step(logits, logits.shape[2])
    return tf.exp(tf.nn.log_softmax(logits)) if is_step else tf.nn.softmax(logits)


def swap(x: Tensor, first: Tensor | int, second: Tensor | int, width: int) -> Tensor:
    """x, read as [batch, first, second, width], to [batch, second, first, width]."""
    if not (_is_step(x, first) and _is_step(x, second)):
        return tf.transpose(tf.reshape(x, [-1, first, second, width]), [0, 2, 1, 3])
    if 1 in (first, second):
        return tf.reshape(x, [-1, second, first, width])
    order = np.arange(first * second).reshape(first, second).T
    return tf.gather(tf.reshape(x, [-1, first * second, width]), order, axis=1)


def _is_step(x: Tensor, queries: object) -> bool:
    return x.shape[0] is None and isinstance(queries, int) and queries <= FEW_QUERIES
