"""The attention weights of one pair of sentences."""

from typing import NamedTuple

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.multi_head import watch_attention
from t2t_keras.model.transformer import Transformer


class AttentionMaps(NamedTuple):
    """Each is [layers, heads, queries, keys]. A decoder's query i is the one that gives piece i."""

    encoder: Tensor
    decoder: Tensor
    cross: Tensor


def attention_maps(
    model: Transformer, source: Tensor, target: Tensor, start_id: int
) -> AttentionMaps:
    """source [length] is as the encoder reads it, and target [length] closes with its end piece."""
    inputs = {"source": source[None], "target": tf.concat([[start_id], target[:-1]], 0)[None]}
    inputs |= {f"{side}_segments": tf.ones_like(ids) for side, ids in inputs.items()}
    with watch_attention() as encoder:
        memory = model.encode(inputs)
    with watch_attention() as decoder:
        model.decode(inputs, memory)
    return AttentionMaps(*(tf.concat(each, 0) for each in (encoder, decoder[::2], decoder[1::2])))
