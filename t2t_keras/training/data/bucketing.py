"""Sentences of about one length in a batch, as in section 5.1: one shape for each bucket."""

import itertools

import numpy as np
import tensorflow as tf

from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.data.records import Block, Counts

BUCKETS = 8
# A further bucket costs a compile, so it has to save this share of all positions.
LEAST_SAVING = 0.01

Arrays = dict[str, tf.Tensor]


class Bucketing:
    def __init__(self, counts: Counts, config: TrainingConfig) -> None:
        self.lengths = bucket_lengths(counts.pairs)
        self.rows = []
        for low, high in itertools.pairwise([0, *self.lengths]):
            pairs = sum(counts.pairs[low + 1 : high + 1])
            mean_length = sum(counts.target_tokens[low + 1 : high + 1]) / pairs
            rows = config.batch_sentences or round(config.batch_tokens / mean_length)
            self.rows.append(int(np.clip(rows, 1, pairs)))

    def batch(self, block: Block, random: np.random.RandomState) -> tf.data.Dataset:
        ids = tf.constant(block.ids)

        def read(starts: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return ids[starts[0] : starts[0] + lengths[0]], ids[starts[1] : starts[1] + lengths[1]]

        pairs = tf.data.Dataset.from_tensor_slices((block.starts, block.lengths)).map(read)
        batches = pairs.bucket_by_sequence_length(
            lambda source, target: tf.maximum(tf.size(source), tf.size(target)),
            bucket_boundaries=[length + 1 for length in self.lengths],
            bucket_batch_sizes=[*self.rows, 1],  # Nothing lies past the last boundary.
            padding_values=-1,
            pad_to_bucket_boundary=True,
        )
        return batches.map(self._describe)

    def _describe(self, source: tf.Tensor, target: tf.Tensor) -> Arrays:
        """Fill a short batch with empty rows, and say where the sentences are."""
        rows, length = tf.shape(source)[0], tf.shape(source)[1]
        full_rows = tf.gather(self.rows, tf.argmax(tf.equal(self.lengths, length)))
        arrays = {}
        for name, ids in (("source", source), ("target", target)):
            ids = tf.pad(ids, [[0, full_rows - rows], [0, 0]], constant_values=-1)
            real = tf.cast(ids >= 0, tf.int32)
            arrays[name] = ids * real
            arrays[f"{name}_segments"] = real
            arrays[f"{name}_positions"] = tf.range(length) * real
        return arrays


def bucket_lengths(pairs_by_length: list[int]) -> list[int]:
    """The lengths to pad to: the longest, and then each time the one that saves most padding."""
    counts = np.array(pairs_by_length)
    seen = np.flatnonzero(counts)

    def positions(lengths: list[int]) -> int:
        return int(counts[seen] @ np.array(lengths)[np.searchsorted(lengths, seen)])

    lengths = [int(seen[-1])]
    while len(lengths) < BUCKETS:
        best = min((sorted({*lengths, int(length)}) for length in seen), key=positions)
        if positions(best) > (1 - LEAST_SAVING) * positions(lengths):
            break
        lengths = best
    return lengths
