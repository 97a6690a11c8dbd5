"""Cutting texts that are too long for the model into parts, in the graph and on ids.

No piece spans a space, so cutting the ids at a word gives the ids of the two parts.
"""

import re
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.data.vocabulary import WORD_START

INSIDE_CHARACTER, INSIDE_WORD, BETWEEN_WORDS = range(3)
ASCII_BYTE = re.compile(r"<0x[0-7].>")
CONTINUATION_BYTE = re.compile(r"<0x[89AB].>")
CLOSERS = "\"')]»«”“’」』"
SPACED_STOPS = tuple(".!?…؟।")
UNSPACED_STOPS = tuple("。！？")


class Splitter:
    def __init__(self, pieces: Sequence[str], limit: int) -> None:
        """`limit` is the most pieces in a part."""
        self.limit = limit
        self.cut_before = np.array([_cut_before(piece) for piece in pieces], np.int32)
        bare = [_spelled(piece).rstrip(CLOSERS) for piece in pieces]
        self.closes = np.array([not piece for piece in bare])
        self.stops = np.array([piece.endswith(SPACED_STOPS) for piece in bare])
        self.stops_unspaced = np.array([piece.endswith(UNSPACED_STOPS) for piece in bare])
        # "e.g. this" goes on, so a sentence does not open in lower case.
        self.opens = np.array([p.startswith(WORD_START) and not p[1:2].islower() for p in pieces])

    def __call__(self, ids: Tensor, texts: Tensor) -> Tensor:
        """Whether each piece starts a part. ids [pieces] belong to the rising texts [pieces]."""
        starts = tf.not_equal(texts, _previous(texts, -1))
        starts |= self._in_long_part(starts) & self._starts_sentence(ids)
        quality = tf.gather(self.cut_before, ids)
        return tf.while_loop(
            lambda starts: tf.reduce_any(self._in_long_part(starts)),
            lambda starts: [self._halve(starts, quality)],
            [starts],
            [tf.TensorShape([None])],
        )[0]

    def _starts_sentence(self, ids: Tensor) -> Tensor:
        closes = tf.gather(self.closes, ids)

        def follows(table: np.ndarray) -> Tensor:
            stops = tf.gather(table, ids)
            return _previous(stops | closes & _previous(stops, False), False)

        spaced = follows(self.stops) & tf.gather(self.opens, ids)
        return spaced | follows(self.stops_unspaced) & ~closes

    def _in_long_part(self, starts: Tensor) -> Tensor:
        parts = number_parts(starts)
        return tf.gather(tf.math.segment_sum(tf.ones_like(parts), parts), parts) > self.limit

    def _halve(self, starts: Tensor, quality: Tensor) -> Tensor:
        """Cut each long part once: at the best kind of place, nearest to its middle."""
        parts, index = number_parts(starts), tf.range(tf.size(starts))
        ends = tf.math.segment_min(index, parts) + tf.math.segment_max(index, parts)
        # Times two and plus one where past the middle, so that no two places tie.
        offset = 2 * index - tf.gather(ends, parts)
        distance = 2 * tf.abs(offset) + tf.cast(offset > 0, tf.int32)
        merit = tf.where(starts, -1, quality) * 4 * tf.size(starts) - distance
        best = tf.equal(merit, tf.gather(tf.math.segment_max(merit, parts), parts))
        return starts | best & self._in_long_part(starts)


def number_parts(starts: Tensor) -> Tensor:
    return tf.cumsum(tf.cast(starts, tf.int32)) - 1


def _spelled(piece: str) -> str:
    """Punctuation that the corpus lacked is a byte."""
    return chr(int(piece[3:5], 16)) if ASCII_BYTE.fullmatch(piece) else piece


def _cut_before(piece: str) -> int:
    if piece.startswith(WORD_START):
        return BETWEEN_WORDS
    return INSIDE_CHARACTER if CONTINUATION_BYTE.fullmatch(piece) else INSIDE_WORD


def _previous(values: Tensor, first: object) -> Tensor:
    return tf.concat([[first], values], 0)[:-1]
