"""The model's flags, and the whole description of a `Transformer`."""

import re
from dataclasses import dataclass

from t2t_keras.base.errors import UserError
from t2t_keras.base.plugins import plugged_in
from t2t_keras.config.options import Options, one_input, option, part_option


@dataclass(frozen=True, kw_only=True)
class StackShape(Options):
    """What the flags say about both stacks at once."""

    num_layers: int = option(6, "Layers in the encoder and in the decoder, N.", least=1)
    d_model: int = option(512, "Width of embeddings and of every layer's output.", least=2)
    d_ff: int = option(2048, "Inner width of the feed-forward block.", least=1)
    num_heads: int = option(8, "Attention heads, h.", least=1)
    d_k: int | None = option(
        None, "Width of a head's queries and keys. By default d_model / num_heads.", least=1
    )
    d_v: int | None = option(
        None, "Width of a head's values. By default d_model / num_heads.", least=1
    )
    dropout: float = option(0.1, "Dropout on sub-layer outputs and embeddings.", least=0, below=1)
    attention_dropout: float = option(0.0, "Dropout on the attention weights.", least=0, below=1)
    activation_dropout: float = option(
        0.0, "Dropout after the feed-forward block's activation.", least=0, below=1
    )
    norm: str = option(
        "post",
        "post normalises after each residual sum, as the paper does, and pre before each "
        "sub-layer.",
        choices=("post", "pre"),
    )
    rms_norm: bool = option(False, "Use RMSNorm in place of LayerNorm.")
    qk_norm: bool = option(
        False,
        "Apply RMSNorm with a learned gain to each head's queries and keys. CTranslate2 cannot "
        "run such a model.",
    )
    feed_forward: str = part_option("feed_forward", "The feed-forward block.")
    activation: str = part_option("activation", "The feed-forward block's activation.")
    gated: bool = option(
        False, "Multiply the activation by a second projection. With swish, this is SwiGLU."
    )
    positions: str = part_option("positions", "How the model is told a token's position.")
    attention: str = part_option(
        "attention",
        "How attention is computed. flash gives plain's result in memory that is linear in "
        "the length. local needs --window.",
    )
    window: int | None = option(
        None, "Limit self-attention to this many positions on each side.", least=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.d_model % self.num_heads and not (self.d_k and self.d_v):
            raise UserError(
                f"--num_heads={self.num_heads} does not divide --d_model={self.d_model}: "
                "change one of them, or give --d_k and --d_v."
            )
        if self.attention == "local" and not self.window:
            raise UserError("--attention=local needs a window: add --window=N, such as 64.")
        if self.positions == "rotary" and self.key_width % 2:
            raise UserError("--positions=rotary rotates pairs of dimensions: give an even --d_k.")

    @property
    def key_width(self) -> int:
        return self.d_k or self.d_model // self.num_heads

    @property
    def value_width(self) -> int:
        return self.d_v or self.d_model // self.num_heads


@dataclass(frozen=True, kw_only=True)
class ModelConfig(StackShape):
    """Model"""

    encoder_layers: int | None = option(
        None, "Layers in the encoder, in place of --num_layers.", least=1
    )
    decoder_layers: int | None = option(
        None, "Layers in the decoder, in place of --num_layers.", least=1
    )
    tie_embeddings: bool = option(
        True,
        "Use the target's embeddings for the output layer too, and for the source if the "
        "vocabulary is shared.",
    )
    encoder_from: str = one_input(
        "",
        "A BERT model, by Hugging Face name or folder, that gives the encoder its shape, "
        "vocabulary and weights.",
    )
    decoder_from: str = one_input(
        "", "A GPT-2 model that gives the decoder its shape, vocabulary and weights."
    )
    pretrained_weights: bool = option(
        True,
        "Load the weights of --encoder_from and --decoder_from. When off, they give only the "
        "shape and the vocabulary.",
    )
    freeze: tuple[str, ...] = option(
        (),
        "Weights that are not trained: embeddings, encoder, the lowest N layers as encoder:N or "
        "decoder:N, or pretrained (all that --encoder_from and --decoder_from give). Repeatable.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for group in self.freeze:
            if not re.fullmatch("embeddings|encoder|pretrained|(en|de)coder:[1-9][0-9]*", group):
                raise UserError(
                    f"--freeze={group} is not allowed: give one of embeddings, encoder, "
                    "pretrained, or a stack's lowest layers, as in encoder:3 or decoder:2."
                )
        is_warm = bool(self.encoder_from or self.decoder_from)
        if "pretrained" in self.freeze and not is_warm:
            raise UserError("--freeze=pretrained needs --encoder_from or --decoder_from: add one.")
        if not self.pretrained_weights and not is_warm:
            raise UserError(
                "--nopretrained_weights needs --encoder_from or --decoder_from: add one."
            )


@dataclass(frozen=True, kw_only=True)
class StackConfig(StackShape):
    """The encoder or the decoder, with the vocabulary that it reads."""

    vocab_size: int
    pad_id: int = 0
    max_positions: int = 512  # Of learned positions; sinusoids have no limit.
    norm_epsilon: float = 1e-6
    relative_buckets: int = 32
    relative_reach: int = 128  # Longer distances share the last bucket.
    # Where pretrained models differ from the paper.
    attention_bias: bool = False
    embedding_norm: bool = False
    scale_embeddings: bool = True
    sines_first: bool = False
    attention_scale: float | None = None  # In place of 1 / sqrt(d_k).
    feed_forward_bias: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.pad_id < (self.vocab_size or 1):  # A plan may have no pieces yet.
            raise UserError(f"pad_id {self.pad_id} is not an id of the {self.vocab_size} tokens.")
        for name in ("max_positions", "norm_epsilon", "relative_buckets", "relative_reach"):
            if not getattr(self, name) > 0:
                raise UserError(f"{name} is {getattr(self, name)}: give a number above 0.")


@dataclass(frozen=True, kw_only=True)
class TransformerConfig(Options):
    """All that it takes to build a `Transformer`."""

    encoder: StackConfig
    decoder: StackConfig
    share_embeddings: bool = True  # The source uses the target's table.
    tie_output: bool = True  # So does the output layer.
    output_bias: bool = False
    output_scale: float = 1.0  # Of the decoder's states, before the output layer.
    overflows_float16: bool = False

    def __post_init__(self) -> None:
        stacks = self.encoder, self.decoder
        tables = {(stack.vocab_size, stack.d_model, stack.scale_embeddings) for stack in stacks}
        if self.share_embeddings and len(tables) > 1:
            raise UserError("The stacks differ in their embeddings, so set share_embeddings=False.")

    @property
    def alignment_layer(self) -> int:
        """The decoder layer whose cross-attention best shows which piece translates which."""
        return self.decoder.num_layers * 2 // 3

    def plugged_in(self) -> list[tuple[str, str]]:
        return plugged_in(self.encoder, self.decoder)
