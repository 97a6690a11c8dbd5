"""A model's work on ids, as graph functions. An engine calls `search` and `score`.

A SavedModel has no Python around it, so `translate_after` also splits and joins long texts.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.cached_step import CachedStep
from t2t_keras.decoding.ensemble import EnsembleStep, mean_distribution
from t2t_keras.decoding.opening import with_openings
from t2t_keras.decoding.search import BeamSearch, Hypotheses, Step
from t2t_keras.decoding.splitting import Splitter, number_parts
from t2t_keras.decoding.tree_step import TreeStep
from t2t_keras.model.transformer import Transformer
from t2t_keras.model.weights import assign_variables, named_variables
from t2t_keras.storage.trained import TrainedModel

# For each task, the step that keeps the search to valid outputs, where not all are.
CONSTRAINTS = {"translation": None, "parsing": TreeStep}


class Translations(NamedTuple):
    """The n best for each text. Of a text in parts, the i-th joins the i-th of every part."""

    ids: tf.RaggedTensor  # [n * texts, pieces]: all the best, then the second. Parts end in </s>.
    scores: Tensor  # [texts, n]


def build_model(trained: TrainedModel) -> Transformer:
    """Always in float32, so that the text does not depend on the precision of training."""
    model = Transformer(trained.info.architecture, dtype="float32")
    assign_variables(named_variables(model), trained.weights)
    return model


class Pipeline:
    """ids [pieces] are those of all texts in a row, and lengths [texts] may be 0.

    The prefix [pieces] that picks a direction is an argument, so that all share one graph.
    """

    def __init__(
        self,
        models: Sequence[Transformer],
        trained: TrainedModel,
        around_step: Callable[[Step], Step] = lambda step: step,
    ) -> None:
        self.models, self.config, self.around_step = models, trained.info.decoding, around_step
        self.source, self.target = trained.vocabularies
        self.splitter = Splitter(self.source.pieces, trained.room, trained.splits_pieces)
        settings = self.config.beam_size, self.target.end_id, self.target.banned_ids
        step = EnsembleStep([CachedStep(model, *settings) for model in models])
        constrain = CONSTRAINTS[trained.info.task]
        self.constraint = constrain(step, self.target) if constrain else None
        self.step = step
        signature = [tf.TensorSpec(shape, tf.int32) for shape in ([None], [None], [], [None])]
        self.translate_after = tf.function(self._translate, signature, autograph=False)
        self.search = tf.function(self._search_parts, signature, autograph=False)
        rows = [tf.TensorSpec([None, None], tf.int32)] * 2
        self.search_on = tf.function(self._search_parts, [*signature, rows[0]], autograph=False)
        self.score = tf.function(self._score, rows, autograph=False)

    def first_parts(self, ids: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The ids and lengths of the first part of each text."""
        texts = _text_of_piece(lengths)
        parts = number_parts(self.splitter(ids, texts))
        is_first = tf.equal(parts, tf.gather(tf.math.segment_min(parts, texts), texts))
        kept = tf.math.unsorted_segment_sum(tf.cast(is_first, tf.int32), texts, tf.size(lengths))
        return tf.boolean_mask(ids, is_first), kept

    def _translate(
        self, ids: Tensor, lengths: Tensor, n_best: Tensor, prefix: Tensor
    ) -> Translations:
        count, texts = tf.size(lengths), _text_of_piece(lengths)
        starts = self.splitter(ids, texts)
        parts = tf.RaggedTensor.from_value_rowids(ids, number_parts(starts), validate=False)
        best = self.search(ids, parts.row_lengths(), n_best, prefix)

        text_of_part = tf.boolean_mask(texts, starts)
        ranks = tf.transpose(best.ids, [1, 0, 2])
        ends = tf.cast(tf.equal(ranks, self.target.end_id), tf.int32)
        cells = tf.cast(tf.where(tf.equal(tf.cumsum(ends, 2, exclusive=True), 0)), tf.int32)
        rows = cells[:, 0] * count + tf.gather(text_of_part, cells[:, 1])
        joined = tf.RaggedTensor.from_value_rowids(
            tf.gather_nd(ranks, cells), rows, n_best * count, validate=False
        )
        return Translations(joined, tf.math.unsorted_segment_sum(best.scores, text_of_part, count))

    def _score(self, source: Tensor, labels: Tensor) -> Tensor:
        """The log probability of each row of labels. Both are padded with -1."""
        target = tf.pad(labels[:, :-1], [[0, 0], [1, 0]], constant_values=self.target.start_id)
        inputs = {
            "source": tf.maximum(source, 0),
            "source_segments": tf.cast(source >= 0, tf.int32),
            "target": tf.maximum(target, 0),
            "target_segments": tf.cast(labels >= 0, tf.int32),
        }
        logits = mean_distribution([model(inputs) for model in self.models])
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.maximum(labels, 0), logits)
        return -tf.reduce_sum(tf.where(labels >= 0, losses, 0.0), 1)

    def _search_parts(
        self,
        ids: Tensor,
        lengths: Tensor,
        n_best: Tensor,
        prefix: Tensor,
        openings: Tensor | None = None,
    ) -> Hypotheses:
        """Sentences of about one length share a batch, so little is padding."""
        parts = tf.RaggedTensor.from_row_lengths(ids, lengths, validate=False)
        padded = parts.to_tensor(self.source.end_id)
        source, lengths = self.frame(padded, parts.row_lengths(), prefix)
        limits = self._limits(parts)
        count, size = tf.size(lengths), self.config.batch_size
        width = tf.maximum(tf.reduce_max(limits), 0) + 1
        _, order = tf.math.top_k(lengths, count)

        def search_batch(start: Tensor, best: Hypotheses) -> tuple[Tensor, Hypotheses]:
            rows = order[start : start + size]
            batch = tf.gather(source, rows)[:, : lengths[rows[0]]]
            own = None if openings is None else tf.gather(openings, rows)
            ids, scores = self._search(
                batch, tf.gather(lengths, rows), tf.gather(limits, rows), n_best, own
            )
            padding = [[0, 0], [0, 0], [0, width - tf.shape(ids)[2]]]
            ids = tf.pad(ids, padding, constant_values=self.target.end_id)
            return start + size, Hypotheses(
                tf.tensor_scatter_nd_update(best.ids, rows[:, None], ids),
                tf.tensor_scatter_nd_update(best.scores, rows[:, None], scores),
            )

        empty = Hypotheses(tf.zeros([count, n_best, width], tf.int32), tf.zeros([count, n_best]))
        # One batch at a time, so that memory does not grow with the request.
        return tf.while_loop(
            lambda start, best: start < count, search_batch, (0, empty), parallel_iterations=1
        )[1]

    def frame(self, ids: Tensor, lengths: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        """`Vocabulary.framed`, for sources [batch, length] that are padded with the end piece."""
        ids = tf.concat([tf.tile(prefix[None], [tf.shape(ids)[0], 1]), ids], 1)
        ids = tf.pad(ids, [[0, 0], [0, 1]], constant_values=self.source.end_id)
        return ids, lengths + tf.size(prefix) + 1

    def _limits(self, parts: tf.RaggedTensor) -> Tensor:
        """The most pieces in the output for each part."""
        limits = parts.row_lengths() + self.config.extra_length
        if self.constraint:
            limits = tf.where(self.constraint.hold_whole_words(parts), limits, parts.row_lengths())
        for stack in (model.config.decoder for model in self.models):
            if stack.positions == "learned":
                limits = tf.minimum(limits, stack.max_positions - 1)
        return limits

    def _search(
        self,
        source: Tensor,
        lengths: Tensor,
        limits: Tensor,
        n_best: Tensor,
        openings: Tensor | None,
    ) -> Hypotheses:
        step: Any = self.constraint or self.step
        search = BeamSearch(
            self.around_step(step if openings is None else with_openings(step)),
            self.target.start_id,
            self.target.end_id,
            self.config.beam_size,
            self.config.alpha,
            n_best,
            self.config.no_repeat_ngram,
        )
        state: Any = self.step.start(source, lengths)
        if self.constraint:
            state = self.constraint.start(state, source, lengths, limits)
        if openings is None:
            return search(state, limits, step.shapes(state))
        return search((state, openings), limits, (step.shapes(state), tf.TensorShape([None, None])))


def _text_of_piece(lengths: Tensor) -> Tensor:
    return tf.ragged.row_splits_to_segment_ids(tf.pad(tf.cumsum(lengths), [[1, 0]]))
