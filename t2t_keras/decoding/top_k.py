"""The best few of a whole vocabulary, several times faster than `tf.math.top_k` on a CPU."""

import math

import tensorflow as tf
from tensorflow import Tensor


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k highest of scores [batch, beam, vocab], best first, and their indices.

    A maximum is cheap, and the k highest lie in the k groups that have the highest maxima.
    """
    beam, vocab = scores.shape[1:]
    width = max(n for n in range(1, math.isqrt(vocab) + 1) if vocab % n == 0)
    if width < 2 * k:
        return tuple(tf.math.top_k(scores, k))
    groups = tf.reshape(scores, [-1, beam, vocab // width, width])
    _, best_groups = tf.math.top_k(tf.reduce_max(groups, -1), k)
    candidates = tf.reshape(tf.gather(groups, best_groups, batch_dims=2), [-1, beam, k * width])
    values, places = tf.math.top_k(candidates, k)
    return values, tf.gather(best_groups, places // width, batch_dims=2) * width + places % width
