"""The endless stream of updates: a pure function of the seed and the records."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from t2t_keras.config.training import TrainingConfig
from t2t_keras.training.data.bucketing import Bucketing
from t2t_keras.training.data.packing import Packing
from t2t_keras.training.data.records import Block, Counts, MixedRecords
from t2t_keras.training.data.resegmenting import Resegmenter, grown_counts
from t2t_keras.vocabulary.vocabulary import Vocabularies

BLOCK_PAIRS = 200_000
SEGMENTING = 1  # It keeps the random numbers of subword dropout apart from those of batching.

# "source" and "target", each also with "_segments" and "_positions": int32 [rows, length].
# Sentences close with the end piece, segment 0 is padding, and empty rows come last.
Update = dict[str, np.ndarray]


class Place(NamedTuple):
    """Where the next update comes from."""

    epoch: int = 0
    block: int = 0
    update: int = 0


class Updates:
    """Each epoch shuffles the whole corpus, and batches it one block at a time."""

    def __init__(
        self,
        records: MixedRecords,
        config: TrainingConfig,
        vocabularies: Vocabularies | None = None,
    ) -> None:
        """Only subword dropout needs the `vocabularies`."""
        self.records, self.config = records, config
        self._resegment = None
        if config.subword_dropout:
            assert vocabularies
            self._resegment = Resegmenter(vocabularies, config.subword_dropout)
        self._counts, self._batching = self._plan_batches()

    def starting_at(self, start: Place) -> Iterator[tuple[Update, Place]]:
        """Each update, with the place to resume from after it."""
        blocks = (
            (place, self._segmented(block, place, self._counts.longest))
            for place, block in self._blocks(start)
        )
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, blocks)
            while True:
                place, block = coming.result()
                coming = reader.submit(next, blocks)
                for number, update in enumerate(self._batch(block, place), place.update + 1):
                    yield update, place._replace(update=number)

    def in_an_epoch(self) -> int:
        """How many updates that is, going by the first block. Others may differ by a few."""
        place, block = next(self._blocks(Place()))
        first = self._batch(self._segmented(block, place, self._counts.longest), place)
        return sum(1 for _ in first) * -(-len(self.records) // BLOCK_PAIRS)

    def _batch(self, block: Block, place: Place) -> Iterator[Update]:
        options = tf.data.Options()
        # Closing an iterator can wait for the autotuner's thread, which sleeps for many seconds.
        options.autotune.enabled = False
        with tf.device("CPU"):
            dataset = self._batching.batch(block, self._random(place.epoch, place.block))
            return dataset.skip(place.update).prefetch(2).with_options(options).as_numpy_iterator()

    def _plan_batches(self) -> tuple[Counts, Packing | Bucketing]:
        """From the first block, so that a resumed run has the same shapes."""
        counts = self.records.counts
        place, usual = next(self._blocks(Place()))
        sample = self._segmented(usual, place, longest=len(counts.pairs) - 1)
        if self._resegment:
            counts = grown_counts(counts, usual, sample)
        if self.config.batching == "bucket":
            return counts, Bucketing(counts, self.config)
        return counts, Packing(counts, self.config, sample)

    def _segmented(self, block: Block, place: Place, longest: int) -> Block:
        if not self._resegment:
            return block
        return self._resegment(block, longest, self._random(place.epoch, place.block, SEGMENTING))

    def _blocks(self, place: Place) -> Iterator[tuple[Place, Block]]:
        while True:
            order = self.records.of_epoch(place.epoch, self.config.seed)
            self._random(place.epoch).shuffle(order)
            for indices in np.array_split(order, -(-len(order) // BLOCK_PAIRS))[place.block :]:
                yield place, self.records.read(indices)
                place = Place(place.epoch, place.block + 1)
            place = Place(place.epoch + 1)

    def _random(self, *parts: int) -> np.random.RandomState:
        # Unlike a Generator, a RandomState gives the same numbers in every version of NumPy.
        return np.random.RandomState([self.config.seed, *parts])


def count_tokens(update: Update) -> int:
    return int(np.count_nonzero(update["target_segments"]))


def count_pairs(update: Update) -> int:
    return int(update["target_segments"].max(1).sum())


def sentence_lengths(update: Update, side: str) -> np.ndarray:
    """[pairs], in the same order for "source" and "target"."""
    segments = update[f"{side}_segments"]
    rows, columns = np.nonzero(segments)
    sentences = rows * (segments.shape[1] + 1) + segments[rows, columns]
    return np.unique(sentences, return_counts=True)[1]
