"""From the model's flags to the config of a `Transformer`."""

import dataclasses

from t2t_keras.base.errors import UserError
from t2t_keras.config.model import ModelConfig, StackConfig, StackShape, TransformerConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.model.weights import PLUGIN, weight_shapes
from t2t_keras.vocabulary.vocabulary import Vocabularies

# The same weights work under any built-in value of these.
FREE_SETTINGS = ("dropout", "attention_dropout", "activation_dropout", "attention")


def planned_architecture(config: RunConfig) -> TransformerConfig:
    """Before there is a vocabulary, whose size is then that of the flags."""
    model, data = config.model, config.data
    shape = {field.name: getattr(model, field.name) for field in dataclasses.fields(StackShape)}
    del shape["num_layers"]
    encoder, decoder = (
        StackConfig(
            **shape,
            num_layers=layers or model.num_layers,
            vocab_size=data.vocab_size,
            max_positions=max(data.max_length, StackConfig.max_positions),
        )
        for layers in (model.encoder_layers, model.decoder_layers)
    )
    return TransformerConfig(
        encoder=encoder,
        decoder=decoder,
        share_embeddings=model.tie_embeddings and data.vocabulary == "shared",
        tie_output=model.tie_embeddings,
    )


def with_vocabularies(plan: TransformerConfig, vocabularies: Vocabularies) -> TransformerConfig:
    encoder, decoder = (
        dataclasses.replace(stack, vocab_size=vocabulary.size, pad_id=vocabulary.pad_id)
        for stack, vocabulary in zip((plan.encoder, plan.decoder), vocabularies, strict=True)
    )
    return dataclasses.replace(plan, encoder=encoder, decoder=decoder)


def with_free_settings(architecture: TransformerConfig, model: ModelConfig) -> TransformerConfig:
    """A stored architecture under the flags that do not change its weights."""
    free = {name: getattr(model, name) for name in FREE_SETTINGS}
    if model.attention == ModelConfig.attention:
        # Unlike ours, a plug-in's kernel computes something of its own, so it stays.
        free["attention"] = dict(architecture.plugged_in()).get("attention", model.attention)
    if model.attention == "local" and not architecture.encoder.window:
        free["window"] = model.window  # It has no weights, and this kernel needs one.
    return dataclasses.replace(
        architecture,
        encoder=dataclasses.replace(architecture.encoder, **free),
        decoder=dataclasses.replace(architecture.decoder, **free),
    )


def is_frozen(name: str, model: ModelConfig) -> bool:
    """By the weight's stored name. A table that both sides share is not the encoder's."""
    in_encoder = name.startswith(("encoder/", "source_"))
    origin = model.encoder_from if in_encoder else model.decoder_from
    is_new = "cross_attention" in name or PLUGIN in name or not origin
    groups = {
        "encoder": in_encoder,
        "embeddings": name.endswith(("_embedding", "output_bias")) or "/positions" in name,
        "pretrained": not is_new,
    }
    return any(
        groups[group] if group in groups else _is_below(name, *group.split(":"))
        for group in model.freeze
    )


def _is_below(name: str, side: str, layers: str) -> bool:
    """In one of a stack's lowest layers, or among the weights of its own that come before them."""
    match name.split("/"):
        case ["source_embedding"]:
            return side == "encoder"
        case [own_side, part, *_] if own_side == side:
            return int(part) < int(layers) if part.isdecimal() else part != "final_norm"
    return False


def check_frozen(architecture: TransformerConfig, model: ModelConfig) -> None:
    for side, _, layers in (group.partition(":") for group in model.freeze):
        if layers and int(layers) > (most := getattr(architecture, side).num_layers):
            raise UserError(
                f"--freeze={side}:{layers} is past the {side}'s {most} layers: lower it."
            )
    if all(is_frozen(name, model) for name in weight_shapes(architecture)):
        raise UserError("--freeze leaves no weight to train: freeze less.")
