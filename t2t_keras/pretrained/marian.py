"""Marian (Junczys-Dowmunt et al. 2018), which the OPUS-MT models are, as `transformers` has it."""

import re
from typing import Any

import numpy as np

from t2t_keras.config.direction import Direction
from t2t_keras.config.model import StackConfig
from t2t_keras.pretrained.family import ACTIVATIONS
from t2t_keras.pretrained.published import PublishedTranslator
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.storage.formats import read_json
from t2t_keras.text.languages import Language
from t2t_keras.vocabulary.mapped_pieces import MappedPieces
from t2t_keras.vocabulary.vocabulary import Vocabularies

LAYER = {
    "self_attention/query": "self_attn.q_proj",
    "self_attention/key": "self_attn.k_proj",
    "self_attention/value": "self_attn.v_proj",
    "self_attention/output": "self_attn.out_proj",
    "self_attention/norm": "self_attn_layer_norm",
    "cross_attention/query": "encoder_attn.q_proj",
    "cross_attention/key": "encoder_attn.k_proj",
    "cross_attention/value": "encoder_attn.v_proj",
    "cross_attention/output": "encoder_attn.out_proj",
    "cross_attention/norm": "encoder_attn_layer_norm",
    "feed_forward/inner": "fc1",
    "feed_forward/outer": "fc2",
    "feed_forward/norm": "final_layer_norm",
}
SIDES = ("encoder", "decoder")
TARGET_TOKEN = re.compile(r">>(\w+)<<")
# A line of the model card, in each of the spellings that OPUS-MT has used.
LISTED_SOURCES = re.compile(r"^\W*source language(?:s|\(s\)): *(\w[\w, ]*)$", re.I | re.M)
MOST_DIRECTIONS = 1000  # A server prepares each one.


class Marian(PublishedTranslator):
    model_type, prefix = "marian", "model."
    names = {
        f"{side}/{{}}/{ours}": f"{side}.layers.{{}}.{theirs}"
        for side in SIDES
        for ours, theirs in LAYER.items()
    }
    unused = r".*\.embed_positions\.weight"  # Stored sinusoids.
    activations = ACTIVATIONS | {"swish": "swish", "silu": "swish"}

    def read_shape(self) -> dict[str, Any]:
        config = self.config
        sizes = dict.fromkeys(SIDES, config["vocab_size"])
        if config.get("share_encoder_decoder_embeddings") is False:
            sizes["decoder"] = config["decoder_vocab_size"]
        stacks = {
            side: StackConfig(
                vocab_size=sizes[side],
                num_layers=config[f"{side}_layers"],
                d_model=config["d_model"],
                d_ff=config[f"{side}_ffn_dim"],
                num_heads=config[f"{side}_attention_heads"],
                activation=self.activation("activation_function"),
                norm_epsilon=1e-5,
                attention_bias=True,
                scale_embeddings=config.get("scale_embedding", False),
                sines_first=True,
            )
            for side in SIDES
        }
        return stacks | {"output_bias": True}

    def fetch(self, tensors: Tensors, name: str) -> np.ndarray:
        if name == "output_bias":
            return tensors.take("final_logits_bias").reshape(-1)
        return tensors.by_table(name)

    def vocabularies(self) -> Vocabularies:
        """Each side cuts text with its own .spm file, but the ids are those of a JSON file."""

        def side(stack: str, model: str, ids: str) -> MappedPieces:
            cutter = self.source.require(model).read_bytes()
            return self.pieces(model, cutter, read_json(self.source.require(ids)), stack)

        is_separate = self.source.settings("tokenizer_config.json").get("separate_vocabs")
        return Vocabularies(
            side("encoder", "source.spm", "vocab.json"),
            side("decoder", "target.spm", "target_vocab.json" if is_separate else "vocab.json"),
        )

    def directions(self, source: MappedPieces) -> dict[str, str]:
        settings = self.source.settings("tokenizer_config.json")
        tokens = {each[1]: each[0] for each in map(TARGET_TOKEN.fullmatch, source.pieces) if each}
        if "cmn_Hans" in tokens:  # It promises the script that `zh` means, and `cmn` does not.
            tokens.pop("cmn", None)
        targets = tokens or {settings.get("target_lang") or "": ""}
        sources = self._sources(settings.get("source_lang") or "")
        if len(sources) * len(targets) > MOST_DIRECTIONS:
            sources = [""]
        return {
            Direction(language, target).key: token
            for language in sources
            for target, token in targets.items()
        }

    def _sources(self, label: str) -> list[str]:
        """Only the card says which a group such as `mul` or `ROMANCE` holds. "" stands for any."""
        if Language.of(label):
            return [label]
        members = re.split("[+_]", label)  # Such as fr+es+it.
        if all(map(Language.of, members)):
            return members
        readme = self.source.find("README.md")
        card = readme.read_text(encoding="utf-8", errors="replace") if readme else ""
        listed = LISTED_SOURCES.search(card)
        return listed[1].replace(",", " ").split() if listed else [""]
