"""Beam search over any step function (section 6.1). A beam of 1 is greedy search.

As in Tensor2Tensor, a step takes twice the beam in candidates, so a hypothesis that ends does not
cost a live one. As in fairseq, only one that ends within the best half of them counts: those in the
other half are mostly sentences that break off, and being short they would often win.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.top_k import top_k

# step(tokens [batch, beam], parents [batch, beam], position, state)
#   -> logits [batch, beam, vocab], state
# Beam i continues the last step's beam parents[i] with tokens[i]. The state is any nest of
# batch-first tensors, from which the search only ever removes sentences.
Step = Callable[[Tensor, Tensor, Tensor, Any], tuple[Tensor, Any]]

# Removing sentences copies the state, so it waits until this share of them is done.
DONE_SHARE = 0.125


class Hypotheses(NamedTuple):
    """Best first. ids [batch, n, width] are padded with the end piece; scores [batch, n]."""

    ids: Tensor
    scores: Tensor


class _Beams(NamedTuple):
    """The sentences that are still in the search."""

    sentences: Tensor  # [batch], their rows in the result
    limits: Tensor  # [batch]
    done: Tensor  # [batch]
    tokens: Tensor  # [batch, beam]
    parents: Tensor  # [batch, beam]
    log_probs: Tensor  # [batch, beam], -inf for a beam that is not alive
    ids: Tensor  # [batch, beam, width]
    finished: Hypotheses
    state: Any


def length_penalty(length: Tensor, alpha: float) -> Tensor:
    """((5 + length) / 6) ** alpha, where the length counts the end piece."""
    return ((5 + tf.cast(length, tf.float32)) / 6) ** alpha


@dataclass(frozen=True)
class BeamSearch:
    step: Step
    start_id: int
    end_id: int
    beam_size: int
    alpha: float
    n_best: Tensor | int = 1
    no_repeat_ngram: int = 0

    def __call__(self, state: Any, limits: Tensor, state_shapes: Any = None) -> Hypotheses:
        """The best hypotheses, each of at most limits [batch] pieces before the end piece.

        `state_shapes` is needed if the step changes any axis of the state but the first.
        """
        beams = self._start(state, limits)
        shapes = tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), beams)
        shapes = shapes if state_shapes is None else shapes._replace(state=state_shapes)

        def few_are_done(position: Tensor, beams: _Beams) -> Tensor:
            return tf.reduce_mean(tf.cast(beams.done, tf.float32)) < DONE_SHARE

        def search_and_shrink(position: Tensor, beams: _Beams, best: Hypotheses) -> tuple[Any, ...]:
            position, beams = tf.while_loop(
                few_are_done, self._advance, (position, beams), (position.shape, shapes)
            )
            rows = beams.sentences[:, None]
            best = tf.nest.map_structure(
                lambda old, new: tf.tensor_scatter_nd_update(old, rows, new), best, beams.finished
            )
            left = tf.where(~beams.done)[:, 0]
            return position, tf.nest.map_structure(lambda x: tf.gather(x, left), beams), best

        return tf.while_loop(
            lambda position, beams, best: tf.size(beams.sentences) > 0,
            search_and_shrink,
            (tf.constant(0), beams, beams.finished),
            (tf.TensorShape([]), shapes, shapes.finished),
        )[2]

    def _start(self, state: Any, limits: Tensor) -> _Beams:
        batch, width = tf.size(limits), tf.reduce_max(limits) + 1
        # The beams start out equal, so only the first is alive.
        first_only = [[0.0] + [-math.inf] * (self.beam_size - 1)]
        return _Beams(
            sentences=tf.range(batch),
            limits=limits,
            done=tf.zeros([batch], tf.bool),
            tokens=tf.fill([batch, self.beam_size], self.start_id),
            parents=tf.zeros([batch, self.beam_size], tf.int32),
            log_probs=tf.tile(first_only, [batch, 1]),
            ids=tf.fill([batch, self.beam_size, width], self.end_id),
            finished=Hypotheses(
                tf.fill([batch, self.n_best, width], self.end_id),
                tf.fill([batch, self.n_best], -math.inf),
            ),
            state=state,
        )

    def _advance(self, position: Tensor, beams: _Beams) -> tuple[Tensor, _Beams]:
        logits, state = self.step(beams.tokens, beams.parents, position, beams.state)
        tokens, parents, log_probs = self._candidates(logits, position, beams)
        here = tf.equal(tf.range(tf.shape(beams.ids)[2]), position)
        ids = tf.where(here, tokens[:, :, None], tf.gather(beams.ids, parents, batch_dims=1))

        ended = tf.equal(tokens, self.end_id)
        counts = ended & (tf.range(tokens.shape[1]) < self.beam_size)
        scores = tf.where(counts, log_probs / length_penalty(position + 1, self.alpha), -math.inf)
        scores, best = tf.math.top_k(tf.concat([beams.finished.scores, scores], 1), self.n_best)
        finished_ids = tf.gather(tf.concat([beams.finished.ids, ids], 1), best, batch_dims=1)

        log_probs, live = tf.math.top_k(tf.where(ended, -math.inf, log_probs), self.beam_size)
        tokens, parents, ids = (tf.gather(x, live, batch_dims=1) for x in (tokens, parents, ids))

        # A log probability only falls, so the best that it can still score is at the full length.
        reachable = log_probs[:, 0] / length_penalty(beams.limits + 1, self.alpha)
        done = ~(reachable > tf.reduce_min(scores, 1)) | (position >= beams.limits)
        return position + 1, beams._replace(
            done=done,
            tokens=tokens,
            parents=parents,
            log_probs=log_probs,
            ids=ids,
            finished=Hypotheses(finished_ids, scores),
            state=state,
        )

    def _candidates(
        self, logits: Tensor, position: Tensor, beams: _Beams
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens, parents and total log probabilities of the best continuations, in order."""
        # Greedy search, and with it sampling, has to stop where its one hypothesis ends.
        count = 2 * self.beam_size if self.beam_size > 1 else 1
        # A parent can fill the beam and end once, so it needs to offer no more.
        each = min(count, self.beam_size + 1, logits.shape[-1])
        all_log_probs = tf.nn.log_softmax(logits)
        if self.no_repeat_ngram:
            all_log_probs = self._without_repeats(all_log_probs, beams.ids[:, :, :position])
        log_probs, tokens = top_k(all_log_probs, each)

        at_limit = (position >= beams.limits)[:, None, None]
        ending = all_log_probs[:, :, self.end_id, None] + ([0.0] + [-math.inf] * (each - 1))
        log_probs = tf.where(at_limit, ending, log_probs) + beams.log_probs[:, :, None]
        tokens = tf.where(at_limit, self.end_id, tokens)

        flat = [-1, self.beam_size * each]
        log_probs, best = tf.math.top_k(tf.reshape(log_probs, flat), count)
        return tf.gather(tf.reshape(tokens, flat), best, batch_dims=1), best // each, log_probs

    def _without_repeats(self, log_probs: Tensor, ids: Tensor) -> Tensor:
        """Ban each token that has followed a beam's last n - 1 before. ids [batch, beam, length]"""
        length, context = tf.shape(ids)[2], self.no_repeat_ngram - 1
        padded = tf.pad(ids, [[0, 0], [0, 0], [context, 0]], constant_values=-1)
        repeats = tf.not_equal(ids, self.end_id)
        for back in range(context):
            repeats &= tf.equal(
                padded[:, :, back : back + length], padded[:, :, length + back, None]
            )
        places = tf.cast(tf.where(repeats), tf.int32)
        banned = tf.concat([places[:, :2], tf.gather_nd(ids, places)[:, None]], 1)
        bans = tf.fill([tf.shape(banned)[0]], -math.inf)
        return tf.tensor_scatter_nd_update(log_probs, banned, bans)
