"""Cross-entropy with label smoothing, section 5.4, and an optional consistency term."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.layers.basic import register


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


@plugins.register("loss", "cross_entropy")
def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The signature of a `--loss`: logits [tokens, vocab] and labels [tokens] to [tokens]."""
    return smoothed_cross_entropy(logits, labels, smoothing)[0]


@register
class SmoothedCrossEntropy(keras.losses.Loss):
    """The paper's loss for `compile`: the mean over the labels that are not `pad_id`.

    labels [batch, length], logits [batch, length, vocab]
    """

    def __init__(self, smoothing: float = 0.1, pad_id: int | None = 0, **kwargs: Any) -> None:
        super().__init__(**{"reduction": "mean_with_sample_weight"} | kwargs)
        self.smoothing, self.pad_id = smoothing, pad_id

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor | None = None) -> Any:
        if self.pad_id is not None:
            is_real = tf.cast(tf.not_equal(y_true, self.pad_id), self.dtype)
            if sample_weight is not None:  # One for each sentence, or for each piece.
                is_real *= tf.cast(tf.reshape(sample_weight, [tf.shape(y_true)[0], -1]), self.dtype)
            # Plus 0, for a tensor without the model's mask, which Keras would count a second time.
            y_pred, sample_weight = y_pred + 0, is_real
        return super().__call__(y_true, y_pred, sample_weight)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        labels = tf.cast(tf.reshape(y_true, [-1]), tf.int32)
        losses = cross_entropy(tf.reshape(y_pred, [-1, y_pred.shape[-1]]), labels, self.smoothing)
        return tf.reshape(losses, tf.shape(y_pred)[:-1])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"smoothing": self.smoothing, "pad_id": self.pad_id}


def divergence(first: Tensor, second: Tensor) -> Tensor:
    """(KL(p, q) + KL(q, p)) / 2 between two passes with different dropout (R-Drop, Liang 2021).

    Both are logits [tokens, vocab]. Their normalisers cancel, as p - q sums to 0.
    """
    first, second = tf.cast(first, tf.float32), tf.cast(second, tf.float32)
    return tf.reduce_sum((tf.nn.softmax(first) - tf.nn.softmax(second)) * (first - second), -1) / 2
