"""Cutting texts into parts that the model can take, in the graph and on ids.

No piece spans a space, so cutting the ids at a word gives the ids of the two parts.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.data.vocabulary import WORD_START, spell

INSIDE_CHARACTER, INSIDE_WORD, BETWEEN_WORDS = range(3)
CONTINUATION_BYTE = re.compile(r"<0x[89AB].>")
CLOSERS = "\"')]»«”“’」』"

# Patterns of whole words. A missed end costs less than a cut sentence, so they err that way.
_CLOSER = "[" + CLOSERS.replace("]", r"\]") + "]"
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sra|Gen|Sen|vs|Nr|Hr|Fr|Mme|Mlle|bzw|ca|vgl"
STOPPED = f".*[.!?…؟।]{_CLOSER}*"
# An initial (but for the English "I"), "U.S.", an ordinal such as the German "3.", or a title.
ABBREVIATED = rf"[^\pL\pN]*([^\PLI]|(\pL\.)+\pL|\pN{{1,2}}|{_TITLES})\."
LOWER_CASE = r"[^\pL\pN]*\p{Ll}.*"
UNSPACED_STOP = f".*[。！？]{_CLOSER}*"  # Of a piece, as Chinese and Japanese have no spaces.


class _Units(NamedTuple):
    """Pieces that are joined into words, or into whole characters."""

    spelled: Tensor  # [units]
    text_starts: Tensor  # [units]
    starts: Tensor  # [pieces]

    def match(self, pattern: str) -> Tensor:
        return tf.strings.regex_full_match(self.spelled, pattern)

    def after(self, stops: Tensor) -> Tensor:
        """The first unit past a stop, and past any second space or closing quote behind it."""
        closes = self.match(f"{_CLOSER}*")
        groups = number_parts(~closes | self.text_starts)
        stopped = tf.gather(tf.math.segment_max(tf.cast(stops, tf.int32), groups), groups) > 0
        return _previous(stopped, False) & ~closes

    def first_pieces(self, chosen: Tensor) -> Tensor:
        return self.starts & tf.gather(chosen, number_parts(self.starts))


class Splitter:
    def __init__(self, pieces: Sequence[str], limit: int, every_sentence: bool = False) -> None:
        """`limit` is the most pieces in a part. A text within it stays whole by default."""
        self.limit, self.every_sentence = limit, every_sentence
        self.cut_before = np.array([_cut_before(piece) for piece in pieces], np.int32)
        self.spelled = np.array([spell(piece).strip(b" ") for piece in pieces], object)

    def __call__(self, ids: Tensor, texts: Tensor) -> Tensor:
        """Whether each piece starts a part. ids [pieces] belong to the rising texts [pieces]."""
        starts = tf.not_equal(texts, _previous(texts, -1))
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


def _cut_before(piece: str) -> int:
    if piece.startswith(WORD_START):
        return BETWEEN_WORDS
    return INSIDE_CHARACTER if CONTINUATION_BYTE.fullmatch(piece) else INSIDE_WORD


def _previous(values: Tensor, first: object) -> Tensor:
    return tf.concat([[first], values], 0)[:-1]
