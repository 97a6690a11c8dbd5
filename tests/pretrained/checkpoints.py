"""Tiny BERT and GPT-2 folders, and what those models compute, in NumPy under their own names."""

import json
import math

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from tests import tiny
from tests.layers.paper import attention

LAYERS, HEADS, POSITIONS = 2, 2, 80
BERT_WIDTH, GPT2_WIDTH = 12, 16
RARE = "İ é É ß Σ ς σ 中 文 한 ¿ ’ $ 3.50 œ"


def texts():
    return [side for pair in tiny.pairs(200) for side in pair] + [RARE] * 3


def save(folder, config, shapes, tokenizer):
    random = np.random.default_rng(0)
    tensors = {
        name: random.normal(0, 0.4, shape).astype(np.float32) for name, shape in shapes.items()
    }
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer.save(str(folder / "tokenizer.json"))
    tokenizer.save_model(str(folder))
    return folder


def make_bert(folder, lowercase=False):
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase)
    tokenizer.train_from_iterator(texts(), vocab_size=300, show_progress=False)
    d, d_ff, size = BERT_WIDTH, 20, tokenizer.get_vocab_size()
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": LAYERS, "hidden_size": d, "intermediate_size": d_ff}
    config |= {"num_attention_heads": HEADS, "max_position_embeddings": POSITIONS}
    rows = {"word": size, "position": POSITIONS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, d) for name, n in rows.items()}
    linears, norms = {"pooler.dense": (d, d)}, ["embeddings"]
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            linears[f"{layer}.attention.{name}"] = (d, d)
        linears |= {f"{layer}.intermediate.dense": (d_ff, d), f"{layer}.output.dense": (d, d_ff)}
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name, shape in linears.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    shapes |= {f"{name}.LayerNorm.{kind}": (d,) for name in norms for kind in ("gamma", "beta")}
    shapes = {f"bert.{name}": shape for name, shape in shapes.items()}
    save(folder, config, shapes | {"cls.predictions.bias": (size,)}, tokenizer)
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lowercase}))
    return folder


def make_gpt2(folder):
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        texts(), 400, show_progress=False, special_tokens=["<|endoftext|>"]
    )
    d = GPT2_WIDTH
    config = {"model_type": "gpt2", "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5}
    config |= {"n_layer": LAYERS, "n_embd": d, "n_head": HEADS, "n_positions": POSITIONS}
    shapes = {"wte.weight": (tokenizer.get_vocab_size(), d), "wpe.weight": (POSITIONS, d)}
    parts = {"ln_1": (d,), "ln_2": (d,), "attn.c_attn": (d, 3 * d), "attn.c_proj": (d, d)}
    parts |= {"mlp.c_fc": (d, 4 * d), "mlp.c_proj": (4 * d, d)}
    named = {f"h.{n}.{name}": shape for n in range(LAYERS) for name, shape in parts.items()}
    for name, shape in (named | {"ln_f": (d,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return save(folder, config, shapes | {"h.0.attn.bias": (1, 1, 4, 4)}, tokenizer)


def normalise(x, gain, bias, epsilon):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon) * gain + bias


def heads(query, key, value, causal):
    split = (np.split(each, HEADS, 1) for each in (query, key, value))
    return np.concatenate([attention(*each, causal) for each in zip(*split, strict=True)], 1)


def bert_states(folder, ids):
    w = {k.removeprefix("bert."): v for k, v in load_file(folder / "model.safetensors").items()}

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        return normalise(x, w[f"{name}.LayerNorm.gamma"], w[f"{name}.LayerNorm.beta"], 1e-12)

    word, position, kind = (
        w[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
    )
    x = norm(word[ids] + position[: len(ids)] + kind[0], "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        qkv = [dense(x, f"{layer}.attention.self.{name}") for name in ("query", "key", "value")]
        name = f"{layer}.attention.output"
        x = norm(x + dense(heads(*qkv, False), f"{name}.dense"), name)
        h = dense(x, f"{layer}.intermediate.dense")
        h = h * (1 + np.vectorize(math.erf)(h / 2**0.5)) / 2
        x = norm(x + dense(h, f"{layer}.output.dense"), f"{layer}.output")
    return x


def gpt2_logits(folder, ids):
    w = load_file(folder / "model.safetensors")

    def dense(x, name):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(x, name):
        return normalise(x, w[f"{name}.weight"], w[f"{name}.bias"], 1e-5)

    x = w["wte.weight"][ids] + w["wpe.weight"][: len(ids)]
    for layer in (f"h.{n}" for n in range(LAYERS)):
        qkv = np.split(dense(norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn"), 3, 1)
        x = x + dense(heads(*qkv, True), f"{layer}.attn.c_proj")
        h = dense(norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        h = h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3))) / 2
        x = x + dense(h, f"{layer}.mlp.c_proj")
    return norm(x, "ln_f") @ w["wte.weight"].T


def start(**flags):
    """The model at step 0, and its vocabularies."""
    from t2t_keras import DataConfig, ModelConfig, RunConfig, Transformer
    from t2t_keras.model.weights import named_variables
    from t2t_keras.training.start import Start, assign_start

    flags = {name: str(value) for name, value in flags.items()}
    config = RunConfig(model=ModelConfig(**tiny.SHAPE, **flags), data=DataConfig(max_length=64))
    begun = Start(config)
    model = Transformer(begun.plan)
    assign_start(named_variables(model), begun.weights())
    return model, begun.warm.vocabularies()
