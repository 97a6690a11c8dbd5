"""BERT as the encoder (Devlin et al. 2019)."""

from typing import Any

from t2t_keras.data.pretrained_pieces import WordPieces
from t2t_keras.pretrained.stack import PretrainedStack
from t2t_keras.storage.weights import Weights

LINEARS = {
    "self_attention/query": "attention.self.query",
    "self_attention/key": "attention.self.key",
    "self_attention/value": "attention.self.value",
    "self_attention/output": "attention.output.dense",
    "feed_forward/inner": "intermediate.dense",
    "feed_forward/outer": "output.dense",
}
NORMS = {
    "self_attention/norm": "attention.output.LayerNorm",
    "feed_forward/norm": "output.LayerNorm",
}


class Bert(PretrainedStack):
    model_type, prefix, pieces = "bert", "bert.", WordPieces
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

    def rename(self) -> Weights:
        # A source is always BERT's first segment, so that one's vector joins every position's.
        segment = self.take("embeddings.token_type_embeddings.weight")[0]
        weights = {
            "source_embedding": self.take_table("embeddings.word_embeddings.weight"),
            "encoder/positions": self.take("embeddings.position_embeddings.weight") + segment,
            **self.take_norm("encoder/embedding_norm", "embeddings.LayerNorm"),
        }
        for number in range(self.shape["num_layers"]):
            our, their = f"encoder/{number}/", f"encoder.layer.{number}."
            for ours, theirs in LINEARS.items():
                weights[f"{our}{ours}/kernel"] = self.take(f"{their}{theirs}.weight").T
                weights[f"{our}{ours}/bias"] = self.take(f"{their}{theirs}.bias")
            for ours, theirs in NORMS.items():
                weights |= self.take_norm(our + ours, their + theirs)
        return weights
