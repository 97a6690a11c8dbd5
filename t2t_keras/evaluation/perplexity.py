"""How well a model predicts reference translations."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from t2t_keras.corpus.pairs import Pair
from t2t_keras.data.records import encode_pairs
from t2t_keras.decoding.translator import Translator

BATCH_POSITIONS = 2048


class CrossEntropy:
    """The mean -log p of a reference piece, end piece included, without label smoothing.

    Its exponential is the perplexity per piece, as in Table 3. Sides are cut at `max_length`.
    """

    def __init__(self, translator: Translator) -> None:
        self.model, self.trained = translator.model, translator.trained
        signature = [tf.TensorSpec([None, None], tf.int32)] * 2
        self._total = tf.function(self._batch_total, signature, autograph=False)

    def __call__(self, pairs: list[Pair]) -> float:
        limit = self.trained.info.max_length
        encoded = encode_pairs(pairs, self.trained.vocabularies)
        cut = [(source[:limit], target[:limit]) for source, target in encoded]
        total = sum(float(self._total(*batch)) for batch in _batches(cut))
        return total / sum(len(target) for _, target in cut)

    def _batch_total(self, source: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """Padding is -1."""
        start_id = self.trained.vocabularies.target.start_id
        target = tf.pad(labels[:, :-1], [[0, 0], [1, 0]], constant_values=start_id)
        inputs = {
            "source": tf.maximum(source, 0),
            "source_segments": tf.cast(source >= 0, tf.int32),
            "target": tf.maximum(target, 0),
            "target_segments": tf.cast(labels >= 0, tf.int32),
        }
        logits = self.model(inputs)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(labels, 0), logits)
        return tf.reduce_sum(tf.where(labels >= 0, losses, 0.0))


def perplexity(cross_entropy: float) -> float:
    """Capped, so that a model that has diverged still gives a number that JSON can hold."""
    return float(np.exp(min(cross_entropy, 80.0)))


def _batches(pairs: list[tuple[list[int], list[int]]]) -> Iterator[list[np.ndarray]]:
    left = sorted(pairs, key=lambda pair: -max(map(len, pair)))
    while left:
        rows = max(1, BATCH_POSITIONS // max(map(len, left[0])))
        batch, left = left[:rows], left[rows:]
        yield [_padded(side) for side in zip(*batch, strict=True)]


def _padded(sentences: tuple[list[int], ...]) -> np.ndarray:
    width = max(map(len, sentences))
    return np.array([ids + [-1] * (width - len(ids)) for ids in sentences], np.int32)
