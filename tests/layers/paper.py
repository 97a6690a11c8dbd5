"""The paper's equations in NumPy, for one sentence and one head at a time."""

import numpy as np


def softmax(x):
    exp = np.exp(x - x.max(-1, keepdims=True))
    return exp / exp.sum(-1, keepdims=True)


def weights(q, k, causal=False):
    logits = q @ k.T / np.sqrt(k.shape[-1])
    if causal:
        logits[np.triu_indices_from(logits, 1)] = -np.inf
    return softmax(logits)


def attention(q, k, v, causal=False):
    return weights(q, k, causal) @ v


def positional_encoding(length, d_model):
    table = np.zeros((length, d_model))
    for position in range(length):
        for i in range(d_model // 2):
            table[position, 2 * i] = np.sin(position / 10000 ** (2 * i / d_model))
            table[position, 2 * i + 1] = np.cos(position / 10000 ** (2 * i / d_model))
    return table


class Paper:
    def __init__(self, weights, config):
        self.w = {name: array.astype(np.float64) for name, array in weights.items()}
        self.config, self.maps = config, {}

    def multi_head(self, name, x, memory, causal=False):
        projections = (
            np.split(self.w[f"{name}/{part}/kernel"], self.config.num_heads, 1)
            for part in ("query", "key", "value")
        )
        heads, self.maps[name] = [], []
        for w_q, w_k, w_v in zip(*projections, strict=True):
            q, k = x @ w_q, memory @ w_k
            if self.config.qk_norm:
                q, k = self.rms_norm(f"{name}/query_norm", q), self.rms_norm(f"{name}/key_norm", k)
            heads.append(attention(q, k, memory @ w_v, causal))
            self.maps[name].append(weights(q, k, causal))
        return np.concatenate(heads, 1) @ self.w[f"{name}/output/kernel"]

    def feed_forward(self, name, x):
        inner = np.maximum(0, x @ self.w[f"{name}/inner/kernel"] + self.w[f"{name}/inner/bias"])
        if self.config.gated:  # ReGLU, in Shazeer 2020.
            inner *= x @ self.w[f"{name}/gated/kernel"] + self.w[f"{name}/gated/bias"]
        return inner @ self.w[f"{name}/outer/kernel"] + self.w[f"{name}/outer/bias"]

    def rms_norm(self, name, x):
        return x / np.sqrt((x**2).mean(1, keepdims=True) + 1e-6) * self.w[f"{name}/gain"]

    def norm(self, name, x):
        if self.config.rms_norm:
            return self.rms_norm(name, x)
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * self.w[f"{name}/gain"] + self.w[f"{name}/bias"]

    def sublayer(self, name, x, function):
        if self.config.norm == "pre":
            return x + function(name, self.norm(f"{name}/norm", x))
        return self.norm(f"{name}/norm", x + function(name, x))

    def stack(self, side, table, ids, memory=None):
        d_model, causal = self.config.d_model, side == "decoder"
        positions = self.w.get(f"{side}/positions", positional_encoding(len(ids), d_model))
        x = table[ids] * np.sqrt(d_model) + positions[: len(ids)]
        for layer in (f"{side}/{number}" for number in range(self.config.num_layers)):
            x = self.sublayer(
                f"{layer}/self_attention", x, lambda name, x: self.multi_head(name, x, x, causal)
            )
            if causal:
                x = self.sublayer(
                    f"{layer}/cross_attention", x, lambda name, x: self.multi_head(name, x, memory)
                )
            x = self.sublayer(f"{layer}/feed_forward", x, self.feed_forward)
        return self.norm(f"{side}/final_norm", x) if self.config.norm == "pre" else x

    def logits(self, source, target):
        shared = self.w["target_embedding"]
        memory = self.stack("encoder", self.w.get("source_embedding", shared), source)
        states = self.stack("decoder", shared, target, memory)
        return states @ self.w.get("output_embedding", shared).T
