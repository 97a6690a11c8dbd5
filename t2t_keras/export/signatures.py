"""What an export computes: from raw text, through the one decoding path, to raw text."""

import functools
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.attention_maps import attention_maps
from t2t_keras.decoding.pipeline import Pipeline, build_model
from t2t_keras.export import text_ops
from t2t_keras.export.contract import MAX_TEXT_BYTES, MAX_TEXT_PIECES, NAMES, NO_SCORE
from t2t_keras.model.weights import named_variables
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.vocabulary.vocabulary import Vocabulary

Outputs = dict[str, Tensor]


class Sources(NamedTuple):
    text: Tensor  # [batch], cleaned
    ids: Tensor  # [pieces]
    lengths: Tensor  # [batch]
    truncated: Tensor  # [batch]


class Signatures:
    """Of several directions, each has two signatures of its name. The others take the first."""

    def __init__(self, trained: TrainedModel) -> None:
        directed = in_each_direction(trained)
        self.directed = directed if len(directed) > 1 else {}
        trained = next(iter(directed.values()))
        self.model = build_model(trained)
        self.beam = self.single = Pipeline([self.model], trained)
        if trained.info.decoding.beam_size > 1:
            self.single = Pipeline([self.model], trained.with_decoding(beam_size=1))
        self.vocabularies = trained.vocabularies
        inputs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32)]
        self._attention_after = tf.function(self._attention, inputs, autograph=False)
        self.module = tf.Module()  # All that is saved.
        # The variables and not the model: a server cannot find those of a tracked Keras model.
        self.module.weights = named_variables(self.model)
        self.module.source, self.module.target = text_ops.tokenizers(trained.vocabularies)
        if trained.info.architecture.plugged_in():  # For `SavedModelEngine`.
            self.module.search, self.module.score = self.beam.search, self.beam.score

    def functions(self) -> dict[str, Any]:
        text = [tf.TensorSpec([None], tf.string, "text")]
        functions = {name: getattr(self, name) for name in NAMES}
        for name, trained in self.directed.items():
            source = trained.vocabularies.source
            functions[name] = functools.partial(self._in_direction, source)
            functions[f"{name}_attention"] = functools.partial(self._attention_in_direction, source)
        return {name: tf.function(each, text, autograph=False) for name, each in functions.items()}

    def _in_direction(self, source: Vocabulary, text: Tensor) -> Outputs:
        return self._best(self.beam, self._read(text), source)

    def _attention_in_direction(self, source: Vocabulary, text: Tensor) -> Outputs:
        return self._attention_after(text, _prefix(source))

    def serving_default(self, text: Tensor) -> Outputs:
        return self._best(self.beam, self._read(text), self.vocabularies.source)

    def greedy(self, text: Tensor) -> Outputs:
        return self._best(self.single, self._read(text), self.vocabularies.source)

    def n_best(self, text: Tensor) -> Outputs:
        """The beam of the first part, best first. Repeats are emptied and put last."""
        sources, n = self._read_first_part(text), self.beam.config.beam_size
        ids, scores = self.beam.translate(sources.ids, sources.lengths, n)
        translations = self._write(ids, tf.tile(sources.text, [n]))
        translations = tf.transpose(tf.reshape(translations, [n, tf.size(sources.text)]))
        earlier = np.tri(n, k=-1, dtype=bool)
        repeats = tf.reduce_any(
            tf.equal(translations[:, :, None], translations[:, None]) & earlier, 2
        )
        scores, order = tf.math.top_k(tf.where(repeats, NO_SCORE, tf.maximum(scores, NO_SCORE)), n)
        translations = tf.gather(translations, order, batch_dims=1)
        return {
            "translations": tf.where(scores > NO_SCORE, translations, ""),
            "scores": scores,
            "truncated": sources.truncated,
        }

    def attention(self, text: Tensor) -> Outputs:
        return self._attention_in_direction(self.vocabularies.source, text)

    def _attention(self, text: Tensor, prefix: Tensor) -> Outputs:
        """How the translation of the first part attended to it: the mean of layers and heads."""
        sources, (source, target) = self._read_first_part(text), self.vocabularies
        best, _ = self.beam.translate_after(sources.ids, sources.lengths, 1, prefix)
        rows = tf.RaggedTensor.from_row_lengths(sources.ids, sources.lengths, validate=False)
        padded = rows.to_tensor(source.end_id)
        source_ids, source_lengths = self.beam.frame(padded, sources.lengths, prefix)
        source_lengths *= tf.sign(sources.lengths)  # A blank text has no pieces at all.
        target_ids, target_lengths = best.to_tensor(target.end_id), best.row_lengths()
        height, width = tf.shape(target_ids)[1], tf.shape(source_ids)[1]

        def weigh(row: Tensor) -> Tensor:
            keys, queries = source_lengths[row], target_lengths[row]
            pair = source_ids[row, :keys], target_ids[row, :queries]
            weights = tf.reduce_mean(
                attention_maps(self.model, *pair, target.start_id).cross, [0, 1]
            )
            return tf.pad(weights, [[0, height - queries], [0, width - keys]])

        # One text at a time, as all heads of a large batch would not fit in memory.
        real = tf.cast(tf.where(sources.lengths > 0), tf.int32)
        weights = tf.TensorArray(tf.float32, tf.size(real), element_shape=[None, None])
        _, weights = tf.while_loop(
            lambda index, weights: index < tf.size(real),
            lambda index, weights: (index + 1, weights.write(index, weigh(real[index, 0]))),
            (0, weights),
            parallel_iterations=1,
        )
        shape = [tf.size(source_lengths), height, width]
        weights = tf.cond(
            tf.size(real) > 0,
            lambda: tf.scatter_nd(real, weights.stack(), shape),
            lambda: tf.zeros(shape),
        )
        return {
            "translation": self._write(best, sources.text),
            "source_pieces": _pieces(source.pieces, source_ids, source_lengths),
            "target_pieces": _pieces(target.pieces, target_ids, target_lengths),
            "weights": weights,
            "truncated": sources.truncated,
        }

    def _best(self, pipeline: Pipeline, sources: Sources, source: Vocabulary) -> Outputs:
        ids, scores = pipeline.translate_after(sources.ids, sources.lengths, 1, _prefix(source))
        return {
            "translation": self._write(ids, sources.text),
            "score": scores[:, 0],
            "truncated": sources.truncated,
        }

    def _read(self, text: Tensor) -> Sources:
        text = tf.reshape(text, [-1])  # REST hands over whatever shape the JSON had.
        cleaned = text_ops.clean(tf.strings.substr(text, 0, MAX_TEXT_BYTES))
        rewritten = text_ops.rewrite(cleaned, self.vocabularies.source.before_encoding)
        pieces = self.module.source.tokenize(rewritten)
        lengths = tf.cast(pieces.row_lengths(), tf.int32)
        ids = tf.boolean_mask(pieces.values, tf.ragged.range(lengths).values < MAX_TEXT_PIECES)
        truncated = (tf.strings.length(text) > MAX_TEXT_BYTES) | (lengths > MAX_TEXT_PIECES)
        return Sources(cleaned, ids, tf.minimum(lengths, MAX_TEXT_PIECES), truncated)

    def _read_first_part(self, text: Tensor) -> Sources:
        whole = self._read(text)
        ids, lengths = self.beam.first_parts(whole.ids, whole.lengths)
        return Sources(whole.text, ids, lengths, whole.truncated | (lengths < whole.lengths))

    def _write(self, ids: tf.RaggedTensor, source_text: Tensor) -> Tensor:
        text = text_ops.clean(self.module.target.detokenize(ids.with_row_splits_dtype(tf.int64)))
        text = text_ops.rewrite(text, self.vocabularies.target.after_decoding)
        # A model that says only spaces has no translation: keep the text.
        return tf.where(tf.equal(text, ""), source_text, text)


def _prefix(source: Vocabulary) -> Tensor:
    return tf.constant(source.prefix_ids, tf.int32)


def _pieces(pieces: list[str], ids: Tensor, lengths: Tensor) -> Tensor:
    return tf.where(tf.sequence_mask(lengths, tf.shape(ids)[1]), tf.gather(pieces, ids), "")
