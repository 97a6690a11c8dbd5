"""A trained model as CTranslate2's `TransformerSpec`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import Activation

from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.model.weights import Weights, check_fit, weight_shapes
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.cleaning import rewrite
from t2t_keras.vocabulary.vocabulary import Vocabularies

BANNED = -1e9
LEAST_POSITIONS = 1024  # The longest input that CTranslate2 takes by default.
ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_tanh": Activation.GELUTanh,
    "swish": Activation.SWISH,
}
# From our name of a weight to its place in the spec. Those that share a place lie side by side.
RENAMINGS = (
    (r"/(\d+)/", r"/layer/\1/"),
    ("self_attention/(query|key|value)", "self_attention/linear/0"),
    ("self_attention/output", "self_attention/linear/1"),
    ("cross_attention/query", "attention/linear/0"),
    ("cross_attention/(key|value)", "attention/linear/1"),
    ("cross_attention/output", "attention/linear/2"),
    ("cross_attention", "attention"),
    ("feed_forward/inner", "ffn/linear_0"),
    ("feed_forward/gated", "ffn/linear_0_noact"),
    ("feed_forward/outer", "ffn/linear_1"),
    ("feed_forward", "ffn"),
    ("(final_)?norm/gain", "layer_norm/gamma"),
    ("(final_)?norm/bias", "layer_norm/beta"),
    ("kernel", "weight"),
    ("source_embedding", "encoder/embeddings/0/weight"),
    ("target_embedding", "decoder/embeddings/weight"),
    ("output_embedding", "decoder/projection/weight"),
    ("output_bias", "decoder/projection/bias"),
)


def count_positions(info: ModelInfo) -> int:
    """The rows of the decoder's table of positions. CTranslate2 computes none itself."""
    if info.architecture.decoder.positions == "learned":
        return info.architecture.decoder.max_positions
    return max(LEAST_POSITIONS, info.max_length + info.decoding.extra_length)


def transformer_spec(trained: TrainedModel) -> specs.TransformerSpec:
    config = trained.info.architecture
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(**_shape(config.encoder)),
        specs.TransformerDecoderSpec(
            **_shape(config.decoder),
            alignment_layer=config.alignment_layer,
            alignment_heads=config.decoder.num_heads,
        ),
    )
    weights = _untied(config, trained.weights)
    # Our search never gives these pieces. As a bias, the ban needs no option from the caller.
    weights["output_bias"][trained.vocabularies.target.banned_ids] = BANNED
    positions = count_positions(trained.info)
    for side in ("encoder", "decoder"):
        table = weights.pop(f"{side}/positions", None)
        _set_stack(getattr(spec, side), getattr(config, side), table, positions)
    _set_weights(spec, weights)
    if config.output_scale != 1:
        spec.decoder.scale_outputs = config.output_scale
    spec.config.layer_norm_epsilon = config.decoder.norm_epsilon
    _set_vocabularies(spec, trained.vocabularies)
    return spec


def _shape(config: StackConfig) -> dict[str, object]:
    rotary = {"rotary_dim": 0, "rotary_interleave": False}  # 0 is the whole head.
    return {
        "num_layers": config.num_layers,
        "num_heads": config.num_heads,
        "head_dim": config.key_width,
        "pre_norm": config.norm == "pre",
        "activation": ACTIVATIONS[config.activation],
        "ffn_glu": config.gated,
        "rms_norm": config.rms_norm,
        "relative_attention_bias": config.positions == "relative",
        **(rotary if config.positions == "rotary" else {}),
    }


def _untied(config: TransformerConfig, stored: Mapping[str, np.ndarray]) -> Weights:
    """Every weight in the order of the list, and each use of a shared table under its own name."""
    shapes = weight_shapes(config)
    check_fit(shapes, stored)
    weights = {name: stored[name] for name in shapes}
    for name in ("source_embedding", "output_embedding"):
        weights.setdefault(name, weights["target_embedding"])
    zeros = np.zeros(config.decoder.vocab_size, np.float32)
    return weights | {"output_bias": zeros + weights.get("output_bias", 0)}


def _set_weights(spec: specs.TransformerSpec, weights: Weights) -> None:
    places = defaultdict(list)
    for name, array in weights.items():
        places[rewrite(name, RENAMINGS)].append(array.T if name.endswith("/kernel") else array)
    for place, arrays in places.items():
        *steps, attribute = place.split("/")
        part: Any = spec
        for step in steps:
            part = part[int(step)] if step.isdecimal() else getattr(part, step)
        # Always a copy, as CTranslate2 quantises in place.
        setattr(part, attribute, np.ascontiguousarray(np.concatenate(arrays)))


def _set_stack(spec: Any, config: StackConfig, table: np.ndarray | None, positions: int) -> None:
    spec.scale_embeddings = config.scale_embeddings
    if config.positions == "learned":
        spec.position_encodings.encodings = table
    elif config.positions == "sinusoidal":
        spec.position_encodings.encodings = _sinusoids(config, positions)
    for layer in spec.layer:
        if config.positions == "relative":
            layer.self_attention.relative_attention_bias = table
            layer.self_attention.relative_attention_max_distance = np.int32(config.relative_reach)
        if config.attention_scale:
            layer.self_attention.queries_scale = config.attention_scale
            if hasattr(layer, "attention"):
                layer.attention.queries_scale = config.attention_scale


def _sinusoids(config: StackConfig, count: int) -> np.ndarray:
    """CTranslate2's own have other frequencies than the paper's, so it gets a table."""
    dimensions = np.arange(config.d_model)
    angles = np.arange(count)[:, None] / 10000 ** (dimensions // 2 * 2 / config.d_model)
    table = np.where(dimensions % 2, np.cos(angles), np.sin(angles)).astype(np.float32)
    return np.hstack([table[:, ::2], table[:, 1::2]]) if config.sines_first else table


def _set_vocabularies(spec: specs.TransformerSpec, vocabularies: Vocabularies) -> None:
    source, target = vocabularies
    pieces = target.pieces
    spec.register_source_vocabulary(source.pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.bos_token = spec.config.decoder_start_token = pieces[target.start_id]
    spec.config.eos_token = pieces[target.end_id]
    spec.config.add_source_eos = True
