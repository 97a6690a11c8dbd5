"""What `--encoder_from` and `--decoder_from` make of a run."""

import dataclasses
from typing import Any

from t2t_keras.config.model import ModelConfig, StackConfig, TransformerConfig
from t2t_keras.model.weights import PLUGIN, Weights, weight_shapes
from t2t_keras.pretrained.bert import Bert
from t2t_keras.pretrained.gpt2 import Gpt2
from t2t_keras.pretrained.source import Source
from t2t_keras.pretrained.stack import PretrainedStack
from t2t_keras.vocabulary.vocabulary import Vocabulary

# Where both differ from the paper.
COMMON: dict[str, Any] = {
    "positions": "learned",
    "attention_bias": True,
    "scale_embeddings": False,
    "d_k": None,
    "d_v": None,
    "feed_forward": "plain",
    "gated": False,
    "rms_norm": False,
    "qk_norm": False,
}


class WarmStart:
    """Without either flag, it changes nothing."""

    def __init__(self, model: ModelConfig) -> None:
        self.model = model
        self.encoder = (
            Bert(Source("encoder_from", model.encoder_from)) if model.encoder_from else None
        )
        self.decoder = (
            Gpt2(Source("decoder_from", model.decoder_from)) if model.decoder_from else None
        )
        self.stacks = [stack for stack in (self.encoder, self.decoder) if stack]

    def architecture(self, plan: TransformerConfig) -> TransformerConfig:
        return TransformerConfig(
            encoder=_reshaped(plan.encoder, self.encoder),
            decoder=_reshaped(plan.decoder, self.decoder),
            share_embeddings=plan.share_embeddings and not self.stacks,
            tie_output=plan.tie_output or bool(self.decoder),
        )

    def vocabularies(self) -> list[Vocabulary | None]:
        return [stack.vocabulary if stack else None for stack in (self.encoder, self.decoder)]

    def weights(self) -> Weights:
        """All but those that start at random."""
        stacks = self.stacks if self.model.pretrained_weights else []
        blank = StackConfig(vocab_size=0)  # The side that is not pretrained takes no weights.
        shapes = weight_shapes(self.architecture(TransformerConfig(encoder=blank, decoder=blank)))
        shapes = {name: shape for name, shape in shapes.items() if PLUGIN not in name}
        return {name: array for stack in stacks for name, array in stack.weights(shapes).items()}

    def describe(self) -> str:
        names = " and ".join(stack.source.title for stack in self.stacks)
        return names if self.model.pretrained_weights else f"Random weights in the shape of {names}"


def _reshaped(stack: StackConfig, pretrained: PretrainedStack | None) -> StackConfig:
    if not pretrained:
        return stack
    shape, pieces = COMMON | pretrained.shape, pretrained.vocabulary
    return dataclasses.replace(stack, **shape, vocab_size=pieces.size, pad_id=pieces.pad_id)
