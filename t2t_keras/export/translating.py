"""From raw text, through the one decoding path, to raw text. `AsExported` is its Python twin."""

from typing import NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.pipeline import Pipeline
from t2t_keras.export import letters, protection, text_ops
from t2t_keras.export.contract import MAX_TEXT_BYTES, MAX_TEXT_PIECES
from t2t_keras.export.protection import Sentences
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.export_rules import before_asking
from t2t_keras.text.letters import GAP
from t2t_keras.text.masks import MASK


class Sources(NamedTuple):
    sentences: Sentences
    ids: Tensor  # [pieces]
    lengths: Tensor  # [sentences], 0 for one that is copied
    is_kept: Tensor  # [sentences], as it is within the limit
    truncated: Tensor  # [batch]

    @property
    def pieces(self) -> tf.RaggedTensor:
        return tf.RaggedTensor.from_row_lengths(self.ids, self.lengths, validate=False)

    def any_of_text(self, chosen: Tensor) -> Tensor:
        """From [sentences] to [batch]."""
        return self.sum_of_text(tf.cast(chosen, tf.int32)) > 0

    def sum_of_text(self, values: Tensor) -> Tensor:
        return tf.math.unsorted_segment_sum(values, self.sentences.rows, tf.size(self.truncated))


class Written(NamedTuple):
    texts: Tensor  # [batch, n]
    scores: Tensor  # [batch, n]
    ids: tf.RaggedTensor  # [n * sentences, pieces]


class GraphTranslator:
    """The prefix [pieces] picks a direction, and the language is that of its target."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.source, self.target = text_ops.tokenizers(trained.vocabularies)
        inputs = [tf.TensorSpec([None], tf.string), *[tf.TensorSpec([], tf.int32)] * 2]
        self._read = tf.function(self._read_up_to, inputs, autograph=False)

    def read(self, text: Tensor, prefix: Tensor, most_pieces: int = MAX_TEXT_PIECES) -> Sources:
        """A text ends with the last sentence that is within `most_pieces`, or with its first."""
        # REST hands over whatever shape the JSON had.
        return self._read(tf.reshape(text, [-1]), tf.size(prefix) + 1, most_pieces)

    def _read_up_to(self, text: Tensor, framing: Tensor, most_pieces: Tensor) -> Sources:
        sentences, asked = self._sentences(tf.strings.substr(text, 0, MAX_TEXT_BYTES))
        rewrites = self.trained.vocabularies.source.before_encoding
        pieces = self.source.tokenize(text_ops.rewrite(asked, rewrites))
        whole = tf.cast(pieces.row_lengths(), tf.int32)
        costs = tf.where(whole > 0, whole + framing, 0)
        spent = protection.sums_before(costs, sentences.rows)
        first = tf.math.segment_max(tf.where(tf.equal(spent, 0), costs, 0), sentences.rows)
        is_kept = spent + costs <= tf.maximum(most_pieces, tf.gather(first, sentences.rows))
        lengths = tf.where(is_kept, tf.minimum(whole, MAX_TEXT_PIECES), 0)
        ids = tf.boolean_mask(
            pieces.values, tf.ragged.range(whole).values < tf.repeat(lengths, whole)
        )
        sources = Sources(
            sentences, ids, lengths, is_kept, tf.strings.length(text) > MAX_TEXT_BYTES
        )
        return sources._replace(truncated=sources.truncated | sources.any_of_text(lengths < whole))

    def _sentences(self, text: Tensor) -> tuple[Sentences, Tensor]:
        """And what the model gets of each, which is nothing if it is copied."""
        if not self.trained.protects:
            sentences = Sentences.whole(text_ops.clean(text))
            return sentences, sentences.text
        sentences = protection.masked_sentences(text, self.trained)
        has_words = text_ops.matches(text_ops.rewrite(sentences.text, ((MASK, ""),)), r".*\pL.*")
        rewrites = before_asking(self.trained.unknown_signs)
        asked = text_ops.clean(text_ops.rewrite(sentences.text, rewrites))
        return sentences, tf.where(has_words, asked, "")

    def translate(
        self, pipeline: Pipeline, sources: Sources, n_best: int, prefix: Tensor, language: str
    ) -> Written:
        sentences, batch = sources.sentences.repeated(n_best), tf.size(sources.truncated)
        if self.trained.protects:
            ids, scores = self._search_for_masks(pipeline, sources, n_best, prefix)
            texts = self._with_letters(pipeline, sources, ids, prefix, language)
            texts = letters.in_standard_spelling(sentences.text, texts, language)
        else:
            ids, scores = pipeline.translate_after(sources.ids, sources.lengths, n_best, prefix)
            texts = self._decode(ids)
        # A model that says only spaces has no translation: keep the text.
        texts = tf.where(tf.equal(texts, ""), sentences.text, texts)
        if self.trained.protects:
            texts = sentences.space_before + protection.put_back(sentences, texts)
        texts = tf.where(tf.tile(sources.is_kept, [n_best]), texts, "")
        cells = sentences.rows * n_best + tf.repeat(tf.range(n_best), tf.size(sources.lengths))
        texts = tf.reshape(text_ops.join(texts, cells, batch * n_best), [batch, n_best])
        return Written(texts, sources.sum_of_text(scores), ids)

    def _search_for_masks(
        self, pipeline: Pipeline, sources: Sources, n_best: int, prefix: Tensor
    ) -> tuple[tf.RaggedTensor, Tensor]:
        """The beam's other hypotheses may have a mask that its best has lost. Those come first."""
        sentences, count = sources.sentences, tf.size(sources.lengths)
        has_masks = tf.reduce_any((sentences.mask_counts > 0) & (sources.lengths > 0))
        width = tf.where(has_masks, pipeline.config.beam_size, n_best)
        ids, scores = pipeline.translate_after(sources.ids, sources.lengths, width, prefix)
        is_intact = protection.is_intact(sentences.repeated(width), self._decode(ids))
        is_intact = tf.transpose(tf.reshape(is_intact, [width, count]))
        merits = tf.where(tf.math.is_finite(scores), tf.cast(is_intact, tf.int32), -1)
        _, ranks = tf.math.top_k(merits, n_best)  # Of equals, it takes the first.
        rows = tf.reshape(tf.transpose(ranks) * count + tf.range(count), [-1])
        return tf.gather(ids, rows), tf.gather(scores, ranks, batch_dims=1)

    def _decode(self, ids: tf.RaggedTensor) -> Tensor:
        text = text_ops.clean(self.target.detokenize(ids.with_row_splits_dtype(tf.int64)))
        return text_ops.rewrite(text, self.trained.vocabularies.target.after_decoding)

    def _with_letters(
        self,
        pipeline: Pipeline,
        sources: Sources,
        ids: tf.RaggedTensor,
        prefix: Tensor,
        language: str,
    ) -> Tensor:
        if not isinstance(self.target, text_ops.MappedTokenizer):  # The others spell everything.
            return self._decode(ids)
        source_end, target_end = (each.end_id for each in self.trained.vocabularies)

        def score(row: Tensor, spellings: Tensor) -> Tensor:
            source = sources.pieces[row % tf.size(sources.lengths)][: self.trained.room]
            source = tf.concat([prefix, source, [source_end]], 0)
            count = tf.size(spellings)
            labels = tf.concat(
                [self.target.tokenize(spellings), tf.fill([count, 1], target_end)], 1
            )
            return pipeline.score(tf.tile(source[None], [count, 1]), labels.to_tensor(-1))

        texts = text_ops.clean(self.target.detokenize_with_gaps(ids, GAP))
        return letters.with_letters(texts, language, score)
