"""What a model costs, calculated from its config: parameters and floating-point operations."""

import numpy as np

from t2t_keras.config import StackConfig, TransformerConfig


def count_parameters(config: TransformerConfig) -> int:
    encoder, decoder = config.encoder, config.decoder
    tables = _table(decoder) * (1 if config.tie_output else 2)
    tables += 0 if config.share_embeddings else _table(encoder)
    cross = _queries(decoder) + _keys(decoder, encoder.d_model) + _around_attention(decoder)
    return tables + _stack(encoder) + _stack(decoder) + decoder.num_layers * cross


def training_flops(config: TransformerConfig, sources: np.ndarray, targets: np.ndarray) -> float:
    """Of the matrix products for pairs of these lengths, without padding.

    A multiply-add is 2 operations, and the backward pass takes twice the forward's.
    """
    encoder, decoder = config.encoder, config.decoder
    s, t = sources.astype(np.float64), targets.astype(np.float64)
    encoding = s * _matrices(encoder) + s * s * _heads(encoder)
    decoding = t * _matrices(decoder) + t * t * _heads(decoder)
    cross = t * _queries(decoder) + s * _keys(decoder, encoder.d_model) + s * t * _heads(decoder)
    layers = encoder.num_layers * encoding + decoder.num_layers * (decoding + cross)
    return 6 * float((layers + t * _table(decoder)).sum())


def _stack(stack: StackConfig) -> int:
    """All but its embeddings and its attention to the memory."""
    norm = 2 * stack.d_model
    layer = _matrices(stack) + stack.d_ff + stack.d_model + norm + _around_attention(stack)
    positions = stack.max_positions * stack.d_model * (stack.positions == "learned")
    outer_norms = (stack.norm == "pre") + stack.embedding_norm
    return stack.num_layers * layer + positions + outer_norms * norm


def _around_attention(stack: StackConfig) -> int:
    """Its norm, and its biases if it has any."""
    biases = stack.num_heads * stack.key_width + _heads(stack) + stack.d_model
    return 2 * stack.d_model + biases * stack.attention_bias


def _matrices(stack: StackConfig) -> int:
    """Of one layer's self-attention and feed-forward block."""
    return _queries(stack) + _keys(stack, stack.d_model) + 2 * stack.d_model * stack.d_ff


def _queries(stack: StackConfig) -> int:
    """W^Q and W^O"""
    return stack.d_model * _heads(stack)


def _keys(stack: StackConfig, d_memory: int) -> int:
    """W^K and W^V"""
    return d_memory * _heads(stack)


def _heads(stack: StackConfig) -> int:
    return stack.num_heads * (stack.key_width + stack.value_width)


def _table(stack: StackConfig) -> int:
    return stack.vocab_size * stack.d_model
