"""The decoder, one position at a time, over a cache of keys and values.

A sentence's beams are the queries of one attention, so its memory is held once. The cache is
never reordered: each step appends one slot a beam, and `ancestry` says which slots a beam sees.

On a CPU, TensorFlow gives softmax, transpose and the usual batched product to oneDNN, which takes
longer to start them than they take in a small model. So they are spelled with other ops here.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.attention import HIDDEN
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.model import Transformer

WIDE_HEAD = 64  # From this width, oneDNN's product is worth its start.

KeysValues = tuple[Tensor, Tensor]  # [batch, heads, slots, d_k] and [batch, heads, slots, d_v]


class Cache(NamedTuple):
    memory: list[KeysValues]  # One for each layer.
    memory_bias: Tensor  # [batch, 1, 1, source length]
    past: list[KeysValues]
    ancestry: Tensor  # [batch, beam, slots], 0 or HIDDEN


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
            memory_bias=tf.where(real, 0.0, HIDDEN)[:, None, None],
            past=[(keys, values) for _ in blocks],
            ancestry=tf.zeros([batch, self.beam_size, 0]),
        )

    @staticmethod
    def shapes(cache: Cache) -> Cache:
        """The batch shrinks and the slots grow."""
        return tf.nest.map_structure(
            lambda x: tf.TensorShape([None, x.shape[1], None, *x.shape[3:]]), cache
        )

    def __call__(
        self, tokens: Tensor, parents: Tensor, position: Tensor, cache: Cache
    ) -> tuple[Tensor, Cache]:
        decoder = self.model.decoder
        ancestry = self._extend(cache.ancestry, parents, position)
        bias = ancestry[:, None]
        past = []

        def attend_to_past(attention: MultiHeadAttention, old: KeysValues, x: Tensor) -> Tensor:
            keys = tf.concat([old[0], self._split(attention.key(x))], 2)
            values = tf.concat([old[1], self._split(attention.value(x))], 2)
            past.append((keys, values))
            return self._attend(attention, (keys, values), bias, x)

        # x stays [batch * beam, d_model], which spares every matrix product two reshapes.
        x = self.model.target_embedding(tf.reshape(tokens, [-1]))
        x = decoder.begin(x, decoder.positions(position))
        for block, old, memory in zip(decoder.blocks, cache.past, cache.memory, strict=True):
            attend = partial(attend_to_past, block.self_attention, old)
            x = block.residual(x, attend, block.self_attention_norm)
            attend = partial(self._attend, block.cross_attention, memory, cache.memory_bias)
            x = block.residual(x, attend, block.cross_attention_norm)
            x = block.residual(x, block.feed_forward, block.feed_forward_norm)

        bans = tf.gather(self.bans, tf.minimum(position, 1))
        logits = tf.nn.bias_add(self.model.output_embedding.logits(decoder.end(x)), bans)
        logits = tf.reshape(logits, [-1, self.beam_size, self.config.vocab_size])
        return logits, cache._replace(past=past, ancestry=ancestry)

    def _extend(self, ancestry: Tensor, parents: Tensor, position: Tensor) -> Tensor:
        """A beam sees what its parent saw, and its own new slot."""
        own = HIDDEN * (1 - np.eye(self.beam_size, dtype=np.float32))
        own = tf.tile(own[None], [tf.shape(parents)[0], 1, 1])
        ancestry = tf.concat([tf.gather(ancestry, parents, batch_dims=1), own], 2)
        if self.config.window:
            age = position - tf.range(tf.shape(ancestry)[2]) // self.beam_size
            ancestry = tf.where(age > self.config.window, HIDDEN, ancestry)
        return ancestry

    def _attend(
        self, attention: MultiHeadAttention, seen: KeysValues, bias: Tensor, x: Tensor
    ) -> Tensor:
        keys, values = seen
        query = self._split(attention.query(x))
        logits = _matmul(query, keys, transpose_b=True) * self.config.key_width**-0.5 + bias
        heads = _matmul(tf.exp(tf.nn.log_softmax(logits)), values)
        heads = _swap(heads, self.config.num_heads, self.beam_size, self.config.value_width)
        width = self.config.num_heads * self.config.value_width
        return attention.combine(tf.reshape(heads, [-1, width]))

    def _split(self, x: Tensor) -> Tensor:
        """[batch * beam, heads * width] to [batch, heads, beam, width]"""
        heads = self.config.num_heads
        return _swap(x, self.beam_size, heads, x.shape[1] // heads)


def _matmul(a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
    if b.shape[-1] >= WIDE_HEAD:
        return tf.matmul(a, b, transpose_b=transpose_b)
    return tf.raw_ops.BatchMatMulV3(x=a, y=b, Tout=a.dtype, adj_y=transpose_b)


def _swap(x: Tensor, first: int, second: int, width: int) -> Tensor:
    """[batch, first, second, width] to [batch, second, first, width]"""
    if 1 in (first, second):
        return tf.reshape(x, [-1, second, first, width])
    order = np.arange(first * second).reshape(first, second).T
    return tf.gather(tf.reshape(x, [-1, first * second, width]), order, axis=1)
