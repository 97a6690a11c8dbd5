"""The encoder and the decoder, section 3.1."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.model import StackConfig
from t2t_keras.layers import embeddings  # noqa: F401  It registers the position schemes.
from t2t_keras.layers.basic import FeedForward, Layer, LayerNorm, RMSNorm, register
from t2t_keras.layers.cache import DecoderCache, LayerCache
from t2t_keras.layers.dropout import NO_DROPOUT, Dropout
from t2t_keras.layers.multi_head import MultiHeadAttention
from t2t_keras.layers.plugged import PluggedFeedForward, attention_layer
from t2t_keras.layers.visibility import Visibilities, Visibility

Function = Callable[[Tensor], Tensor]
Shape = tuple[int | None, ...]


@plugins.register("feed_forward", "plain")
def plain_feed_forward(config: StackConfig, **kwargs: Any) -> Layer:
    kind = config.activation, config.gated, config.feed_forward_bias
    return FeedForward(config.d_model, config.d_ff, *kind, **kwargs)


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

    def new_norm(self) -> Layer:
        kind = RMSNorm if self.config.rms_norm else LayerNorm
        return kind(self.config.d_model, self.config.norm_epsilon, dtype=self.dtype_policy)


@register
class TransformerLayer(ConfiguredLayer):
    """Self-attention, then attention to the memory (in a decoder), then the feed-forward block."""

    def make_layers(self, d_memory: int | None) -> None:
        config, policy = self.config, self.dtype_policy
        self.self_attention: Any = self.new_attention()
        self.self_attention_norm = self.new_norm()
        self.cross_attention: Any = self.new_attention(d_memory) if d_memory else None
        self.cross_attention_norm: Any = self.new_norm() if d_memory else None
        if config.feed_forward == "plain":
            self.feed_forward: Any = plain_feed_forward(config, dtype=policy)
        else:
            self.feed_forward = PluggedFeedForward(config, dtype=policy)
        self.feed_forward_norm = self.new_norm()

    def new_attention(self, d_memory: int | None = None) -> MultiHeadAttention:
        config, policy = self.config, self.dtype_policy
        return MultiHeadAttention(
            config.d_model,
            config.num_heads,
            config.key_width,
            config.value_width,
            d_memory,
            kernel=attention_layer(config, policy) or config.attention,
            use_bias=config.attention_bias,
            scale=config.attention_scale,
            qk_norm=config.qk_norm,
            norm_epsilon=config.norm_epsilon,
            dtype=policy,
        )

    def remove_cross_attention(self) -> None:
        for layer in (self.cross_attention, self.cross_attention_norm):
            self._tracker.untrack(layer)  # Keras would go on listing its weights.
        self.cross_attention = self.cross_attention_norm = None

    def call(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        visible: Visibilities | None = None,
        cache: LayerCache | None = None,
        dropout: Dropout | None = None,
        training: bool = False,
        mask: Tensor | None = None,
        x_mask: Tensor | None = None,  # What Keras calls `mask` once there is a second tensor.
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        mask = x_mask if mask is None else mask
        visible = visible or Visibilities.of_masks(x, mask, memory, memory_mask)
        dropout = dropout or Dropout.when(training, self.config.dropout)

        def with_dropout(visibility: Visibility) -> Visibility:
            of_weights = dropout.branch(self.config.attention_dropout)
            return dataclasses.replace(visibility, dropout=of_weights)

        attend = partial(
            self.self_attention, visibility=with_dropout(visible.own), cache=cache and cache.past
        )
        x = self.residual(x, attend, self.self_attention_norm, dropout)
        if visible.memory:
            if self.cross_attention is None:
                raise UserError("This layer was built without a memory: give it d_memory.")
            attend = partial(
                self.cross_attention,
                memory=memory,
                visibility=with_dropout(visible.memory),
                cache=cache and cache.memory,
            )
            x = self.residual(x, attend, self.cross_attention_norm, dropout)
        if self.config.feed_forward == "plain":
            of_activations = dropout.branch(self.config.activation_dropout)
            feed = partial(self.feed_forward, dropout=of_activations)
        else:
            feed = partial(self.feed_forward, segments=visible.own.query_segments)
        return self.residual(x, feed, self.feed_forward_norm, dropout)

    def residual(self, x: Tensor, sublayer: Function, norm: Function, dropout: Dropout) -> Tensor:
        if self.config.norm == "pre":
            return x + dropout(sublayer(norm(x)))
        return norm(x + dropout(sublayer(x)))


class Stack(ConfiguredLayer):
    """Positions and N layers, over embeddings [batch, length, d_model].

    Without `visible`, each row is one sentence, padded as its Keras mask says.
    """

    causal: bool

    def make_layers(self, d_memory: int | None) -> None:
        config, policy = self.config, self.dtype_policy
        scheme = plugins.find("positions", config.positions)
        self.positions = scheme(config, self.causal, dtype=policy)
        self.embedding_norm = self.new_norm() if config.embedding_norm else None
        self.blocks = [
            TransformerLayer(config, d_memory, dtype=policy) for _ in range(config.num_layers)
        ]
        # Pre-norm leaves the sum of all layers unnormalised.
        self.final_norm = self.new_norm() if config.norm == "pre" else None

    def call(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        visible: Visibilities | None = None,
        training: bool = False,
        mask: Tensor | None = None,
        x_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        mask = x_mask if mask is None else mask
        visible = visible or Visibilities.of_masks(x, mask, memory, memory_mask)
        return self.transform(x, memory, visible, Dropout.when(training, self.config.dropout))

    def transform(
        self,
        x: Tensor,
        memory: Tensor | None,
        visible: Visibilities,
        dropout: Dropout = NO_DROPOUT,
        cache: DecoderCache | None = None,
    ) -> Tensor:
        """The stack itself, once Keras's masks and `training` have become these arguments."""
        places = cache.position[None] if cache else tf.range(tf.shape(x)[1])
        x, visible = self.with_positions(x, visible, places)
        x = dropout(x if self.embedding_norm is None else self.embedding_norm(x))
        for number, block in enumerate(self.blocks):
            x = block(
                x,
                memory=memory,
                visible=visible,
                cache=cache and cache.layers[number],
                dropout=dropout,
                training=dropout.key is not None,
            )
        return x if self.final_norm is None else self.final_norm(x)

    def with_positions(
        self, x: Tensor, visible: Visibilities, places: Tensor
    ) -> tuple[Tensor, Visibilities]:
        """Apply all that depends on order: the scheme's hooks, causality and the window.

        places [length] are the positions unless the row is packed.
        """
        scheme, positions = self.positions, visible.positions
        if (encodings := scheme.encode(places)) is not None:
            encodings = tf.cast(encodings, x.dtype)
            x += encodings if positions is None else tf.gather(encodings, positions)
        reach = places[0] if visible.own.is_decoding else tf.size(places) - 1
        bias = scheme.bias(tf.range(-reach, reach + 1))
        if positions is None or scheme.needs_only_distances:
            at = places[None, None]
        else:
            at = positions[:, None]
        own = dataclasses.replace(
            visible.own,
            causal=self.causal,
            window=self.config.window,
            distance_bias=None if bias is None else tf.cast(bias, tf.float32),
            rotation=lambda heads: scheme.rotate(heads, at),
        )
        return x, dataclasses.replace(visible, own=own)


@register
class Encoder(Stack):
    causal = False


@register
class Decoder(Stack):
    """Each position sees those before it, and the memory.

    `d_memory` is the memory's width, or 0 for none. If it is left out, the first call decides:
    with a memory that is d_model, and without one the decoder has no cross-attention.
    """

    causal = True

    def make_layers(self, d_memory: int | None) -> None:
        # Made now and removed if unused, so that a stored model never loads without its weights.
        super().make_layers(self.config.d_model if d_memory is None else d_memory)
        self.built = d_memory is not None

    def build(self, x_shape: Shape, memory_shape: Shape | None = None) -> None:
        if memory_shape is None and not self.built:
            for block in self.blocks:
                block.remove_cross_attention()

    def step(self, x: Tensor, cache: DecoderCache) -> Tensor:
        """x [batch * beam, d_model] is one position of every beam."""
        return self.transform(x, None, cache.visibilities(), cache=cache)
