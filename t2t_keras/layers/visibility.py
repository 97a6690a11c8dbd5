"""What a query may see: a description, from which a kernel builds as much mask as it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.dropout import NO_DROPOUT, Dropout

# Finite, so that a padding query that sees nothing gets an unused average and not NaN.
HIDDEN = -1e9


@dataclass(frozen=True)
class Visibility:
    """A query sees the keys of its own segment: its sentence in a packed row. 0 is padding.

    query_segments [batch, q], key_segments [batch, k]
    """

    query_segments: Tensor
    key_segments: Tensor
    causal: bool = False
    window: int | None = None
    to_memory: bool = False  # The keys are the source's, and the queries the target's.
    # What the position scheme does to self-attention.
    distance_bias: Tensor | None = None  # [heads, 2n + 1], for keys from n before to n after
    rotation: Callable[[Tensor], Tensor] | None = None  # Of new queries and keys.
    keys_before: Tensor | int = 0  # The keys start this many places before the queries.
    dropout: Dropout = NO_DROPOUT  # Of the attention weights, in training.
    attention_mask: Tensor | None = None  # Hides where it is False, [batch, heads, q, k].

    is_decoding = False  # See `BeamVisibility`.

    def bias(self, query_start: Tensor | int = 0, key_start: Tensor | int = 0) -> Tensor:
        """What to add to the logits: `HIDDEN` for a key that is not seen.

        It broadcasts to [batch, heads, q, k]. The starts say where in the whole row these queries
        and keys begin.
        """
        offsets = self.offsets(query_start, key_start)
        visible = self.candidates(offsets)
        if self.window:
            visible &= tf.abs(offsets) <= self.window
        bias = tf.where(visible, 0.0, HIDDEN)[:, None]
        if self.attention_mask is not None:
            bias = tf.where(self.attention_mask, bias, HIDDEN)
        if self.distance_bias is None:
            return bias
        return bias + tf.gather(self.distance_bias, self.bias_columns(offsets), axis=1)

    def narrowed(
        self, key_masks: Sequence[Tensor | None], attention_mask: Tensor | None, causal: bool
    ) -> Self:
        """Under Keras's masks too: key_masks [batch, k], attention_mask [batch, (heads,) q, k]."""
        segments = self.key_segments
        for mask in key_masks:
            if mask is not None:
                segments = tf.where(tf.cast(mask, tf.bool), segments, 0)
        narrow = replace(self, key_segments=segments, causal=self.causal or causal)
        if attention_mask is None:
            return narrow
        while attention_mask.shape.rank < 4:
            attention_mask = tf.expand_dims(attention_mask, -3)
        return replace(narrow, attention_mask=tf.cast(attention_mask, tf.bool))

    def rotated(self, heads: Tensor) -> Tensor:
        return self.rotation(heads) if self.rotation else heads

    def distances(self) -> Tensor:
        """A key's position in its sentence minus the query's in its own, [batch, q, k]."""
        return _positions(self.key_segments)[:, None] - _positions(self.query_segments)[:, :, None]

    def offsets(self, query_start: Tensor | int, key_start: Tensor | int) -> Tensor:
        """The same by place in the row, which is cheaper and equal within a sentence, [q, k]."""
        queries = query_start + self.keys_before + tf.range(tf.shape(self.query_segments)[1])
        return key_start + tf.range(tf.shape(self.key_segments)[1]) - queries[:, None]

    def candidates(self, offsets: Tensor) -> Tensor:
        """The keys that a query would see without a window, [batch, q, k]."""
        same = tf.equal(self.query_segments[:, :, None], self.key_segments[:, None, :])
        return same & (offsets <= 0) if self.causal else same

    def bias_columns(self, offsets: Tensor) -> Tensor:
        reach = tf.shape(self.distance_bias)[1] // 2
        return tf.clip_by_value(offsets, -reach, reach) + reach


@dataclass(frozen=True)
class Visibilities:
    """What a stack's tokens see of each other, and of the memory."""

    own: Visibility
    memory: Visibility | None = None
    positions: Tensor | None = None  # Of packed rows: from 0 in each sentence, [batch, length].

    @classmethod
    def of_segments(
        cls,
        segments: Tensor,
        memory_segments: Tensor | None = None,
        positions: Tensor | None = None,
    ) -> Self:
        """segments [batch, length] number the sentences in a row from 1, with 0 for padding."""
        segments, memory = tf.cast(segments, tf.int32), None
        if memory_segments is not None:
            memory = Visibility(segments, tf.cast(memory_segments, tf.int32), to_memory=True)
        return cls(Visibility(segments, segments), memory, positions)

    @classmethod
    def of_masks(
        cls, x: Tensor, mask: Tensor | None, memory: Tensor | None, memory_mask: Tensor | None
    ) -> Self:
        """Each row is one sentence, padded as its Keras mask says."""
        memory_segments = None if memory is None else segments_of(memory, memory_mask)
        return cls.of_segments(segments_of(x, mask), memory_segments)


def segments_of(x: Tensor, *masks: Tensor | None) -> Tensor:
    """From the first of these Keras masks that is there. Without one, x has no padding."""
    found = [each for each in masks if each is not None]
    return tf.cast(found[0], tf.int32) if found else tf.ones(tf.shape(x)[:2], tf.int32)


def _positions(segments: Tensor) -> Tensor:
    places = tf.range(tf.shape(segments)[1])
    before = tf.equal(segments[:, :, None], segments[:, None]) & (places < places[:, None])
    return tf.reduce_sum(tf.cast(before, tf.int32), -1)
