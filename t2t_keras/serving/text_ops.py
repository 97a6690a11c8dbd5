"""`data/vocabulary.py` again, as ops that TF Serving can run."""

import re
import sys

import tensorflow as tf
import tensorflow_text
from tensorflow import Tensor

from t2t_keras.data.vocabulary import SPACE_LIKE, Rewrites, Vocabularies, Vocabulary
from t2t_keras.progress import without_stderr

# What Python's str.strip removes.
_SPACES = "".join(
    rf"\x{{{ord(space):x}}}"
    for space in re.findall(r"\s", "".join(map(chr, range(sys.maxunicode))))
)


def clean(text: Tensor) -> Tensor:
    """Any bytes to the text that is tokenised. Invalid UTF-8 becomes U+FFFD."""
    text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="replace")
    text = tf.strings.regex_replace(tensorflow_text.normalize_utf8(text, "NFC"), SPACE_LIKE, " ")
    return tf.strings.regex_replace(text, f"^[{_SPACES}]+|[{_SPACES}]+$", "")


def rewrite(text: Tensor, rewrites: Rewrites) -> Tensor:
    for pattern, replacement in rewrites:
        text = tf.strings.regex_replace(text, pattern, replacement)
    return text


def tokenizers(vocabularies: Vocabularies) -> tuple[tf.Module, tf.Module]:
    source = tokenizer(vocabularies.source)
    return source, source if vocabularies.have_same_pieces else tokenizer(vocabularies.target)


def tokenizer(vocabulary: Vocabulary) -> tensorflow_text.SentencepieceTokenizer:
    with without_stderr():  # It notes that the vocabulary has no normaliser.
        return tensorflow_text.SentencepieceTokenizer(model=vocabulary.model, out_type=tf.int32)
