"""What loading T5 and loading Marian have in common: a whole translator that others trained."""

import abc
import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.model.weights import Weights, weight_shapes
from t2t_keras.pretrained.family import Family
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.storage.formats import DamagedError
from t2t_keras.storage.trained import History, ModelInfo, TrainedModel
from t2t_keras.vocabulary.mapped_pieces import MappedPieces
from t2t_keras.vocabulary.vocabulary import Vocabularies

# A checkpoint holds a shared table under one or more of these names. The first that it has counts.
TABLES = {
    "source_embedding": ("encoder.embed_tokens", "shared", "decoder.embed_tokens", "lm_head"),
    "target_embedding": ("decoder.embed_tokens", "shared", "encoder.embed_tokens", "lm_head"),
}
MAX_LENGTH = 256  # They learned from single sentences, and leave parts of a longer text out.
EXTRA_LENGTH = 100  # T5's pieces were chosen for English, so other languages take more of them.


class PublishedTranslator(Family):
    """`read_shape` gives the fields of `TransformerConfig`, with a `StackConfig` for each side."""

    @abc.abstractmethod
    def vocabularies(self) -> Vocabularies: ...

    @abc.abstractmethod
    def directions(self, source: MappedPieces) -> dict[str, str]:
        """See `ModelInfo`."""

    def has_own_output_layer(self, tensors: Tensors) -> bool:
        """By the config, as some OPUS-MT checkpoints hold an untrained one that is not used."""
        return self.config.get("tie_word_embeddings") is False

    def fetch(self, tensors: Tensors, name: str) -> np.ndarray:
        return tensors.by_table(name)

    def convert(self) -> TrainedModel:
        self._refuse_added_words()
        vocabularies = self.vocabularies()
        architecture, weights = self._weights(vocabularies)
        assert isinstance(vocabularies.source, MappedPieces)
        generation = self.config | self.source.settings("generation_config.json")
        licence = self.source.card().get("license") or ""
        directions = self.directions(vocabularies.source)
        info = ModelInfo(
            architecture=architecture,
            decoding=DecodingConfig(
                beam_size=max(generation.get("num_beams") or 0, DecodingConfig.beam_size),
                extra_length=EXTRA_LENGTH,
            ),
            max_length=MAX_LENGTH,
            directions=directions,
            needs_prefix=not directions,
            history=History(
                published=self.source.exact_name,
                licence=", ".join(map(str, licence)) if isinstance(licence, list) else str(licence),
            ),
        )
        return TrainedModel(info, vocabularies, weights)

    def pieces(self, file: str, model: bytes, ids: Mapping[str, int], side: str) -> MappedPieces:
        """The vocabulary of the encoder or the decoder. `model` is SentencePiece's, from `file`."""
        stack: StackConfig = self.shape[side]
        if max(ids.values()) >= stack.vocab_size:
            raise self.source.fault("has more tokens than its config.json says: copy it again")
        pad = ids.get("<pad>", self.config.get("pad_token_id", 0))
        start = self.config.get("decoder_start_token_id", pad) if side == "decoder" else pad
        try:
            return MappedPieces.of(model, ids, stack.vocab_size, pad, start)
        except (RuntimeError, KeyError):
            raise DamagedError(self.source.require(file)) from None

    def _weights(self, vocabularies: Vocabularies) -> tuple[TransformerConfig, Weights]:
        tensors = Tensors(self.source, self.names, self.prefix)
        tables = {}
        for ours, theirs in TABLES.items():
            names = [f"{name}.weight" for name in theirs]
            tables[ours] = tensors.take(next((n for n in names if n in tensors.arrays), names[0]))
        target = tables["output_embedding"] = tables["target_embedding"]
        if self.has_own_output_layer(tensors):
            tables["output_embedding"] = tensors.take("lm_head.weight")
        stacks = {
            side: dataclasses.replace(self.shape[side], pad_id=vocabulary.pad_id)
            for side, vocabulary in zip(("encoder", "decoder"), vocabularies, strict=True)
        }
        architecture = TransformerConfig(
            **self.shape | stacks,
            share_embeddings=np.array_equal(tables["source_embedding"], target),
            tie_output=np.array_equal(tables["output_embedding"], target),
        )
        weights = tensors.fill(
            weight_shapes(architecture),
            lambda name: tables[name] if name in tables else self.fetch(tensors, name),
            rf"(shared|lm_head)\.weight|{self.unused}",
        )
        return architecture, {name: np.ascontiguousarray(each) for name, each in weights.items()}

    def _refuse_added_words(self) -> None:
        """SentencePiece would spell them in other pieces than the model learned."""
        settings = self.source.settings
        added: list[dict[str, Any]] = [
            *settings("tokenizer.json").get("added_tokens", ()),
            *settings("tokenizer_config.json").get("added_tokens_decoder", {}).values(),
        ] or [{"content": word} for word in settings("added_tokens.json")]
        for token in added:
            if not token.get("special") and not re.fullmatch(r"<extra_id_\d+>", token["content"]):
                raise self.source.fault(
                    f"has words added to its tokeniser, such as {token['content']!r}, which is "
                    "not supported: give the model that it was made from"
                )
