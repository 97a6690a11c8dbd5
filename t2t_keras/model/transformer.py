"""The Transformer, figure 1."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import require_tensorflow_backend
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.layers.basic import register
from t2t_keras.layers.dropout import Dropout, derive_key
from t2t_keras.layers.embeddings import Embedding
from t2t_keras.layers.stacks import Decoder, Encoder
from t2t_keras.layers.visibility import Visibilities

Inputs = Mapping[str, Tensor]


@register
class Transformer(keras.Model):
    """Logits [batch, length, vocab_size] for the piece that follows each target piece.

    The inputs are ids [batch, length] under "source" and "target", padded with the stack's
    `pad_id`; "target" begins with the start piece. Packed rows add "source_segments",
    "source_positions", "target_segments" and "target_positions": see `Visibilities`.
    """

    def __init__(self, config: TransformerConfig | dict[str, Any], **kwargs: Any) -> None:
        require_tensorflow_backend(keras.backend.backend())
        super().__init__(**kwargs)
        config = TransformerConfig.from_dict(config) if isinstance(config, dict) else config
        plugins.require(config.plugged_in())
        self.config = config
        source, target, policy = config.encoder, config.decoder, self.dtype_policy

        def table(stack: StackConfig, is_output: bool = False) -> Embedding:
            return Embedding(
                stack.vocab_size,
                stack.d_model,
                stack.scale_embeddings,
                output_bias=config.output_bias and is_output,
                output_scale=config.output_scale,
                dtype=policy,
            )

        self.target_embedding = table(target, config.tie_output)
        self.source_embedding = self.target_embedding if config.share_embeddings else table(source)
        self.output_embedding = self.target_embedding if config.tie_output else table(target, True)
        self.encoder = Encoder(source, dtype=policy)
        self.decoder = Decoder(target, source.d_model, dtype=policy)
        self.supports_masking = self.built = True

    def call(self, inputs: Inputs, training: bool = False) -> Tensor:
        states = self.decode(inputs, self.encode(inputs, training), training)
        return ops.cast(self.output_embedding.logits(states), "float32")

    def encode(
        self, inputs: Inputs, training: bool = False, dropout_key: Tensor | None = None
    ) -> Tensor:
        """The memory, [batch, source length, d_model]."""
        visible = Visibilities.of_segments(
            self.segments(inputs, "source"), positions=inputs.get("source_positions")
        )
        key = None if dropout_key is None else derive_key(dropout_key, 0)
        dropout = Dropout.when(training, self.config.encoder.dropout, key)
        return self.encoder.transform(
            self.source_embedding(inputs["source"]), None, visible, dropout
        )

    def decode(
        self,
        inputs: Inputs,
        memory: Tensor,
        training: bool = False,
        dropout_key: Tensor | None = None,
    ) -> Tensor:
        """What the output layer reads, [batch, target length, d_model]."""
        visible = Visibilities.of_segments(
            self.segments(inputs, "target"),
            self.segments(inputs, "source"),
            inputs.get("target_positions"),
        )
        key = None if dropout_key is None else derive_key(dropout_key, 1)
        dropout = Dropout.when(training, self.config.decoder.dropout, key)
        return self.decoder.transform(
            self.target_embedding(inputs["target"]), memory, visible, dropout
        )

    def segments(self, inputs: Inputs, side: str) -> Tensor:
        if f"{side}_segments" in inputs:
            return inputs[f"{side}_segments"]
        if side == "source":
            return ops.cast(ops.not_equal(inputs[side], self.config.encoder.pad_id), "int32")
        # The first piece is never padding, although some models start with that very id.
        is_first = ops.equal(ops.cumsum(ops.ones_like(inputs[side], "int32"), 1), 1)
        is_real = ops.not_equal(inputs[side], self.config.decoder.pad_id)
        return ops.cast(ops.logical_or(is_first, is_real), "int32")

    def compute_mask(self, inputs: Inputs, previous_mask: Any = None) -> Tensor:
        """So that Keras's losses and metrics leave out the padding."""
        return ops.greater(self.segments(inputs, "target"), 0)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"config": self.config.to_dict()}
