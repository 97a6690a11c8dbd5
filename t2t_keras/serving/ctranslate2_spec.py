"""A trained model as CTranslate2's `TransformerSpec`. Importing this needs `ctranslate2`."""

from typing import TypeAlias

import numpy as np
import tensorflow as tf
from ctranslate2 import specs
from ctranslate2.specs.attention_spec import MultiHeadAttentionSpec
from ctranslate2.specs.common_spec import Activation, LayerNormSpec, LinearSpec

from t2t_keras.config import StackConfig
from t2t_keras.data.vocabulary import Vocabularies
from t2t_keras.decoding.pipeline import build_model
from t2t_keras.layers.attention import HIDDEN
from t2t_keras.layers.basic import LayerNorm, Linear
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.layers.stacks import Stack
from t2t_keras.storage.trained import TrainedModel

LEAST_POSITIONS = 1024  # The longest input that CTranslate2 takes by default.
ACTIVATIONS = {"relu": Activation.RELU, "gelu": Activation.GELU, "gelu_tanh": Activation.GELUTanh}

StackSpec: TypeAlias = specs.TransformerEncoderSpec | specs.TransformerDecoderSpec


def transformer_spec(trained: TrainedModel) -> specs.TransformerSpec:
    model, info = build_model(trained), trained.info
    sinusoid_positions = max(LEAST_POSITIONS, info.max_length + info.decoding.extra_length)
    encoder = specs.TransformerEncoderSpec(**_shape(model.config.encoder))
    decoder = specs.TransformerDecoderSpec(**_shape(model.config.decoder))
    encoder.embeddings[0].weight = model.source_embedding.table.numpy()
    decoder.embeddings.weight = model.target_embedding.table.numpy()
    decoder.projection.weight = model.output_embedding.table.numpy()
    _set_stack(encoder, model.encoder, sinusoid_positions)
    _set_stack(decoder, model.decoder, sinusoid_positions)
    for layer, block in zip(decoder.layer, model.decoder.blocks, strict=True):
        _set_cross_attention(layer.attention, block.cross_attention)
        _set_norm(layer.attention.layer_norm, block.cross_attention_norm)
    spec = specs.TransformerSpec(encoder, decoder)
    spec.config.layer_norm_epsilon = model.config.decoder.norm_epsilon
    _set_vocabularies(spec, trained.vocabularies)
    return spec


def _set_vocabularies(spec: specs.TransformerSpec, vocabularies: Vocabularies) -> None:
    source, target = vocabularies
    pieces = target.pieces
    spec.register_source_vocabulary(source.pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.bos_token = spec.config.decoder_start_token = pieces[target.start_id]
    spec.config.eos_token = pieces[target.end_id]
    spec.config.add_source_eos = True
    # Our search never gives these pieces. As a bias, the ban needs no option from the caller.
    bans = np.zeros(target.size, np.float32)
    bans[target.banned_ids] = HIDDEN
    spec.decoder.projection.bias = bans


def _shape(config: StackConfig) -> dict[str, object]:
    return {
        "num_layers": config.num_layers,
        "num_heads": config.num_heads,
        "head_dim": config.key_width,
        "pre_norm": config.norm == "pre",
        "activation": ACTIVATIONS[config.activation],
    }


def _set_stack(spec: StackSpec, stack: Stack, sinusoid_positions: int) -> None:
    # Its own sinusoids have all sines before all cosines, so it gets our table.
    is_learned = stack.config.positions == "learned"
    positions = tf.range(stack.config.max_positions if is_learned else sinusoid_positions)
    spec.position_encodings.encodings = stack.positions(positions).numpy()
    for layer, block in zip(spec.layer, stack.blocks, strict=True):
        _set_self_attention(layer.self_attention, block.self_attention)
        _set_norm(layer.self_attention.layer_norm, block.self_attention_norm)
        _set_linear(layer.ffn.linear_0, block.feed_forward.inner)
        _set_linear(layer.ffn.linear_1, block.feed_forward.outer)
        _set_norm(layer.ffn.layer_norm, block.feed_forward_norm)
    if stack.final_norm is not None:
        _set_norm(spec.layer_norm, stack.final_norm)


def _set_self_attention(spec: MultiHeadAttentionSpec, attention: MultiHeadAttention) -> None:
    _set_linear(spec.linear[0], attention.query, attention.key, attention.value)
    _set_linear(spec.linear[1], attention.combine)


def _set_cross_attention(spec: MultiHeadAttentionSpec, attention: MultiHeadAttention) -> None:
    _set_linear(spec.linear[0], attention.query)
    _set_linear(spec.linear[1], attention.key, attention.value)
    _set_linear(spec.linear[2], attention.combine)


def _set_linear(spec: LinearSpec, *layers: Linear) -> None:
    """One map that gives the outputs of `layers` side by side. Its weight is [outputs, inputs]."""
    spec.weight = np.concatenate([layer.kernel.numpy().T for layer in layers])
    biases = [layer.bias.numpy() for layer in layers if layer.bias is not None]
    if biases:
        spec.bias = np.concatenate(biases)


def _set_norm(spec: LayerNormSpec, norm: LayerNorm) -> None:
    spec.gamma, spec.beta = norm.gain.numpy(), norm.bias.numpy()
