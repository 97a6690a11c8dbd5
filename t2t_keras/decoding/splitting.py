"""The cuts of `text/splitting.py` as TensorFlow ops, for a SavedModel, and on all texts at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.text.splitting import (
    ABBREVIATED,
    BETWEEN_WORDS,
    INSIDE_WORD,
    LOWER_CASE,
    ONLY_CLOSERS,
    STOPPED,
    UNSPACED_STOP,
    cut_before,
    letters,
)


class _Units(NamedTuple):
    """Pieces that are joined into words, or into whole characters."""

    spelled: Tensor  # [units]
    text_starts: Tensor  # [units]
    starts: Tensor  # [pieces]

    def match(self, pattern: str) -> Tensor:
        return tf.strings.regex_full_match(self.spelled, pattern)

    def after(self, stops: Tensor) -> Tensor:
        """The first unit past a stop, and past any second space or closing quote behind it."""
        closes = self.match(ONLY_CLOSERS)
        groups = number_parts(~closes | self.text_starts)
        stopped = tf.gather(tf.math.segment_max(tf.cast(stops, tf.int32), groups), groups) > 0
        return previous(stopped, False) & ~closes

    def first_pieces(self, chosen: Tensor) -> Tensor:
        return self.starts & tf.gather(chosen, number_parts(self.starts))


class Splitter:
    def __init__(self, pieces: Sequence[str], limit: int, every_sentence: bool = False) -> None:
        """`limit` is the most pieces in a part. A text within it stays whole by default."""
        self.limit, self.every_sentence = limit, every_sentence
        self.cut_before = np.array([cut_before(piece) for piece in pieces], np.int32)
        self.spelled = np.array([letters(piece) for piece in pieces], object)

    def __call__(self, ids: Tensor, texts: Tensor) -> Tensor:
        """Whether each piece starts a part. ids [pieces] belong to the rising texts [pieces]."""
        starts = tf.not_equal(texts, previous(texts, -1))
        quality = tf.gather(self.cut_before, ids)
        sentences = self._follows_stop(ids, starts, quality)
        sentences |= self._follows_unspaced_stop(ids, starts, quality)
        starts |= sentences if self.every_sentence else sentences & self._in_long_part(starts)
        return tf.while_loop(
            lambda starts: tf.reduce_any(self._in_long_part(starts)),
            lambda starts: [self._halve(starts, quality)],
            [starts],
            [tf.TensorShape([None])],
        )[0]

    def _follows_stop(self, ids: Tensor, text_starts: Tensor, quality: Tensor) -> Tensor:
        words = self._join(ids, text_starts, quality >= BETWEEN_WORDS)
        stops = words.match(STOPPED) & ~words.match(ABBREVIATED)
        return words.first_pieces(words.after(stops) & ~words.match(LOWER_CASE))

    def _follows_unspaced_stop(self, ids: Tensor, text_starts: Tensor, quality: Tensor) -> Tensor:
        units = self._join(ids, text_starts, quality >= INSIDE_WORD)
        return units.first_pieces(units.after(units.match(UNSPACED_STOP)))

    def _join(self, ids: Tensor, text_starts: Tensor, starts: Tensor) -> _Units:
        starts |= text_starts
        firsts = tf.where(starts)[:, 0]
        spelled = tf.strings.unsorted_segment_join(
            tf.gather(self.spelled, ids), number_parts(starts), tf.size(firsts)
        )
        return _Units(spelled, tf.gather(text_starts, firsts), starts)

    def _in_long_part(self, starts: Tensor) -> Tensor:
        parts = number_parts(starts)
        return tf.gather(tf.math.segment_sum(tf.ones_like(parts), parts), parts) > self.limit

    def _halve(self, starts: Tensor, quality: Tensor) -> Tensor:
        """Cut each long part once: at the best kind of place, nearest to its middle."""
        parts, index = number_parts(starts), tf.range(tf.size(starts), dtype=tf.int64)
        ends = tf.math.segment_min(index, parts) + tf.math.segment_max(index, parts)
        # Times two and plus one where past the middle, so that no two places tie.
        offset = 2 * index - tf.gather(ends, parts)
        distance = 2 * tf.abs(offset) + tf.cast(offset > 0, tf.int64)
        merit = tf.cast(tf.where(starts, -1, quality), tf.int64) * 2**40 - distance
        best = tf.equal(merit, tf.gather(tf.math.segment_max(merit, parts), parts))
        return starts | best & self._in_long_part(starts)


def number_parts(starts: Tensor) -> Tensor:
    return tf.cumsum(tf.cast(starts, tf.int32)) - 1


def previous(values: Tensor, first: object) -> Tensor:
    return tf.concat([[first], values], 0)[:-1]
