"""The decoder as a step of beam search: one position at a time, over a cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.cache import AttentionCache, DecoderCache, LayerCache
from t2t_keras.layers.visibility import HIDDEN
from t2t_keras.model.transformer import Transformer

KeysValues = tuple[Tensor, Tensor]  # [batch, heads, slots, d_k] and [batch, heads, slots, d_v]


class Cache(NamedTuple):
    """A `DecoderCache` as plain tensors, which a loop in the graph can carry."""

    memory: list[KeysValues]  # One for each layer.
    is_source: Tensor  # [batch, source length]
    past: list[KeysValues]
    ancestry: Tensor  # [batch, beam, slots]


class CachedStep:
    """A `Step` for beam search. It never gives a banned piece, nor the end piece first."""

    def __init__(
        self, model: Transformer, beam_size: int, end_id: int, banned_ids: Sequence[int] = ()
    ) -> None:
        self.model, self.beam_size, self.config = model, beam_size, model.config.decoder
        self.bans = np.zeros((2, self.config.vocab_size), np.float32)  # First, and later.
        self.bans[:, list(banned_ids)] = self.bans[0, end_id] = HIDDEN

    def start(self, source: Tensor, lengths: Tensor) -> Cache:
        """Run the encoder. source [batch, length], lengths [batch]"""
        real = tf.sequence_mask(lengths, tf.shape(source)[1])
        memory = self.model.encode({"source": source, "source_segments": tf.cast(real, tf.int32)})
        batch, config, blocks = tf.size(lengths), self.config, self.model.decoder.blocks
        keys, values = (
            tf.zeros([batch, config.num_heads, 0, width])
            for width in (config.key_width, config.value_width)
        )
        return Cache(
            memory=[block.cross_attention.keys_and_values(memory) for block in blocks],
            is_source=real,
            past=[(keys, values) for _ in blocks],
            ancestry=tf.zeros([batch, self.beam_size, 0], tf.bool),
        )

    @staticmethod
    def shapes(cache: Cache) -> Cache:
        """The batch shrinks and the slots grow."""
        shapes = tf.nest.map_structure(
            lambda x: tf.TensorShape([None, x.shape[1], None, *x.shape[3:]]), cache
        )
        return shapes._replace(is_source=tf.TensorShape([None, None]))

    def __call__(
        self, tokens: Tensor, parents: Tensor, position: Tensor, cache: Cache
    ) -> tuple[Tensor, Cache]:
        # A beam sees what its parent saw, and its own new slot.
        own = tf.tile(np.eye(self.beam_size, dtype=bool)[None], [tf.shape(parents)[0], 1, 1])
        ancestry = tf.concat([tf.gather(cache.ancestry, parents, batch_dims=1), own], 2)
        layers = [
            LayerCache(AttentionCache(*past), AttentionCache(*memory))
            for past, memory in zip(cache.past, cache.memory, strict=True)
        ]
        states = self.model.decoder.step(
            self.model.target_embedding(tf.reshape(tokens, [-1])),
            DecoderCache(layers, position, ancestry, cache.is_source),
        )
        bans = tf.gather(self.bans, tf.minimum(position, 1))
        logits = tf.nn.bias_add(self.model.output_embedding.logits(states), bans)
        logits = tf.reshape(logits, [-1, self.beam_size, self.config.vocab_size])
        past = [(layer.past.key, layer.past.value) for layer in layers]
        return logits, cache._replace(past=past, ancestry=ancestry)
