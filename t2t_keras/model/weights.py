"""The one list of a model's weights. Their names are part of the stored format: never change one.

Checkpoints, parameter counts, the CTranslate2 export and the pretrained loaders all walk it.
Ours are spelled out, so that the list needs no TensorFlow. A plug-in is built and asked.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.model import StackConfig, TransformerConfig

Shape = tuple[int, ...]
Listed = Iterator[tuple[str, Shape]]

PLUGIN = "/plugin/"  # In the name of each weight of a plug-in's attention or feed-forward layer.


def weight_shapes(config: TransformerConfig) -> dict[str, Shape]:
    """By name. A kernel is [inputs, outputs], with the heads side by side."""
    return dict(_model(config))


def position_weights(side: str, scheme: Any) -> dict[str, Any]:
    """The variables of a `PositionScheme`, by name. Its `table` takes the scheme's own."""
    named = {f"{side}/positions/{w.name}".removesuffix("/table"): w for w in scheme.weights}
    if len(named) < len(scheme.weights):
        raise UserError(f"Two weights of {type(scheme).__name__} share a name: give each its own.")
    return named


def _model(config: TransformerConfig) -> Listed:
    encoder, decoder = config.encoder, config.decoder
    yield "target_embedding", (decoder.vocab_size, decoder.d_model)
    if not config.share_embeddings:
        yield "source_embedding", (encoder.vocab_size, encoder.d_model)
    if not config.tie_output:
        yield "output_embedding", (decoder.vocab_size, decoder.d_model)
    if config.output_bias:
        yield "output_bias", (decoder.vocab_size,)
    yield from _stack("encoder", encoder, d_memory=None)
    yield from _stack("decoder", decoder, d_memory=encoder.d_model)


def _stack(side: str, stack: StackConfig, d_memory: int | None) -> Listed:
    yield from _positions(side, stack)
    if stack.embedding_norm:
        yield from _norm(f"{side}/embedding_norm", stack)
    for number in range(stack.num_layers):
        yield from _attention(f"{side}/{number}/self_attention", stack, stack.d_model)
        if d_memory:
            yield from _attention(f"{side}/{number}/cross_attention", stack, d_memory)
        yield from _feed_forward(f"{side}/{number}/feed_forward", stack)
    if stack.norm == "pre":
        yield from _norm(f"{side}/final_norm", stack)


def _positions(side: str, stack: StackConfig) -> Listed:
    if stack.positions == "learned":
        yield f"{side}/positions", (stack.max_positions, stack.d_model)
    elif stack.positions == "relative":
        yield f"{side}/positions", (stack.relative_buckets, stack.num_heads)
    elif stack.positions not in plugins.BUILT_IN["positions"]:
        scheme = plugins.find("positions", stack.positions)(stack, side == "decoder")
        yield from ((name, tuple(w.shape)) for name, w in position_weights(side, scheme).items())


def _attention(prefix: str, stack: StackConfig, d_memory: int) -> Listed:
    keys, values = stack.num_heads * stack.key_width, stack.num_heads * stack.value_width
    yield from _linear(f"{prefix}/query", stack.d_model, keys, stack.attention_bias)
    yield from _linear(f"{prefix}/key", d_memory, keys, stack.attention_bias)
    yield from _linear(f"{prefix}/value", d_memory, values, stack.attention_bias)
    yield from _linear(f"{prefix}/output", values, stack.d_model, stack.attention_bias)
    if stack.qk_norm:
        yield f"{prefix}/query_norm/gain", (stack.key_width,)
        yield f"{prefix}/key_norm/gain", (stack.key_width,)
    if stack.attention not in plugins.BUILT_IN["attention"]:
        yield from _plugin(prefix, "attention", stack)
    yield from _norm(f"{prefix}/norm", stack)


