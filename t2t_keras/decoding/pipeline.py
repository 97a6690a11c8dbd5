"""The one decoding path, from ids to ids: split, sort, search in batches, and join."""

from typing import NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.cached_step import CachedStep
from t2t_keras.decoding.search import BeamSearch, Hypotheses
from t2t_keras.decoding.splitting import Splitter, number_parts
from t2t_keras.model import Transformer
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.storage.weights import assign_variables, named_variables


class Translations(NamedTuple):
    """The n best for each text. Of a text in parts, the i-th joins the i-th of every part."""

    ids: list[tf.RaggedTensor]  # n of [texts, pieces]
    scores: Tensor  # [texts, n]


def build_model(trained: TrainedModel) -> Transformer:
    """Always in float32, so that the text does not depend on the precision of training."""
    model = Transformer(trained.info.architecture, dtype="float32")
    assign_variables(named_variables(model), trained.weights)
    return model


class Pipeline:
    def __init__(self, model: Transformer, trained: TrainedModel, n_best: int = 1) -> None:
        self.config = trained.info.decoding
        self.stack = model.config.decoder
        self.source, self.target = trained.vocabularies
        # One position is for the end piece.
        self.splitter = Splitter(self.source.pieces, trained.info.max_length - 1)
        self.step = CachedStep(
            model, self.config.beam_size, self.target.end_id, self.target.banned_ids
        )
        self.search = BeamSearch(
            self.step,
            self.target.start_id,
            self.target.end_id,
            self.config.beam_size,
            self.config.alpha,
            n_best,
        )

    def __call__(self, ids: Tensor, lengths: Tensor) -> Translations:
        """ids [pieces] are those of all texts in a row, and lengths [texts] may be 0."""
        count = tf.size(lengths)
        texts = tf.ragged.row_splits_to_segment_ids(tf.pad(tf.cumsum(lengths), [[1, 0]]))
        starts = self.splitter(ids, texts)
        parts = tf.RaggedTensor.from_value_rowids(ids, number_parts(starts), validate=False)
        best = self._search_sorted(parts.to_tensor(self.source.end_id), parts.row_lengths())

        text_of_part = tf.boolean_mask(texts, starts)
        joined = []
        for rank in tf.unstack(best.ids, self.search.n_best, axis=1):
            cells = tf.where(tf.not_equal(rank, self.target.end_id))
            pieces, owners = tf.gather_nd(rank, cells), tf.gather(text_of_part, cells[:, 0])
            joined.append(tf.RaggedTensor.from_value_rowids(pieces, owners, count, validate=False))
        return Translations(joined, tf.math.unsorted_segment_sum(best.scores, text_of_part, count))

    def _search_sorted(self, source: Tensor, lengths: Tensor) -> Hypotheses:
        """Sentences of about one length share a batch, so little is padding."""
        source = tf.pad(source, [[0, 0], [0, 1]], constant_values=self.source.end_id)
        limits = lengths + self.config.extra_length
        if self.stack.positions == "learned":
            limits = tf.minimum(limits, self.stack.max_positions - 1)
        count, size, n_best = tf.size(lengths), self.config.batch_size, self.search.n_best
        width = tf.maximum(tf.reduce_max(limits), 0) + 1
        _, order = tf.math.top_k(lengths, count)

        def search_batch(start: Tensor, best: Hypotheses) -> tuple[Tensor, Hypotheses]:
            rows = order[start : start + size]
            with_end = tf.gather(lengths, rows) + 1
            cache = self.step.start(tf.gather(source, rows)[:, : with_end[0]], with_end)
            ids, scores = self.search(cache, tf.gather(limits, rows), self.step.shapes(cache))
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
