"""GPT-2 as the decoder (Radford et al. 2019)."""

from typing import Any

import numpy as np

from t2t_keras.pretrained.stack import PretrainedStack
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.vocabulary.pretrained_pieces import BytePieces

SIDE_BY_SIDE = ("query", "key", "value")  # In its one c_attn.
NAMES = {
    "decoder/positions": "wpe.weight",
    **{f"decoder/{{}}/self_attention/{part}": "h.{}.attn.c_attn" for part in SIDE_BY_SIDE},
    "decoder/{}/self_attention/output": "h.{}.attn.c_proj",
    "decoder/{}/self_attention/norm": "h.{}.ln_1",
    "decoder/{}/feed_forward/inner": "h.{}.mlp.c_fc",
    "decoder/{}/feed_forward/outer": "h.{}.mlp.c_proj",
    "decoder/{}/feed_forward/norm": "h.{}.ln_2",
    "decoder/final_norm": "ln_f",
}


class Gpt2(PretrainedStack):
    model_type, prefix, pieces = "gpt2", "transformer.", BytePieces
    provides = "target_embedding|decoder/(?!.*cross_attention).*|.*cross_attention/output/kernel"
    names = NAMES
    unused = r"h\.\d+\.attn\.(masked_)?bias"  # Stored causal masks.
    assumed = {
        "scale_attn_weights": True,
        "scale_attn_by_inverse_layer_idx": False,
        "tie_word_embeddings": True,
    }

    def read_shape(self) -> dict[str, Any]:
        return {
            "num_layers": self.config["n_layer"],
            "d_model": self.config["n_embd"],
            "d_ff": self.config.get("n_inner") or 4 * self.config["n_embd"],
            "num_heads": self.config["n_head"],
            "max_positions": self.config["n_positions"],
            "activation": self.activation("activation_function"),
            "norm_epsilon": self.config["layer_norm_epsilon"],
            "norm": "pre",
        }

    def fits(self, tokenizer: dict[str, Any]) -> bool:
        splitter, pieces = tokenizer["pre_tokenizer"] or {}, tokenizer["model"]["vocab"]
        # The second is how GPT-2 writes the byte 0.
        return splitter.get("type") == "ByteLevel" and BytePieces.END in pieces and "Ā" in pieces

    def fetch(self, tensors: Tensors, name: str) -> np.ndarray:
        if name == "target_embedding":
            return self._tied_table(tensors)
        if "cross_attention" in name:
            # The new attention to the source adds 0, so that the decoder starts out as GPT-2.
            return np.zeros([self.shape["d_model"]] * 2, np.float32)
        array, part = tensors.take(tensors.their_name(name)), name.split("/")[-2]
        return np.split(array, 3, -1)[SIDE_BY_SIDE.index(part)] if part in SIDE_BY_SIDE else array

    def _tied_table(self, tensors: Tensors) -> np.ndarray:
        table = self.take_table(tensors, "wte.weight")
        if "lm_head.weight" in tensors.arrays and not np.array_equal(
            self.take_table(tensors, "lm_head.weight"), table
        ):
            raise self.source.fault("has an output layer apart from its embeddings: give another")
        return table
