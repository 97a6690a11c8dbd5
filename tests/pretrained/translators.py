"""Tiny T5 and Marian folders, and what those models compute, in NumPy under their own names."""

import functools
import io
import json
import math

import numpy as np
import sentencepiece
from safetensors.numpy import load_file, save_file

from tests import tiny

LAYERS, HEADS, WIDTH, INNER = 2, 2, 16, 24
T5_HEAD, BUCKETS, REACH = 4, 8, 6
TASKS = {
    "summarization": {"prefix": "summarize: "},
    "translation_en_to_de": {"prefix": "the German: "},
    "translation_en_to_fr": {"prefix": "a French: "},
}


@functools.cache
def unigram(sides, **markers):
    model = io.BytesIO()
    sentences = [pair[side] for pair in tiny.pairs(300) for side in sides] + ["German French:"] * 9
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=150,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **markers,
    )
    return model.getvalue()


def pieces_of(model):
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return processor.id_to_piece(list(range(len(processor))))


def save(folder, shapes, files, dtype=np.float32):
    random = np.random.default_rng(0)
    tensors = {
        name: random.normal("norm.weight" in name, 0.3, shape).astype(dtype)
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True)
    save_file(tensors, folder / "model.safetensors")
    for name, content in files.items():
        is_raw = isinstance(content, bytes)
        (folder / name).write_bytes(content if is_raw else json.dumps(content).encode())
    return folder


