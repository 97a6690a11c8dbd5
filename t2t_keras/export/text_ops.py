"""Python's cleaning and vocabularies again, as ops that TF Serving can run."""

import tensorflow as tf
import tensorflow_text
from tensorflow import Tensor

from t2t_keras.base.progress import without_native_notices
from t2t_keras.export.re2 import for_re2
from t2t_keras.text.cleaning import SPACE_LIKE, Rewrites
from t2t_keras.text.export_rules import CUT
from t2t_keras.vocabulary.mapped_pieces import MappedPieces
from t2t_keras.vocabulary.pretrained_pieces import BytePieces, WordPieces
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

_STRIPPED = r"[\s\x1c-\x1f]"  # By Python's str.strip.
# What BERT's tokeniser removes, reads as a space, and makes a word by itself.
_UNSEEN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\p{Cf}\p{Co}\x{fffd}]"
_BLANKS = r"[\t\p{Z}]"
_MARKS = r"[!-/:-@\[-`{-~\pP]"
_CHINESE = (
    r"[\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2a6df}\x{2a700}-\x{2b81f}"
    r"\x{2b920}-\x{2ceaf}\x{2f800}-\x{2fa1f}]"
)


def normalized(text: Tensor) -> Tensor:
    """Any bytes to NFC. Invalid UTF-8 becomes U+FFFD."""
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="replace")
    return tensorflow_text.normalize_utf8(text, "NFC")


def clean(text: Tensor) -> Tensor:
    """Any bytes to the text that is tokenised."""
    return rewrite(normalized(text), ((SPACE_LIKE, " "), (f"^{_STRIPPED}+|{_STRIPPED}+$", "")))


def rewrite(text: Tensor, rewrites: Rewrites) -> Tensor:
    for pattern, replacement in rewrites:
        text = tf.strings.regex_replace(text, for_re2(pattern), replacement)
    return text


def matches(text: Tensor, pattern: str) -> Tensor:
    """As a whole, where a dot is any character."""
    return tf.strings.regex_full_match(text, "(?s)" + for_re2(pattern))


def cut_around(text: Tensor, pattern: str) -> tuple[Tensor, Tensor]:
    """The pattern's matches and all between them in a row, and the text that each is of."""
    cut = tf.strings.regex_replace(text, for_re2(pattern), rf"{CUT}\0{CUT}")
    parts = tf.strings.split(cut, CUT)
    return parts.values, tf.cast(parts.value_rowids(), tf.int32)


def join(parts: Tensor, texts: Tensor, count: Tensor) -> Tensor:
    """The inverse of `cut_around`."""
    return tf.ensure_shape(tf.strings.unsorted_segment_join(parts, texts, count), [None])


def tokenizers(vocabularies: Vocabularies) -> tuple[tf.Module, tf.Module]:
    source = tokenizer(vocabularies.source)
    return source, source if vocabularies.have_same_pieces else tokenizer(vocabularies.target)


def tokenizer(vocabulary: Vocabulary) -> tf.Module:
    if isinstance(vocabulary, WordPieces):
        return WordPieceTokenizer(vocabulary)
    if isinstance(vocabulary, BytePieces):
        return ByteDetokenizer(vocabulary)
    if isinstance(vocabulary, MappedPieces):
        return MappedTokenizer(vocabulary)
    return _sentencepiece(vocabulary.model, tf.int32)


def _sentencepiece(model: bytes, out_type: tf.DType) -> tf.Module:
    with without_native_notices():  # It notes that the vocabulary has no normaliser.
        return tensorflow_text.SentencepieceTokenizer(model=model, out_type=out_type)


class WordPieceTokenizer(tf.Module):
    """TF Text's own BertTokenizer normalises in other ways than BERT's tokenizer.json asks."""

    def __init__(self, vocabulary: WordPieces) -> None:
        normalizer, model = vocabulary.settings["normalizer"], vocabulary.settings["model"]
        self.lowercase, self.split_chinese = (
            normalizer["lowercase"],
            normalizer["handle_chinese_chars"],
        )
        asked = normalizer["strip_accents"]
        self.strip_accents = self.lowercase if asked is None else asked
        self.unknown, self.longest = model["unk_token"], model["max_input_chars_per_word"]
        tokens, ids = zip(*vocabulary.ids.items(), strict=True)
        entries = tf.lookup.KeyValueTensorInitializer(tokens, ids, tf.string, tf.int64)
        self.table = tf.lookup.StaticVocabularyTable(entries, num_oov_buckets=1)

    def tokenize(self, text: Tensor) -> tf.RaggedTensor:
        text = rewrite(text, ((_UNSEEN, ""), (_BLANKS, " ")))
        if self.split_chinese:
            text = tf.strings.regex_replace(text, _CHINESE, r" \0 ")
        if self.strip_accents:
            text = tf.strings.regex_replace(
                tensorflow_text.normalize_utf8(text, "NFD"), r"\p{Mn}", ""
            )
        if self.lowercase:
            # BERT lowers each letter by itself, and so knows no final sigma.
            text = tf.strings.lower(tf.strings.regex_replace(text, "Σ", "σ"), "utf-8")
        text = rewrite(text, ((_MARKS, r" \0 "), (f"[^ ]{{{self.longest + 1},}}", self.unknown)))
        pieces = tensorflow_text.WordpieceTokenizer(
            self.table, max_bytes_per_word=4 * self.longest, unknown_token=self.unknown
        ).tokenize(tf.strings.split(text))
        return tf.cast(pieces.merge_dims(1, 2), tf.int32)


class ByteDetokenizer(tf.Module):
    def __init__(self, vocabulary: BytePieces | MappedPieces) -> None:
        self.spellings = tf.constant(vocabulary.spellings)

    def detokenize(self, ids: tf.RaggedTensor) -> Tensor:
        spelled = tf.gather(self.spellings, ids.values)
        return tf.strings.unsorted_segment_join(spelled, ids.value_rowids(), ids.nrows())


class MappedTokenizer(ByteDetokenizer):
    def __init__(self, vocabulary: MappedPieces) -> None:
        super().__init__(vocabulary)
        self.cutter = _sentencepiece(vocabulary.sentencepiece, tf.string)
        pieces, ids = zip(*vocabulary.ids.items(), strict=True)
        entries = tf.lookup.KeyValueTensorInitializer(pieces, ids, tf.string, tf.int32)
        self.table = tf.lookup.StaticHashTable(entries, vocabulary.unknown_id)
        self.unknown_id = vocabulary.unknown_id

    def detokenize_with_gaps(self, ids: tf.RaggedTensor, gap: str) -> Tensor:
        spelled = tf.gather(self.spellings, ids.values)
        spelled = tf.where(tf.equal(ids.values, self.unknown_id), gap, spelled)
        return tf.strings.unsorted_segment_join(spelled, ids.value_rowids(), ids.nrows())

    def tokenize(self, text: Tensor) -> tf.RaggedTensor:
        return tf.ragged.map_flat_values(self.table.lookup, self.cutter.tokenize(text))
