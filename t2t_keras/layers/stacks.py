"""The encoder and the decoder, section 3.1."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.config import StackConfig
from t2t_keras.layers.attention import Visibility
from t2t_keras.layers.basic import FeedForward, Layer, LayerNorm, register
from t2t_keras.layers.dropout import Dropout
from t2t_keras.layers.embeddings import LearnedPositions, SinusoidalPositions
from t2t_keras.layers.multi_head import MultiHeadAttention

Function = Callable[[Tensor], Tensor]
NO_DROPOUT = Dropout()


class ConfiguredLayer(Layer):
    """Takes its sizes from a `StackConfig`. With `d_memory`, it attends to a memory that wide."""

    def __init__(
        self, config: StackConfig | dict[str, Any], d_memory: int | None = None, **kwargs: Any
    ) -> None:
        config = StackConfig.from_dict(config) if isinstance(config, dict) else config
        super().__init__({"config": config.to_dict(), "d_memory": d_memory}, **kwargs)
        self.config = config
        self.make_layers(d_memory)

    def make_layers(self, d_memory: int | None) -> None:
        raise NotImplementedError

    def new_norm(self) -> LayerNorm:
        return LayerNorm(self.config.d_model, self.config.norm_epsilon, dtype=self.dtype_policy)


@register
class TransformerLayer(ConfiguredLayer):
    """Self-attention, then attention to the memory (in a decoder), then the feed-forward block."""

    def make_layers(self, d_memory: int | None) -> None:
        config, policy = self.config, self.dtype_policy
        sizes = (config.d_model, config.num_heads, config.key_width, config.value_width)
        attention = partial(
            MultiHeadAttention,
            *sizes,
            kernel=config.attention,
            use_bias=config.attention_bias,
            dtype=policy,
        )
        self.self_attention = attention()
        self.self_attention_norm = self.new_norm()
        if d_memory:
            self.cross_attention = attention(d_memory)
            self.cross_attention_norm = self.new_norm()
        self.feed_forward = FeedForward(
            config.d_model, config.d_ff, config.activation, dtype=policy
        )
        self.feed_forward_norm = self.new_norm()

    def call(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        visibility: Visibility | None = None,
        memory_visibility: Visibility | None = None,
        dropout: Dropout = NO_DROPOUT,
    ) -> Tensor:
        attend = partial(self.self_attention.__call__, visibility=visibility)
        x = self.residual(x, attend, self.self_attention_norm, dropout)
        if memory is not None:
            attend = partial(
                self.cross_attention.__call__, memory=memory, visibility=memory_visibility
            )
            x = self.residual(x, attend, self.cross_attention_norm, dropout)
        return self.residual(x, self.feed_forward, self.feed_forward_norm, dropout)

    def residual(
        self, x: Tensor, sublayer: Function, norm: Function, dropout: Dropout = NO_DROPOUT
    ) -> Tensor:
        if self.config.norm == "pre":
            return x + dropout(sublayer(norm(x)))
        return norm(x + dropout(sublayer(x)))


class Stack(ConfiguredLayer):
    """Positions and N layers, over embeddings [batch, length, d_model].

    segments [batch, length] number the sentences in a row from 1, with 0 for padding, and
    positions count from 0 in each. Left out, a row is one whole sentence.
    """

    causal: bool

    def make_layers(self, d_memory: int | None) -> None:
        config, policy = self.config, self.dtype_policy
        self.positions = (
            LearnedPositions(
                config.max_positions, config.d_model, config.scale_embeddings, dtype=policy
            )
            if config.positions == "learned"
            else SinusoidalPositions(config.d_model, dtype=policy)
        )
        self.embedding_norm = self.new_norm() if config.embedding_norm else None
        self.blocks = [
            TransformerLayer(config, d_memory, dtype=policy) for _ in range(config.num_layers)
        ]
        # Pre-norm leaves the sum of all layers unnormalised.
        self.final_norm = self.new_norm() if config.norm == "pre" else None

    def call(
        self,
        x: Tensor,
        segments: Tensor | None = None,
        positions: Tensor | None = None,
        memory: Tensor | None = None,
        memory_segments: Tensor | None = None,
        training: bool = False,
        dropout_key: Tensor | None = None,
    ) -> Tensor:
        segments = _whole_rows(x) if segments is None else segments
        visibility = Visibility(segments, segments, self.causal, self.config.window)
        memory_visibility = None
        if memory is not None:
            memory_segments = _whole_rows(memory) if memory_segments is None else memory_segments
            memory_visibility = Visibility(segments, memory_segments)
        if training and dropout_key is None:
            dropout_key = tf.random.uniform([], maxval=2**31 - 1, dtype=tf.int32)
        dropout = Dropout(self.config.dropout, dropout_key)

        encodings = self.positions(tf.range(tf.shape(x)[1]))
        x = dropout(
            self.begin(x, encodings if positions is None else tf.gather(encodings, positions))
        )
        for block in self.blocks:
            x = block(
                x,
                memory=memory,
                visibility=visibility,
                memory_visibility=memory_visibility,
                dropout=dropout,
            )
        return self.end(x)

    def begin(self, embeddings: Tensor, position_encodings: Tensor) -> Tensor:
        x = embeddings + position_encodings
        return x if self.embedding_norm is None else self.embedding_norm(x)

    def end(self, x: Tensor) -> Tensor:
        return x if self.final_norm is None else self.final_norm(x)


@register
class Encoder(Stack):
    causal = False


@register
class Decoder(Stack):
    """Each position sees those before it, and the memory."""

    causal = True

    def make_layers(self, d_memory: int | None) -> None:
        super().make_layers(d_memory or self.config.d_model)


def _whole_rows(x: Tensor) -> Tensor:
    return tf.ones(tf.shape(x)[:2], tf.int32)
