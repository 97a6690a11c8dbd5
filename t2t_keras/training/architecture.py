"""From the model's flags to the config of a `Transformer`."""

import dataclasses

from t2t_keras.config import ModelConfig, StackConfig, StackShape, TransformerConfig
from t2t_keras.data.vocabulary import Vocabularies

# The same weights work under any value of these.
FREE_SETTINGS = ("dropout", "attention")


def make_architecture(
    model: ModelConfig, vocabularies: Vocabularies, max_length: int
) -> TransformerConfig:
    shape = {field.name: getattr(model, field.name) for field in dataclasses.fields(StackShape)}
    del shape["num_layers"]
    encoder, decoder = (
        StackConfig(
            **shape,
            num_layers=layers or model.num_layers,
            vocab_size=vocabulary.size,
            pad_id=vocabulary.pad_id,
            max_positions=max(max_length, StackConfig.max_positions),
        )
        for layers, vocabulary in zip(
            (model.encoder_layers, model.decoder_layers), vocabularies, strict=True
        )
    )
    return TransformerConfig(
        encoder=encoder,
        decoder=decoder,
        share_embeddings=model.tie_embeddings and vocabularies.shared,
        tie_output=model.tie_embeddings,
    )


def with_free_settings(architecture: TransformerConfig, model: ModelConfig) -> TransformerConfig:
    """A stored architecture under the flags that do not change its weights."""
    free = {name: getattr(model, name) for name in FREE_SETTINGS}
    return dataclasses.replace(
        architecture,
        encoder=dataclasses.replace(architecture.encoder, **free),
        decoder=dataclasses.replace(architecture.decoder, **free),
    )
