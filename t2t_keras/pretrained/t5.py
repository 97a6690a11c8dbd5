"""T5 (Raffel et al. 2020), with its version 1.1, Flan-T5 and MADLAD-400."""

import base64
import importlib
import re
from typing import Any

import sentencepiece

from t2t_keras.config.direction import Direction
from t2t_keras.config.model import StackConfig
from t2t_keras.pretrained.published import PublishedTranslator
from t2t_keras.pretrained.source import Source
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.storage.formats import DamagedError
from t2t_keras.vocabulary.mapped_pieces import MappedPieces
from t2t_keras.vocabulary.vocabulary import Vocabularies

ATTENTION = {"query": "q", "key": "k", "value": "v", "output": "o"}
PLAIN, GATED = {"inner": "wi", "outer": "wo"}, {"inner": "wi_0", "gated": "wi_1", "outer": "wo"}

# MADLAD-400 also has tokens for regions, scripts and tasks, such as <2CA>, <2Latn> and <2mass>.
TARGET_TOKEN = re.compile(r"<2([a-z]{2,3}(_[A-Z][a-z]{3})?(_[A-Z]{2})?)>")


def weight_names(gated: bool) -> dict[str, str]:
    """A block of theirs is a list of sub-layers, each with its module and its norm."""
    own = ("self_attention", "SelfAttention", ATTENTION)
    cross = ("cross_attention", "EncDecAttention", ATTENTION)
    feed_forward = ("feed_forward", "DenseReluDense", GATED if gated else PLAIN)
    names: dict[str, str] = {}
    for side, block in (("encoder", [own, feed_forward]), ("decoder", [own, cross, feed_forward])):
        # The first layer's table serves all.
        biases = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        names |= {f"{side}/positions": biases, f"{side}/final_norm": f"{side}.final_layer_norm"}
        for number, (sub_layer, module, parts) in enumerate(block):
            ours, theirs = f"{side}/{{}}/{sub_layer}", f"{side}.block.{{}}.layer.{number}"
            names[f"{ours}/norm"] = f"{theirs}.layer_norm"
            names |= {f"{ours}/{part}": f"{theirs}.{module}.{name}" for part, name in parts.items()}
    return names


class T5(PublishedTranslator):
    model_type = "t5"
    unused = r".*EncDecAttention\.relative_attention_bias\.weight"
    activations = {
        "relu": "relu",
        "gelu": "gelu",
        "gated-relu": "relu",
        "gated-gelu": "gelu_tanh",
        "gated-silu": "swish",
    }

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.names = weight_names(self.shape["decoder"].gated)

    def read_shape(self) -> dict[str, Any]:
        config = self.config
        shape = {
            "vocab_size": config["vocab_size"],
            "d_model": config["d_model"],
            "d_ff": config["d_ff"],
            "num_heads": config["num_heads"],
            "d_k": config["d_kv"],
            "d_v": config["d_kv"],
            "activation": self.activation("feed_forward_proj", "relu"),
            "gated": config.get("feed_forward_proj", "").startswith("gated"),
            "feed_forward_bias": False,
            "norm": "pre",
            "rms_norm": True,
            "norm_epsilon": config.get("layer_norm_epsilon", 1e-6),
            "positions": "relative",
            "relative_buckets": config.get("relative_attention_num_buckets", 32),
            "relative_reach": config.get("relative_attention_max_distance", 128),
            "scale_embeddings": False,
            "attention_scale": 1.0,
        }
        layers = config["num_layers"]
        # Older configs tell it only by whether the output layer is tied.
        is_scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
        return {
            "encoder": StackConfig(**shape, num_layers=layers),
            "decoder": StackConfig(**shape, num_layers=config.get("num_decoder_layers") or layers),
            "output_scale": config["d_model"] ** -0.5 if is_scaled else 1.0,
            "overflows_float16": True,
        }

    def has_own_output_layer(self, tensors: Tensors) -> bool:
        """`transformers` 5 saves every T5 as tied. Then only the scale tells version 1.1."""
        is_later = self.config.get("scale_decoder_outputs") is False
        is_stored = "lm_head.weight" in tensors.arrays
        return super().has_own_output_layer(tensors) or (is_later and is_stored)

    def vocabularies(self) -> Vocabularies:
        path = self.source.find("spiece.model") or self.source.require("tokenizer.json")
        try:
            is_json = path.suffix == ".json"
            model = _from_json(self.source.settings(path.name)) if is_json else path.read_bytes()
            processor = sentencepiece.SentencePieceProcessor(model_proto=model)
            ids = {processor.id_to_piece(n): n for n in range(processor.get_piece_size())}
            pieces = self.pieces(path.name, model, ids, "decoder")
        except (RuntimeError, LookupError, TypeError, ValueError):
            raise DamagedError(path) from None
        return Vocabularies(pieces, pieces)

    def directions(self, source: MappedPieces) -> dict[str, str]:
        if tokens := list(filter(None, map(TARGET_TOKEN.fullmatch, source.pieces))):
            return {Direction("", token[1]).key: token[0] for token in tokens}
        tasks = self.config.get("task_specific_params") or {}
        named = ((re.fullmatch(r"translation_(\w+?)_to_(\w+)", task), task) for task in tasks)
        return {Direction(m[1], m[2]).key: tasks[task].get("prefix", "") for m, task in named if m}


def _from_json(tokenizer: dict[str, Any]) -> bytes:
    """The same tokeniser as SentencePiece's own model, which `transformers` 5 does not save."""
    model = importlib.import_module("sentencepiece.sentencepiece_model_pb2").ModelProto()
    kinds = model.SentencePiece
    markers = dict.fromkeys(("<pad>", "<s>", "</s>"), kinds.CONTROL) | {"<unk>": kinds.UNKNOWN}
    for piece, score in tokenizer["model"]["vocab"]:
        if not piece.startswith("<extra_id_"):  # They come last, and stand for no text.
            model.pieces.add(piece=piece, score=score, type=markers.get(piece, kinds.NORMAL))
    normalizer = tokenizer["normalizer"] or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if table := step.get("precompiled_charsmap"):
            model.normalizer_spec.precompiled_charsmap = base64.b64decode(table)
    return model.SerializeToString()
