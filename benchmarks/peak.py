"""The most arithmetic that this machine does in a second, and how much of it a model needs."""

import platform
import re
import time
from pathlib import Path

import tensorflow as tf
from worker import cores

from t2t_keras.config.model import TransformerConfig

SIZE = 2048


def peak_flops(dtype: str) -> float:
    """Operations a second in the fastest of a few large matrix products, with and without XLA."""
    shortest = float("inf")
    with tf.device("CPU"):
        matrix = tf.cast(tf.random.normal([SIZE, SIZE]), dtype)
        for multiply in (tf.matmul, tf.function(tf.matmul, jit_compile=True)):
            end = time.perf_counter() + 1
            while (start := time.perf_counter()) < end:
                multiply(matrix, matrix)
                shortest = min(shortest, time.perf_counter() - start)
    return 2 * SIZE**3 / shortest


def forward_flops(config: TransformerConfig, source_tokens: float, target_tokens: float) -> float:
    """Operations in the products with weight matrices. Attention adds little in short sentences."""
    encoder, decoder = config.encoder, config.decoder
    encoder_layer, decoder_layer = (
        stack.d_model
        * (2 * stack.num_heads * (stack.key_width + stack.value_width) + 2 * stack.d_ff)
        for stack in (encoder, decoder)
    )
    # Cross-attention projects the source to keys and values, the target to queries and back.
    cross_width = decoder.num_heads * (decoder.key_width + decoder.value_width)
    for_source = encoder.num_layers * encoder_layer
    for_source += decoder.num_layers * encoder.d_model * cross_width
    for_target = decoder.num_layers * (decoder_layer + decoder.d_model * cross_width)
    for_target += decoder.d_model * decoder.vocab_size
    return 2 * (source_tokens * for_source + target_tokens * for_target)


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{name[1] if name else platform.processor()}, {cores()} cores, TensorFlow {tf.__version__}"
    )
