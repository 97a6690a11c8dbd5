"""The signatures of a SavedModel: its best translation, its n best, and its attention."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.pipeline import Pipeline, build_model
from t2t_keras.export.contract import NAMES, NO_SCORE
from t2t_keras.export.protection import sums_before
from t2t_keras.export.translating import GraphTranslator, Sources
from t2t_keras.model.weights import named_variables
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.languages import Language
from t2t_keras.text.letters import LETTERS

Outputs = dict[str, Tensor]


class Signatures:
    """Of several directions, each has two signatures of its name. The others take the first."""

    def __init__(self, trained: TrainedModel) -> None:
        self.directed = in_each_direction(trained)
        self.trained = trained = next(iter(self.directed.values()))
        self.model = build_model(trained)
        self.beam = self.single = Pipeline([self.model], trained)
        if trained.info.decoding.beam_size > 1:
            self.single = Pipeline([self.model], trained.with_decoding(beam_size=1))
        self.translator = GraphTranslator(trained)
        self._graphs: dict[tuple[str, str], Any] = {}
        self.module = tf.Module()  # All that is saved.
        # The variables and not the model: a server cannot find those of a tracked Keras model.
        self.module.weights = named_variables(self.model)
        self.module.source, self.module.target = self.translator.source, self.translator.target
        if trained.info.architecture.plugged_in():  # For `SavedModelEngine`.
            self.module.search, self.module.score = self.beam.search, self.beam.score

    def functions(self) -> dict[str, Any]:
        functions = {name: self._in_direction(name, self.trained) for name in NAMES}
        for name, trained in self.directed.items() if len(self.directed) > 1 else ():
            functions[name] = self._in_direction("serving_default", trained)
            functions[f"{name}_attention"] = self._in_direction("attention", trained)
        return functions

    def _in_direction(self, kind: str, trained: TrainedModel) -> Any:
        """Directions share a graph, but for the languages that have letters of their own."""
        language = Language.of(trained.info.target_lang).code
        key = kind, language if language in LETTERS else ""
        text = tf.TensorSpec([None], tf.string, "text")
        if key not in self._graphs:
            answer = functools.partial(getattr(self, kind), language=key[1])
            inputs = [text, tf.TensorSpec([None], tf.int32)]
            self._graphs[key] = tf.function(answer, inputs, autograph=False)
        graph, prefix = self._graphs[key], np.array(trained.vocabularies.source.prefix_ids, "int32")
        return tf.function(lambda text: graph(text, prefix), [text], autograph=False)

    def serving_default(self, text: Tensor, prefix: Tensor, language: str) -> Outputs:
        return self._best(self.beam, text, prefix, language)

    def greedy(self, text: Tensor, prefix: Tensor, language: str) -> Outputs:
        return self._best(self.single, text, prefix, language)

    def _best(self, pipeline: Pipeline, text: Tensor, prefix: Tensor, language: str) -> Outputs:
        sources = self.translator.read(text, prefix)
        texts, scores, _ = self.translator.translate(pipeline, sources, 1, prefix, language)
        return {"translation": texts[:, 0], "score": scores[:, 0], "truncated": sources.truncated}

    def n_best(self, text: Tensor, prefix: Tensor, language: str) -> Outputs:
        """The beam, best first. Repeats are emptied and put last."""
        sources, n = self.translator.read(text, prefix), self.beam.config.beam_size
        texts, scores, _ = self.translator.translate(self.beam, sources, n, prefix, language)
        earlier = np.tri(n, k=-1, dtype=bool)
        repeats = tf.reduce_any(tf.equal(texts[:, :, None], texts[:, None]) & earlier, 2)
        is_new, order = tf.math.top_k(tf.cast(~repeats & (scores > NO_SCORE), tf.int32), n)
        return {
            "translations": tf.where(is_new > 0, tf.gather(texts, order, batch_dims=1), ""),
            "scores": tf.where(is_new > 0, tf.gather(scores, order, batch_dims=1), NO_SCORE),
            "truncated": sources.truncated,
        }

    def attention(self, text: Tensor, prefix: Tensor, language: str) -> Outputs:
        """How each sentence's translation attended to it: the mean of layers and heads."""
        # The weights grow with the square of the length, so the text ends at the model's limit.
        whole = self.translator.read(text, prefix, self.trained.info.max_length)
        ids, lengths = self.beam.first_parts(whole.ids, whole.lengths)
        truncated = whole.truncated | whole.any_of_text(lengths < whole.lengths)
        sources = whole._replace(ids=ids, lengths=lengths, truncated=truncated)
        texts, _, target_ids = self.translator.translate(self.beam, sources, 1, prefix, language)
        source, target = self.trained.vocabularies
        framed, widths = self.beam.frame(sources.pieces.to_tensor(source.end_id), lengths, prefix)
        # A sentence that is copied has no pieces at all.
        source_ids = tf.RaggedTensor.from_tensor(
            framed, widths * tf.sign(lengths), row_splits_dtype=tf.int32
        )
        return {
            "translation": texts[:, 0],
            "source_pieces": _pieces(source.pieces, source_ids, sources),
            "target_pieces": _pieces(target.pieces, target_ids, sources),
            "weights": self._weights(source_ids, target_ids, sources),
            "truncated": truncated,
        }

    def _weights(
        self, source: tf.RaggedTensor, target: tf.RaggedTensor, sources: Sources
    ) -> Tensor:
        """[batch, target, source], with the sentences of a text along the diagonal."""
        rows, start_id = sources.sentences.rows, self.trained.vocabularies.target.start_id
        sizes = [tf.cast(side.row_lengths(), tf.int32) for side in (target, source)]
        corners = tf.stack([sums_before(each, rows) for each in sizes], 1)
        shape = tf.maximum(tf.reduce_max(sources.sum_of_text(tf.stack(sizes, 1)), 0), 0)
        asked = tf.cast(tf.where(sources.lengths > 0)[:, 0], tf.int32)

        def add_sentence(turn: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
            at = asked[turn]
            maps = attention_maps(self.model, source[at], target[at], start_id)
            block = tf.reduce_mean(maps.cross, [0, 1])
            block = tf.pad(block, tf.stack([corners[at], shape - corners[at] - tf.shape(block)], 1))
            return turn + 1, tf.tensor_scatter_nd_add(weights, [[rows[at]]], block[None])

        # One sentence at a time, as all heads of a large batch would not fit in memory.
        empty = tf.zeros([tf.size(sources.truncated), shape[0], shape[1]])
        return tf.while_loop(
            lambda turn, _: turn < tf.size(asked), add_sentence, (0, empty), parallel_iterations=1
        )[1]


def _pieces(pieces: list[str], ids: tf.RaggedTensor, sources: Sources) -> Tensor:
    """Those of a text's sentences in one row."""
    lengths = sources.sum_of_text(ids.row_lengths())
    spelled = tf.gather(pieces, ids.values)
    return tf.RaggedTensor.from_row_lengths(spelled, lengths, validate=False).to_tensor("")