def _feed_forward(prefix: str, stack: StackConfig) -> Listed:
    has_bias = stack.feed_forward_bias
    if stack.feed_forward == "plain":
        yield from _linear(f"{prefix}/inner", stack.d_model, stack.d_ff, has_bias)
        if stack.gated:
            yield from _linear(f"{prefix}/gated", stack.d_model, stack.d_ff, has_bias)
        yield from _linear(f"{prefix}/outer", stack.d_ff, stack.d_model, has_bias)
    else:
        yield from _plugin(prefix, "feed_forward", stack)
    yield from _norm(f"{prefix}/norm", stack)


def _plugin(prefix: str, kind: str, stack: StackConfig) -> Listed:
    part = plugins.find(kind, getattr(stack, kind))
    yield from ((prefix + name, shape) for name, shape in _plugin_shapes(kind, part, stack).items())


@functools.cache
def _plugin_shapes(kind: str, part: Any, stack: StackConfig) -> dict[str, Shape]:
    """`part` is in the cache's key, as a notebook may register another under the same name."""
    from t2t_keras.layers.plugged import PluggedFeedForward, attention_layer

    layer = attention_layer(stack) if kind == "attention" else PluggedFeedForward(stack).plugin
    return {name: tuple(weight.shape) for name, weight in _plugin_weights("", layer).items()}


def _plugin_weights(prefix: str, layer: Any) -> dict[str, Any]:
    from t2t_keras.layers.plugged import found_weights

    found = {} if layer is None else found_weights(layer)
    return {f"{prefix}{PLUGIN}{name}": weight for name, weight in found.items()}


def _linear(prefix: str, inputs: int, outputs: int, has_bias: bool) -> Listed:
    yield f"{prefix}/kernel", (inputs, outputs)
    if has_bias:
        yield f"{prefix}/bias", (outputs,)


def _norm(prefix: str, stack: StackConfig) -> Listed:
    yield f"{prefix}/gain", (stack.d_model,)
    if not stack.rms_norm:
        yield f"{prefix}/bias", (stack.d_model,)


Weights = dict[str, np.ndarray]


def named_variables(model: Any) -> dict[str, Any]:
    """Each `tf.Variable` of a `Transformer` once, by name."""
    return {name: weight.value for name, weight in named_weights(model).items()}


def named_weights(model: Any) -> dict[str, Any]:
    """The same as Keras's variables, which know whether they are trainable."""
    apart = {"output_bias": model.output_embedding.bias}
    for side in ("encoder", "decoder"):
        stack = getattr(model, side)
        apart |= position_weights(side, stack.positions)
        for number, block in enumerate(stack.blocks):
            for part in ("self_attention", "cross_attention", "feed_forward"):
                layer = getattr(getattr(block, part), "plugin", None)
                apart |= _plugin_weights(f"{side}/{number}/{part}", layer)
    named = {
        name: apart[name] if name in apart else _follow(model, name)
        for name in weight_shapes(model.config)
    }
    if len(set(map(id, named.values()))) < len(named):
        raise UserError("A plug-in's layers share a weight: make each in its layer's constructor.")
    assert len(named) == len(model.weights), "a weight is missing from model/weights.py"
    return named


def _follow(model: Any, name: str) -> Any:
    """A name is a path of attributes, but for a few that `.keras` files know otherwise."""
    path = name.replace("/norm/", "_norm/").replace("/output/", "/combine/")
    steps = f"{path}/table" if path.endswith("_embedding") else path
    return functools.reduce(
        lambda layer, step: layer.blocks[int(step)] if step.isdecimal() else getattr(layer, step),
        steps.split("/"),
        model,
    )


def read_variables(variables: Mapping[str, Any]) -> Weights:
    return {name: variable.numpy() for name, variable in variables.items()}


def assign_variables(variables: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
    check_fit({name: variable.shape for name, variable in variables.items()}, weights)
    for name, variable in variables.items():
        variable.assign(weights[name])


def check_fit(shapes: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
    for name in sorted(shapes.keys() | weights.keys()):
        if name not in shapes or name not in weights or shapes[name] != weights[name].shape:
            raise UserError(
                f"The stored weight {name} does not fit the model: restore config.json from a copy."
            )
