"""A step for beam search that can only write a tree over exactly the source's words.

The output is the source's pieces with brackets between its words: (S (NP the dog )NP (VP ran )VP )S
So the model has three moves: open a bracket, close the innermost, or copy the next piece.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.cached_step import Cache
from t2t_keras.decoding.ensemble import EnsembleStep
from t2t_keras.text.cleaning import WORD_START
from t2t_keras.vocabulary.trees import bracket_ids
from t2t_keras.vocabulary.vocabulary import Vocabulary

MAX_DEPTH = 100


class Parse(NamedTuple):
    stack: Tensor  # [batch, beam, MAX_DEPTH], the piece that closes each open bracket
    depth: Tensor  # [batch, beam]
    copied: Tensor  # [batch, beam], pieces of the source


class TreeState(NamedTuple):
    caches: list[Cache]
    parse: Parse
    source: Tensor  # [batch, length], with its end piece
    lengths: Tensor  # [batch, 1], without
    limits: Tensor  # [batch, 1]


class TreeStep:
    def __init__(self, step: EnsembleStep, vocabulary: Vocabulary) -> None:
        self.step, self.size = step, vocabulary.size
        openers, closers = bracket_ids(vocabulary)
        self.closer_of = np.zeros(self.size, np.int32)
        self.closer_of[openers] = closers
        self.opens, self.closes = (np.isin(range(self.size), ids) for ids in (openers, closers))
        self.starts_word = np.array([piece.startswith(WORD_START) for piece in vocabulary.pieces])

    def hold_whole_words(self, parts: tf.RaggedTensor) -> Tensor:
        """False for the parts of a word that was too long for one, which can take no bracket."""
        starts = tf.gather(self.starts_word, tf.gather(parts.values, parts.row_starts()))
        return starts & tf.concat([starts, [True]], 0)[1:]

    def start(
        self, caches: list[Cache], source: Tensor, lengths: Tensor, limits: Tensor
    ) -> TreeState:
        zeros = tf.zeros([tf.size(lengths), self.step.beam_size], tf.int32)
        parse = Parse(tf.tile(zeros[:, :, None], [1, 1, MAX_DEPTH]), zeros, zeros)
        return TreeState(caches, parse, source, lengths[:, None] - 1, limits[:, None])

    def shapes(self, state: TreeState) -> TreeState:
        shapes = tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), state)
        source = tf.TensorShape([None, None])
        return shapes._replace(caches=self.step.shapes(state.caches), source=source)

    def __call__(
        self, tokens: Tensor, parents: Tensor, position: Tensor, state: TreeState
    ) -> tuple[Tensor, TreeState]:
        logits, caches = self.step(tokens, parents, position, state.caches)
        stack, depth, copied = parse = self._follow(tokens, parents, position, state)
        coming = tf.gather(state.source, copied, batch_dims=1)
        words_left = copied < state.lengths
        between_words = ~words_left | tf.gather(self.starts_word, coming)
        # A new bracket takes two places, and the words and open brackets still need theirs.
        has_room = position + state.lengths - copied + depth + 2 <= state.limits
        may_open = words_left & between_words & has_room & (depth < MAX_DEPTH)
        may_close = between_words & (depth > 0) & ~tf.gather(self.opens, tokens)
        may_copy = words_left | ~may_close  # After the last word, that is the end piece.

        closer = tf.gather(stack, tf.maximum(depth - 1, 0), batch_dims=2)
        allowed = tf.where(may_open[:, :, None] & self.opens, logits, -math.inf)
        for may, piece, kind in (
            (may_close, closer, self.closes),
            (may_copy, coming, ~self.opens & ~self.closes),
        ):
            # The move settles the piece, so it gets the probability of all pieces of its kind.
            total = tf.reduce_logsumexp(tf.where(kind, logits, -math.inf), -1, keepdims=True)
            here = may[:, :, None] & tf.equal(tf.range(self.size), piece[:, :, None])
            allowed = tf.where(here, total, allowed)
        return allowed, state._replace(caches=caches, parse=parse)

    def _follow(self, tokens: Tensor, parents: Tensor, position: Tensor, state: TreeState) -> Parse:
        stack, depth, copied = (tf.gather(x, parents, batch_dims=1) for x in state.parse)
        opened, closed = tf.gather(self.opens, tokens), tf.gather(self.closes, tokens)
        top = opened[:, :, None] & tf.equal(tf.range(MAX_DEPTH), depth[:, :, None])
        stack = tf.where(top, tf.gather(self.closer_of, tokens)[:, :, None], stack)
        depth += tf.cast(opened, tf.int32) - tf.cast(closed, tf.int32)
        copied += tf.cast(~opened & ~closed & (position > 0), tf.int32)
        # A beam that has ended takes any token, so it is kept within bounds.
        return Parse(
            stack, tf.clip_by_value(depth, 0, MAX_DEPTH), tf.minimum(copied, state.lengths)
        )