def make_t5(folder, later=False, model=None, **settings):
    """`later` is version 1.1: gated, and with an output layer of its own."""
    model = model or unigram((0, 1), pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    size, inner = len(pieces_of(model)) + 5, HEADS * T5_HEAD
    config = {"model_type": "t5", "is_encoder_decoder": True, "task_specific_params": TASKS}
    config |= {"vocab_size": size, "d_model": WIDTH, "d_ff": INNER, "d_kv": T5_HEAD}
    config |= {"num_layers": LAYERS, "num_heads": HEADS, "decoder_start_token_id": 0}
    config |= {"relative_attention_num_buckets": BUCKETS, "relative_attention_max_distance": REACH}
    shapes = {"shared.weight": (size, WIDTH)}
    if later:
        config |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        shapes["lm_head.weight"] = (size, WIDTH)
    attention = dict.fromkeys("qkv", (inner, WIDTH)) | {"o": (WIDTH, inner)}
    dense = dict.fromkeys(["wi_0", "wi_1"] if later else ["wi"], (INNER, WIDTH))
    parts = {"SelfAttention": attention, "EncDecAttention": attention}
    parts["DenseReluDense"] = dense | {"wo": (WIDTH, INNER)}
    for side in ("encoder", "decoder"):
        shapes[f"{side}.final_layer_norm.weight"] = (WIDTH,)
        table = f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
        shapes[table] = (BUCKETS, HEADS)
        modules = [name for name in parts if side == "decoder" or name != "EncDecAttention"]
        for block in range(LAYERS):
            for number, module in enumerate(modules):
                layer = f"{side}.block.{block}.layer.{number}"
                shapes[f"{layer}.layer_norm.weight"] = (WIDTH,)
                shapes |= {f"{layer}.{module}.{n}.weight": s for n, s in parts[module].items()}
    readme = b"---\nlicense: apache-2.0\n---\nA tiny T5."
    files = {"config.json": config | settings, "spiece.model": model, "README.md": readme}
    return save(folder, shapes, files)


def make_madlad(folder):
    """Its markers are <unk>, <s> and </s>: it starts from the first and pads with the second."""
    tokens = "<2>,<2CA>,<2Hant>,<2de>,<2no>,<2pt>,<2translate>,<2zh>,<2zh_Hant>"
    model = unigram((0, 1), user_defined_symbols=tokens)
    return make_t5(folder, True, model, task_specific_params={}, pad_token_id=1)


def make_marian(folder, tags=(), source_lang="en"):
    """With ids in another order than either .spm file's, and float16 weights."""
    models = {"source.spm": unigram((0,)), "target.spm": unigram((1,))}
    pieces = {piece for model in models.values() for piece in pieces_of(model)} - {"<s>"}
    ids = {piece: n for n, piece in enumerate([*sorted(pieces, reverse=True), *tags, "<pad>"])}
    size = len(ids)
    config = {"model_type": "marian", "vocab_size": size, "d_model": WIDTH}
    config |= {"activation_function": "swish", "scale_embedding": True}
    config |= {"pad_token_id": size - 1, "decoder_start_token_id": size - 1}
    shapes = {"model.shared.weight": (size, WIDTH), "final_logits_bias": (1, size)}
    for side, kinds in (("encoder", ["self"]), ("decoder", ["self", "encoder"])):
        config |= {f"{side}_layers": LAYERS, f"{side}_ffn_dim": INNER}
        config[f"{side}_attention_heads"] = HEADS
        parts = {"fc1": (INNER, WIDTH), "fc2": (WIDTH, INNER), "final_layer_norm": (WIDTH,)}
        for kind in kinds:
            parts |= {f"{kind}_attn.{n}_proj": (WIDTH, WIDTH) for n in ("q", "k", "v", "out")}
            parts[f"{kind}_attn_layer_norm"] = (WIDTH,)
        for layer in (f"model.{side}.layers.{n}" for n in range(LAYERS)):
            for name, shape in parts.items():
                shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    languages = {"source_lang": source_lang, "target_lang": "mul" if tags else "de"}
    files = {"config.json": config, "vocab.json": ids, "tokenizer_config.json": languages}
    return save(folder, shapes, files | models, np.float16)


def attend(query, key, value, bias):
    """No scale. `bias` broadcasts to [heads, queries, keys]."""
    query, key, value = (np.stack(np.split(each, HEADS, 1)) for each in (query, key, value))
    weights = np.exp(query @ key.transpose(0, 2, 1) + bias)
    return np.hstack(weights / weights.sum(-1, keepdims=True) @ value)


def later_keys(length):
    return np.triu(np.full((length, length), -np.inf), 1)


def bucket(distance, two_sided):
    """Of a key that stands `distance` after its query: section 2.1 of T5's paper."""
    count = BUCKETS // 2 if two_sided else BUCKETS
    first, far = count * (two_sided and distance > 0), abs(distance)
    if far >= (exact := count // 2):
        far = exact + int(math.log(far / exact) / math.log(REACH / exact) * (count - exact))
    return first + min(far, count - 1)


def t5_logits(folder, source, target):
    w = {k[: -len(".weight")]: v for k, v in load_file(folder / "model.safetensors").items()}

    def norm(x, name):
        return x / np.sqrt((x**2).mean(1, keepdims=True) + 1e-6) * w[name]

    def attention(x, memory, name, bias=0):
        qkv = x @ w[f"{name}.q"].T, memory @ w[f"{name}.k"].T, memory @ w[f"{name}.v"].T
        return attend(*qkv, bias) @ w[f"{name}.o"].T

    def dense(x, name):
        if f"{name}.wi" in w:
            return np.maximum(x @ w[f"{name}.wi"].T, 0) @ w[f"{name}.wo"].T
        h = x @ w[f"{name}.wi_0"].T
        h = h * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3))) / 2
        return h * (x @ w[f"{name}.wi_1"].T) @ w[f"{name}.wo"].T

    def stack(side, ids, memory=None):
        x, places = w["shared"][ids].astype(float), range(len(ids))
        table = w[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias"]
        bias = table.T[:, [[bucket(k - q, memory is None) for k in places] for q in places]]
        bias = bias if memory is None else bias + later_keys(len(ids))
        for block in (f"{side}.block.{n}.layer" for n in range(LAYERS)):
            h = norm(x, f"{block}.0.layer_norm")
            x = x + attention(h, h, f"{block}.0.SelfAttention", bias)
            if memory is not None:
                h = norm(x, f"{block}.1.layer_norm")
                x = x + attention(h, memory, f"{block}.1.EncDecAttention")
            last = f"{block}.{1 if memory is None else 2}"
            x = x + dense(norm(x, f"{last}.layer_norm"), f"{last}.DenseReluDense")
        return norm(x, f"{side}.final_layer_norm")

    states = stack("decoder", target, stack("encoder", source))
    return states @ w["lm_head"].T if "lm_head" in w else states * WIDTH**-0.5 @ w["shared"].T


def marian_logits(folder, source, target):
    stored = load_file(folder / "model.safetensors")
    w = {name.removeprefix("model."): array.astype(float) for name, array in stored.items()}

    def dense(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def attention(x, memory, name, bias=0):
        query = dense(x, f"{name}.q_proj") * (WIDTH // HEADS) ** -0.5
        heads = attend(query, *(dense(memory, f"{name}.{n}_proj") for n in "kv"), bias)
        return norm(x + dense(heads, f"{name}.out_proj"), f"{name}_layer_norm")

    def stack(side, ids, memory=None):
        angles = np.arange(len(ids))[:, None] / 10000 ** (np.arange(0, WIDTH, 2) / WIDTH)
        x = w["shared.weight"][ids] * WIDTH**0.5 + np.hstack([np.sin(angles), np.cos(angles)])
        for layer in (f"{side}.layers.{n}" for n in range(LAYERS)):
            x = attention(x, x, f"{layer}.self_attn", 0 if memory is None else later_keys(len(ids)))
            if memory is not None:
                x = attention(x, memory, f"{layer}.encoder_attn")
            h = dense(x, f"{layer}.fc1")
            x = norm(x + dense(h / (1 + np.exp(-h)), f"{layer}.fc2"), f"{layer}.final_layer_norm")
        return x

    states = stack("decoder", target, stack("encoder", source))
    return states @ w["shared.weight"].T + w["final_logits_bias"]
