"""The attention weights of one pair of sentences, from the plain kernel."""

from functools import partial
from typing import NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.attention import Visibility, attention_weights
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.layers.stacks import Stack
from t2t_keras.model import Transformer


class AttentionMaps(NamedTuple):
    """Each is [layers, heads, queries, keys]. A decoder's query i is the one that gives piece i."""

    encoder: Tensor
    decoder: Tensor
    cross: Tensor


def attention_maps(
    model: Transformer, source: Tensor, target: Tensor, start_id: int
) -> AttentionMaps:
    """source [length] is as the encoder reads it, and target [length] closes with its end piece."""
    shifted = tf.concat([[start_id], target[:-1]], 0)
    memory, encoder, _ = _watch(model.encoder, model.source_embedding(source[None]))
    _, decoder, cross = _watch(model.decoder, model.target_embedding(shifted[None]), memory)
    return AttentionMaps(tf.concat(encoder, 0), tf.concat(decoder, 0), tf.concat(cross, 0))


def _watch(
    stack: Stack, x: Tensor, memory: Tensor | None = None
) -> tuple[Tensor, list[Tensor], list[Tensor]]:
    """The stack's output, and each layer's weights on its own input and on the memory."""
    row = tf.ones(tf.shape(x)[:2], tf.int32)
    bias = Visibility(row, row, stack.causal, stack.config.window).bias()
    own: list[Tensor] = []
    cross: list[Tensor] = []

    def attend(attention: MultiHeadAttention, seen: Tensor | None, x: Tensor) -> Tensor:
        keys, values = attention.keys_and_values(x if seen is None else seen)
        query = attention.split_heads(attention.query(x))
        weights = attention_weights(query, keys, bias if seen is None else 0.0)
        (own if seen is None else cross).append(weights)
        return attention.combine(attention.join_heads(tf.matmul(weights, values)))

    x = stack.begin(x, stack.positions(tf.range(tf.shape(x)[1])))
    for block in stack.blocks:
        sublayer = partial(attend, block.self_attention, None)
        x = block.residual(x, sublayer, block.self_attention_norm)
        if memory is not None:
            sublayer = partial(attend, block.cross_attention, memory)
            x = block.residual(x, sublayer, block.cross_attention_norm)
        x = block.residual(x, block.feed_forward, block.feed_forward_norm)
    return stack.end(x), own, cross
