"""Scaled dot-product attention, section 3.2.1."""

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.layers.visibility import Visibility


@plugins.register("attention", "plain")
def plain_attention(query: Tensor, key: Tensor, value: Tensor, visibility: Visibility) -> Tensor:
    """softmax(QK^T / sqrt(d_k)) V, equation 1.

    query [batch, heads, q, d_k], key [batch, heads, k, d_k], value [batch, heads, k, d_v]
    """
    d_k = key.shape[-1]
    logits = tf.matmul(query, key, transpose_b=True)
    # float32, because a half-precision softmax loses the small weights.
    weights = tf.nn.softmax(tf.cast(logits, tf.float32) * d_k**-0.5 + visibility.bias())
    return tf.matmul(tf.cast(visibility.dropout(weights), value.dtype), value)
