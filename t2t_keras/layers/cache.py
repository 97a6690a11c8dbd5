"""What the decoder keeps between the steps of a search.

A sentence's beams are the queries of one attention, so its memory is held once. Nothing is ever
reordered: each step appends one slot a beam, and `ancestry` says which slots a beam sees.
"""

from dataclasses import dataclass

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.visibility import Visibilities, Visibility


@dataclass
class AttentionCache:
    """key [batch, heads, slots, d_k], value [batch, heads, slots, d_v]"""

    key: Tensor
    value: Tensor

    def append(self, key: Tensor, value: Tensor) -> None:
        self.key, self.value = tf.concat([self.key, key], 2), tf.concat([self.value, value], 2)


@dataclass
class LayerCache:
    past: AttentionCache
    memory: AttentionCache


@dataclass(frozen=True, kw_only=True)
class BeamVisibility(Visibility):
    """The queries are beams at one `position`. ancestry [batch, beam or 1, k] is what each sees."""

    position: Tensor
    ancestry: Tensor

    is_decoding = True

    def distances(self) -> Tensor:
        shape = [*tf.unstack(tf.shape(self.query_segments)), tf.shape(self.ancestry)[2]]
        return tf.broadcast_to(self.offsets(0, 0), shape)

    def offsets(self, query_start: Tensor | int, key_start: Tensor | int) -> Tensor:
        slots_a_position = 1 if self.to_memory else self.query_segments.shape[1]
        return tf.range(tf.shape(self.ancestry)[2])[None] // slots_a_position - self.position

    def candidates(self, offsets: Tensor) -> Tensor:
        return self.ancestry


@dataclass
class DecoderCache:
    """ancestry [batch, beam, slots] has this step's slots too. is_source [batch, source length]"""

    layers: list[LayerCache]
    position: Tensor
    ancestry: Tensor
    is_source: Tensor

    def visibilities(self) -> Visibilities:
        batch, slots = tf.shape(self.ancestry)[0], tf.shape(self.ancestry)[2]
        beams = tf.ones([batch, self.ancestry.shape[1]], tf.int32)
        past = BeamVisibility(
            beams,
            tf.ones([batch, slots], tf.int32),
            position=self.position,
            ancestry=self.ancestry,
        )
        memory = BeamVisibility(
            beams,
            tf.cast(self.is_source, tf.int32),
            to_memory=True,
            position=self.position,
            ancestry=self.is_source[:, None],
        )
        return Visibilities(past, memory)
