"""The paper's base model with random weights, and sentences of one length for it."""

import random
import string

from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.model.transformer import Transformer
from t2t_keras.model.weights import named_variables, read_variables
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.cleaning import WORD_START
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

VOCAB_SIZE = 37_000


def random_base_model() -> TrainedModel:
    """It never ends a sentence before the limit, which is one piece more than the input."""
    draw = random.Random(0)
    words = ["".join(draw.choices(string.ascii_lowercase, k=4)) for _ in range(2 * VOCAB_SIZE)]
    vocabulary = learn_vocabulary(words, VOCAB_SIZE)
    assert vocabulary.size == VOCAB_SIZE
    stack = StackConfig(vocab_size=VOCAB_SIZE)
    architecture = TransformerConfig(encoder=stack, decoder=stack)
    weights = read_variables(named_variables(Transformer(architecture, dtype="float32")))
    # The end piece's logit is then 0, below that of about half of all pieces.
    weights["target_embedding"][vocabulary.end_id] = 0
    decoding = DecodingConfig(extra_length=1)
    info = ModelInfo(architecture=architecture, decoding=decoding, max_length=256)
    return TrainedModel(info, Vocabularies(vocabulary, vocabulary), weights)


def random_sentences(vocabulary: Vocabulary, count: int, pieces: int) -> list[str]:
    words = [piece[1:] for piece in vocabulary.pieces if piece.startswith(WORD_START)]
    whole = [
        word for word, ids in zip(words, vocabulary.encode(words), strict=True) if len(ids) == 1
    ]
    draw = random.Random(0)
    return [" ".join(draw.choices(whole, k=pieces)) for _ in range(count)]
