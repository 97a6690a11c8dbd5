"""BERT as the encoder (Devlin et al. 2019)."""

from typing import Any

import numpy as np

from t2t_keras.pretrained.stack import PretrainedStack
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.vocabulary.pretrained_pieces import WordPieces

NAMES = {
    "encoder/embedding_norm": "embeddings.LayerNorm",
    "encoder/{}/self_attention/query": "encoder.layer.{}.attention.self.query",
    "encoder/{}/self_attention/key": "encoder.layer.{}.attention.self.key",
    "encoder/{}/self_attention/value": "encoder.layer.{}.attention.self.value",
    "encoder/{}/self_attention/output": "encoder.layer.{}.attention.output.dense",
    "encoder/{}/self_attention/norm": "encoder.layer.{}.attention.output.LayerNorm",
    "encoder/{}/feed_forward/inner": "encoder.layer.{}.intermediate.dense",
    "encoder/{}/feed_forward/outer": "encoder.layer.{}.output.dense",
    "encoder/{}/feed_forward/norm": "encoder.layer.{}.output.LayerNorm",
}


class Bert(PretrainedStack):
    model_type, prefix, pieces = "bert", "bert.", WordPieces
    provides, names = "source_embedding|encoder/.*", NAMES
    # The heads for pretraining and for classifying, and a stored range of numbers.
    unused = r"(pooler|cls|classifier|qa_outputs)\..*|embeddings\.position_ids"
    assumed = {"position_embedding_type": "absolute", "is_decoder": False}

    def read_shape(self) -> dict[str, Any]:
        return {
            "num_layers": self.config["num_hidden_layers"],
            "d_model": self.config["hidden_size"],
            "d_ff": self.config["intermediate_size"],
            "num_heads": self.config["num_attention_heads"],
            "max_positions": self.config["max_position_embeddings"],
            "activation": self.activation("hidden_act"),
            "norm_epsilon": self.config.get("layer_norm_eps", 1e-12),
            "norm": "post",
            "embedding_norm": True,
        }

    def fits(self, tokenizer: dict[str, Any]) -> bool:
        normalizer, model = tokenizer["normalizer"] or {}, tokenizer["model"]
        return (
            (normalizer.get("type"), normalizer.get("clean_text")) == ("BertNormalizer", True)
            and tokenizer["pre_tokenizer"] == {"type": "BertPreTokenizer"}
            and model.get("continuing_subword_prefix") == "##"
            and all(marker in model["vocab"] for marker in ("[PAD]", "[CLS]", "[SEP]"))
        )

    def fetch(self, tensors: Tensors, name: str) -> np.ndarray:
        if name == "source_embedding":
            return self.take_table(tensors, "embeddings.word_embeddings.weight")
        if name == "encoder/positions":
            # A source is always BERT's first segment, so that one's vector joins every position's.
            segment = tensors.take("embeddings.token_type_embeddings.weight")[0]
            return tensors.take("embeddings.position_embeddings.weight") + segment
        return tensors.by_table(name)
