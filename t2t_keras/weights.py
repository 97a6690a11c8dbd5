"""The one list of a model's weights. Their names are part of the stored format: never change one.

Checkpoints, parameter counts, the CTranslate2 export and the pretrained loaders all walk it.
"""

from collections.abc import Iterator
from typing import Any

from t2t_keras import plugins
from t2t_keras.config import StackConfig, TransformerConfig
from t2t_keras.errors import UserError

Shape = tuple[int, ...]
Listed = Iterator[tuple[str, Shape]]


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
    """Ours are spelled out, so that the list needs no TensorFlow. A plug-in is asked."""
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
    yield from _norm(f"{prefix}/norm", stack)


def _feed_forward(prefix: str, stack: StackConfig) -> Listed:
    yield from _linear(f"{prefix}/inner", stack.d_model, stack.d_ff, stack.feed_forward_bias)
    if stack.gated:
        yield from _linear(f"{prefix}/gated", stack.d_model, stack.d_ff, stack.feed_forward_bias)
    yield from _linear(f"{prefix}/outer", stack.d_ff, stack.d_model, stack.feed_forward_bias)
    yield from _norm(f"{prefix}/norm", stack)


def _linear(prefix: str, inputs: int, outputs: int, has_bias: bool) -> Listed:
    yield f"{prefix}/kernel", (inputs, outputs)
    if has_bias:
        yield f"{prefix}/bias", (outputs,)


def _norm(prefix: str, stack: StackConfig) -> Listed:
    yield f"{prefix}/gain", (stack.d_model,)
    if not stack.rms_norm:
        yield f"{prefix}/bias", (stack.d_model,)
