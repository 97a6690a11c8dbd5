"""A Keras `Transformer` in memory as a trained model, which translates and exports."""

from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.model import TransformerConfig
from t2t_keras.model.weights import named_variables, read_variables
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.vocabulary.trees import TreeVocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies


def from_keras(
    model: Any, vocabularies: Vocabularies, direction: Direction, max_length: int
) -> TrainedModel:
    """With a copy of the weights as they are."""
    architecture = getattr(model, "config", None)
    if not isinstance(architecture, TransformerConfig):
        raise UserError(
            f"A {type(model).__name__} cannot be decoded: give a t2t_keras.Transformer, or the one "
            "that your model holds."
        )
    max_length = DataConfig(max_length=max_length).max_length  # That checks it.
    stacks = {"encoder": architecture.encoder, "decoder": architecture.decoder}
    for (side, stack), vocabulary in zip(stacks.items(), vocabularies, strict=True):
        if (stack.vocab_size, stack.pad_id) != (vocabulary.size, vocabulary.pad_id):
            raise UserError(
                f"The {side} has vocab_size={stack.vocab_size} and pad_id={stack.pad_id}, but the "
                f"vocabulary has {vocabulary.size} and {vocabulary.pad_id}: give the vocabulary "
                "that it was trained with, and build a model with vocab_size=vocabulary.size."
            )
        if stack.positions == "learned":
            max_length = min(max_length, stack.max_positions)
    optimizer = getattr(model, "optimizer", None)
    info = ModelInfo(
        architecture=architecture,
        decoding=DecodingConfig(),
        max_length=max_length,
        task="parsing" if isinstance(vocabularies.target, TreeVocabulary) else "translation",
        source_lang=direction.source,
        target_lang=direction.target,
        step=int(optimizer.iterations) if optimizer else 0,
    )
    return TrainedModel(info, vocabularies, read_variables(named_variables(model)))
