"""What a model costs, calculated from its config: parameters and floating-point operations."""

import functools
import math
import re

import numpy as np

from t2t_keras.config.model import StackConfig, TransformerConfig
from t2t_keras.model.weights import weight_shapes

READS_SOURCE = re.compile(r"encoder/.*|.*/cross_attention/(key|value)/kernel")


def count_parameters(config: TransformerConfig) -> int:
    return sum(map(math.prod, weight_shapes(config).values()))


def training_flops(config: TransformerConfig, sources: np.ndarray, targets: np.ndarray) -> float:
    """Of the matrix products for pairs of these lengths, without padding.

    A multiply-add is 2 operations, and the backward pass takes twice the forward's.
    """
    s, t = sources.astype(np.float64), targets.astype(np.float64)
    for_source, for_target = _products_with_weights(config)
    attention = s * s * _heads(config.encoder) + (t * t + s * t) * _heads(config.decoder)
    return 6 * float((s * for_source + t * for_target + attention).sum())


@functools.cache
def _products_with_weights(config: TransformerConfig) -> tuple[int, int]:
    """The multiply-adds for one piece of the source, and for one of the target."""
    shapes = weight_shapes(config)
    kernels = {name: math.prod(shapes[name]) for name in shapes if name.endswith("/kernel")}
    source = sum(size for name, size in kernels.items() if READS_SOURCE.fullmatch(name))
    return source, sum(kernels.values()) - source + math.prod(shapes["target_embedding"])


def _heads(stack: StackConfig) -> int:
    """The multiply-adds for one query and one key, in all layers."""
    return stack.num_layers * stack.num_heads * (stack.key_width + stack.value_width)
