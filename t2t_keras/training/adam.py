"""Our two optimisers: Adam (section 5.3), and Muon, which leaves all but the matrices to Adam."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from tensorflow import Tensor

Pairs = list[tuple[Tensor, keras.Variable]]  # A gradient, and its weight.

EPSILON = 1e-9
MUON_MOMENTUM = 0.95
# Each (a, b, c) maps a singular value s to as + bs^3 + cs^5. They are minimax fits that leave 5%
# of room for rounding. Four of them take [0.003, 1] to [0.73, 1.27], about as the usual five do.
NEWTON_SCHULZ = (
    (7.058, -18.0829, 11.9966),
    (3.9455, -3.1589, 0.6549),
    (3.6795, -2.8629, 0.5883),
    (2.5526, -1.7455, 0.3678),
)


class Adam(keras.optimizers.Optimizer):
    def __init__(self, learning_rate: float, beta_1: float, beta_2: float, **kwargs: Any) -> None:
        super().__init__(learning_rate, **kwargs)
        self.beta_1, self.beta_2 = beta_1, beta_2

    def moment_names(self, weight: keras.Variable) -> Sequence[str]:
        return "m", "v"

    def build(self, weights: Sequence[keras.Variable]) -> None:
        super().build(weights)
        self.moments = {
            f"{name}/{weight.path}": self.add_variable_from_reference(weight, name)
            for weight in weights
            for name in self.moment_names(weight)
        }

    def _backend_update_step(
        self, gradients: Sequence[Tensor], weights: Sequence[keras.Variable], rate: Tensor
    ) -> None:
        """Keras's hook for the update of all weights."""
        self.update_all(list(zip(gradients, weights, strict=True)), tf.convert_to_tensor(rate))

    def update_all(self, pairs: Pairs, rate: Tensor) -> None:
        t = tf.cast(self.iterations.value + 1, tf.float32)
        step_size = rate * tf.sqrt(1 - self.beta_2**t) / (1 - self.beta_1**t)
        for gradient, weight in pairs:
            m, v = (self.moments[f"{name}/{weight.path}"].value for name in "mv")
            m.assign_add((1 - self.beta_1) * (gradient - m))
            v.assign_add((1 - self.beta_2) * (tf.square(gradient) - v))
            weight.value.assign_sub(step_size * m / (tf.sqrt(v) + EPSILON))


class Muon(Adam):
    """A layer's matrix moves along its momentum, made orthogonal (Jordan et al. 2024).

    The step is scaled to the size of Adam's, so that one rate serves both (Liu et al. 2025).
    """

    def __init__(self, *arguments: Any, compute_dtype: str, **kwargs: Any) -> None:
        super().__init__(*arguments, **kwargs)
        self.compute_dtype = compute_dtype

    def moment_names(self, weight: keras.Variable) -> Sequence[str]:
        return ("m",) if _is_layer_matrix(weight) else ("m", "v")

    def update_all(self, pairs: Pairs, rate: Tensor) -> None:
        by_shape, others = defaultdict(list), []
        for gradient, weight in pairs:
            if _is_layer_matrix(weight):
                by_shape[weight.shape].append((weight, self._nesterov(gradient, weight)))
            else:
                others.append((gradient, weight))
        super().update_all(others, rate)
        for shape, members in by_shape.items():
            batch = tf.stack([momentum for _, momentum in members])
            directions = tf.unstack(orthogonalize(batch, self.compute_dtype))
            step_size = rate * 0.2 * max(shape) ** 0.5
            for (weight, _), direction in zip(members, directions, strict=True):
                weight.value.assign_sub(step_size * tf.cast(direction, tf.float32))

    def _nesterov(self, gradient: Tensor, weight: keras.Variable) -> Tensor:
        momentum = self.moments[f"m/{weight.path}"].value
        momentum.assign(MUON_MOMENTUM * momentum + gradient)
        return gradient + MUON_MOMENTUM * momentum


def orthogonalize(matrices: Tensor, dtype: str) -> Tensor:
    """Roughly UV^T for each USV^T, by Newton-Schulz steps in `dtype`.

    matrices [batch, rows, columns]
    """
    _, rows, columns = matrices.shape
    is_tall = rows > columns  # The Gram matrix is taken on the smaller side.
    x = tf.cast(matrices / _norms(matrices), dtype)
    for number, (a, b, c) in enumerate(NEWTON_SCHULZ):
        gram = tf.matmul(x, x, transpose_a=is_tall, transpose_b=not is_tall)
        if number == 0:
            # This norm bounds the largest singular value more tightly, which saves a step.
            bound = _norms(gram)
            x = tf.cast(tf.cast(x, tf.float32) * tf.math.rsqrt(bound), dtype)
            gram = tf.cast(tf.cast(gram, tf.float32) / bound, dtype)
        gram, square = (tf.cast(each, tf.float32) for each in (gram, gram @ gram))
        polynomial = tf.cast(a * tf.eye(min(rows, columns)) + b * gram + c * square, dtype)
        x = x @ polynomial if is_tall else polynomial @ x
    return x


def _norms(matrices: Tensor) -> Tensor:
    squares = tf.square(tf.cast(matrices, tf.float32))
    return tf.sqrt(tf.reduce_sum(squares, [1, 2], keepdims=True)) + 1e-12


def _is_layer_matrix(weight: keras.Variable) -> bool:
    """Not an embedding, a table of positions, a gain or a bias."""
    is_in_layer = bool(re.match(r"(en|de)coder/\d+/", weight.path))
    return is_in_layer and weight.ndim == 2 and not weight.path.endswith(("gain", "bias"))
