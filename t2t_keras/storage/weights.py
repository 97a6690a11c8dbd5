"""The names under which weights are stored. They are part of the format: never change one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from t2t_keras.errors import UserError

Weights = dict[str, np.ndarray]
Named = Iterator[tuple[str, Any]]


def named_variables(model: Any) -> dict[str, Any]:
    """Each `tf.Variable` of a `Transformer` once, by name."""
    named = {name: variable.value for name, variable in _model(model)}
    assert len(named) == len(model.weights), "a weight has no name in this table"
    return named


def _model(model: Any) -> Named:
    yield "target_embedding", model.target_embedding.table
    if not model.config.share_embeddings:
        yield "source_embedding", model.source_embedding.table
    if not model.config.tie_output:
        yield "output_embedding", model.output_embedding.table
    for side, stack in (("encoder", model.encoder), ("decoder", model.decoder)):
        if stack.config.positions == "learned":
            yield f"{side}/positions", stack.positions.table
        if stack.embedding_norm is not None:
            yield from _norm(f"{side}/embedding_norm", stack.embedding_norm)
        for number, block in enumerate(stack.blocks):
            yield from _block(f"{side}/{number}", block, has_memory=side == "decoder")
        if stack.final_norm is not None:
            yield from _norm(f"{side}/final_norm", stack.final_norm)


def _block(prefix: str, block: Any, has_memory: bool) -> Named:
    yield from _attention(f"{prefix}/self_attention", block.self_attention)
    yield from _norm(f"{prefix}/self_attention/norm", block.self_attention_norm)
    if has_memory:
        yield from _attention(f"{prefix}/cross_attention", block.cross_attention)
        yield from _norm(f"{prefix}/cross_attention/norm", block.cross_attention_norm)
    yield from _linear(f"{prefix}/feed_forward/inner", block.feed_forward.inner)
    yield from _linear(f"{prefix}/feed_forward/outer", block.feed_forward.outer)
    yield from _norm(f"{prefix}/feed_forward/norm", block.feed_forward_norm)


def _attention(prefix: str, attention: Any) -> Named:
    yield from _linear(f"{prefix}/query", attention.query)
    yield from _linear(f"{prefix}/key", attention.key)
    yield from _linear(f"{prefix}/value", attention.value)
    yield from _linear(f"{prefix}/output", attention.combine)


def _linear(prefix: str, linear: Any) -> Named:
    yield f"{prefix}/kernel", linear.kernel
    if linear.bias is not None:
        yield f"{prefix}/bias", linear.bias


def _norm(prefix: str, norm: Any) -> Named:
    yield f"{prefix}/gain", norm.gain
    yield f"{prefix}/bias", norm.bias


def read_variables(variables: Mapping[str, Any]) -> Weights:
    return {name: variable.numpy() for name, variable in variables.items()}


def assign_variables(variables: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
    for name in sorted(variables.keys() | weights.keys()):
        if (
            name not in variables
            or name not in weights
            or variables[name].shape != weights[name].shape
        ):
            raise UserError(
                f"The stored weight {name} does not fit the model: restore config.json from a copy."
            )
        variables[name].assign(weights[name])
