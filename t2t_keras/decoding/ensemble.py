"""Several models as one: a piece's probability is the mean of theirs, as in fairseq."""

import math
from collections.abc import Sequence

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.cached_step import Cache, CachedStep


def mean_distribution(logits: Sequence[Tensor]) -> Tensor:
    """Logits whose softmax is the mean of the softmaxes of these. Each is [..., vocab]."""
    if len(logits) == 1:
        return logits[0]
    log_probs = tf.stack([tf.nn.log_softmax(each) for each in logits])
    return tf.reduce_logsumexp(log_probs, 0) - math.log(len(logits))


class EnsembleStep:
    """A `Step` for beam search. Each model has its own cache, so they may differ in shape."""

    def __init__(self, steps: Sequence[CachedStep]) -> None:
        self.steps, self.beam_size = steps, steps[0].beam_size

    def start(self, source: Tensor, lengths: Tensor) -> list[Cache]:
        return [step.start(source, lengths) for step in self.steps]

    @staticmethod
    def shapes(caches: list[Cache]) -> list[Cache]:
        return [CachedStep.shapes(cache) for cache in caches]

    def __call__(
        self, tokens: Tensor, parents: Tensor, position: Tensor, caches: list[Cache]
    ) -> tuple[Tensor, list[Cache]]:
        results = [
            step(tokens, parents, position, cache)
            for step, cache in zip(self.steps, caches, strict=True)
        ]
        return mean_distribution([logits for logits, _ in results]), [cache for _, cache in results]
