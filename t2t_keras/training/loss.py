"""Cross-entropy with label smoothing, section 5.4, and an optional consistency term."""

from collections.abc import Callable

import tensorflow as tf
from tensorflow import Tensor


def smoothed_cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> tuple[Tensor, ...]:
    """For each token, the loss against smoothed labels, and (without a gradient) the plain one.

    The labels are 1 - smoothing on the right piece plus smoothing / vocab on every piece. They
    are never built: the loss needs only the right logit, the mean logit and the normaliser.

    logits [tokens, vocab], labels [tokens]
    """
    vocab = logits.shape[-1]

    @tf.custom_gradient
    def losses(logits: Tensor) -> tuple[tuple[Tensor, Tensor], Callable[..., Tensor]]:
        exact = tf.cast(logits, tf.float32)
        normaliser = tf.reduce_logsumexp(exact, -1)
        plain = normaliser - tf.cast(tf.gather(logits, labels, batch_dims=1), tf.float32)
        uniform = normaliser - tf.reduce_mean(exact, -1)

        def gradient(upstream: Tensor, _: Tensor) -> Tensor:
            wanted = tf.one_hot(labels, vocab) * (1 - smoothing) + smoothing / vocab
            predicted = tf.exp(exact - normaliser[:, None])
            return tf.cast(upstream[:, None] * (predicted - wanted), logits.dtype)

        return ((1 - smoothing) * plain + smoothing * uniform, plain), gradient

    return losses(logits)


def divergence(first: Tensor, second: Tensor) -> Tensor:
    """(KL(p, q) + KL(q, p)) / 2 between two passes with different dropout (R-Drop, Liang 2021).

    Both are logits [tokens, vocab]. Their normalisers cancel, as p - q sums to 0.
    """
    first, second = tf.cast(first, tf.float32), tf.cast(second, tf.float32)
    return tf.reduce_sum((tf.nn.softmax(first) - tf.nn.softmax(second)) * (first - second), -1) / 2
