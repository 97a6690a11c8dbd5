"""GPT-2 as the decoder (Radford et al. 2019)."""

from typing import Any

import numpy as np

from t2t_keras.data.pretrained_pieces import BytePieces
from t2t_keras.pretrained.stack import PretrainedStack
from t2t_keras.storage.weights import Weights

# Its one c_attn holds three of ours side by side.
LINEARS = {
    "attn.c_attn": ("self_attention/query", "self_attention/key", "self_attention/value"),
    "attn.c_proj": ("self_attention/output",),
    "mlp.c_fc": ("feed_forward/inner",),
    "mlp.c_proj": ("feed_forward/outer",),
}
NORMS = {"self_attention/norm": "ln_1", "feed_forward/norm": "ln_2"}


class Gpt2(PretrainedStack):
    model_type, prefix, pieces = "gpt2", "transformer.", BytePieces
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

    def rename(self) -> Weights:
        weights = {
            "target_embedding": self.take_table("wte.weight"),
            "decoder/positions": self.take("wpe.weight"),
            **self.take_norm("decoder/final_norm", "ln_f"),
        }
        if self.has("lm_head.weight") and not np.array_equal(
            self.take_table("lm_head.weight"), weights["target_embedding"]
        ):
            raise self.source.fault("has an output layer apart from its embeddings: give another")
        for number in range(self.shape["num_layers"]):
            our, their = f"decoder/{number}/", f"h.{number}."
            for theirs, parts in LINEARS.items():
                for kind, suffix in (("kernel", "weight"), ("bias", "bias")):
                    arrays = np.split(self.take(f"{their}{theirs}.{suffix}"), len(parts), -1)
                    weights |= {f"{our}{p}/{kind}": a for p, a in zip(parts, arrays, strict=True)}
            for ours, theirs in NORMS.items():
                weights |= self.take_norm(our + ours, their + theirs)
            # The new attention to the source adds 0, so that the decoder starts out as GPT-2.
            output = weights[f"{our}self_attention/output/kernel"]
            weights[f"{our}cross_attention/output/kernel"] = np.zeros_like(output)
        return weights
