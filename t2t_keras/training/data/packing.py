"""Several sentences in a row: hardly any padding, and one shape to compile."""

import bisect
import math
from collections import defaultdict

import numpy as np
import tensorflow as tf

from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.data.records import Block, Counts

LEAST_ROW_LENGTH = 32
MOST_STRETCH = 3


class Packing:
    def __init__(self, counts: Counts, config: TrainingConfig, sample: Block) -> None:
        length = max(LEAST_ROW_LENGTH, -(-counts.longest // 8) * 8)
        self.lengths = [length, length]  # Of a source row and a target row.
        if config.batching == "fit":
            # Both fill up together, where one side has more pieces, as under T5's prefix.
            totals = sample.lengths.sum(0)
            stretch = np.minimum(totals / totals.min(), MOST_STRETCH)
            self.lengths = (np.round(length * stretch / 8).astype(int) * 8).tolist()
        rows = len(pack(sample.lengths, *self.lengths))
        if config.batch_sentences:
            wanted = config.batch_sentences / (len(sample.lengths) / rows)
        else:
            wanted = config.batch_tokens / (sample.lengths[:, 1].sum() / rows)
        self.rows = int(np.clip(round(wanted), 1, rows))

    def batch(self, block: Block, random: np.random.RandomState) -> tf.data.Dataset:
        rows = pack(block.lengths, *self.lengths)
        updates = -(-len(rows) // self.rows)
        # Dealt out like cards, so that no update is left with only a few rows.
        turns = random.permutation(len(rows))
        places = np.repeat(turns % updates * self.rows + turns // updates, list(map(len, rows)))
        pairs = np.concatenate(rows)
        segments = np.concatenate([range(1, len(row) + 1) for row in rows])
        arrays = {}
        for side, name in enumerate(("source", "target")):
            lengths = block.lengths[pairs, side]
            positions = _count_up(lengths)
            ids = block.ids[np.repeat(block.starts[pairs, side], lengths) + positions]
            row_lengths = np.add.reduceat(lengths, np.flatnonzero(segments == 1))
            cells = np.repeat(places, lengths), _count_up(row_lengths)
            values = {"": ids, "_segments": np.repeat(segments, lengths), "_positions": positions}
            for suffix, flat in values.items():
                shape = updates * self.rows, self.lengths[side]
                arrays[name + suffix] = np.zeros(shape, np.int32)
                arrays[name + suffix][cells] = flat
        return tf.data.Dataset.from_tensor_slices(arrays).batch(self.rows)


def pack(lengths: np.ndarray, row_length: int, target_length: int = 0) -> list[list[int]]:
    """The pairs of each row. A row takes the largest pair that still fits, until none does.

    lengths [pairs, 2]. `target_length` is that of the target's rows, if it is another.
    """
    # In a unit of which both sides' rows hold the same number.
    target_length = target_length or row_length
    capacity = math.lcm(row_length, target_length)
    lengths = lengths * [capacity // row_length, capacity // target_length]
    waiting = defaultdict(list)
    for pair, size in enumerate(lengths.max(1).tolist()):
        waiting[size].append(pair)
    sizes, sides = sorted(waiting), lengths.tolist()
    rows = []
    while sizes:
        row, source_room, target_room = [], capacity, capacity
        while fitting := bisect.bisect_right(sizes, min(source_room, target_room)):
            size = sizes[fitting - 1]
            row.append(waiting[size].pop())
            if not waiting[size]:
                sizes.remove(size)
            source_room -= sides[row[-1]][0]
            target_room -= sides[row[-1]][1]
        rows.append(row)
    return rows


def _count_up(lengths: np.ndarray) -> np.ndarray:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
