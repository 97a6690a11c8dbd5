"""Low-rank updates (LoRA, Hu et al. 2021): a kernel W becomes W + AB, and only A and B learn.

The kernel always holds that sum. So the model is an ordinary one to all that runs or stores it,
and A and B are part of the optimiser's state.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.layers.basic import Linear, project


class LowRank:
    """Takes over those of `weights` that are a `Linear`'s kernel. With no rank it takes none."""

    def __init__(
        self, model: keras.Model, weights: Mapping[str, keras.Variable], rank: int | None
    ) -> None:
        layers = {id(each.kernel): each for each in model._flatten_layers() if type(each) is Linear}
        self.kernels = {name: w for name, w in weights.items() if rank and id(w) in layers}
        self.factors: dict[str, keras.Variable] = {}
        for name, kernel in self.kernels.items():
            inputs, outputs = kernel.shape
            a = keras.Variable(keras.initializers.LecunUniform(), (inputs, rank), name="a")
            b = keras.Variable(keras.initializers.Zeros(), (rank, outputs), name="b")
            self.factors |= {f"{name}/a": a, f"{name}/b": b}
            layer: Any = layers[id(kernel)]
            layer.call = _reaching_factors(layer.call, a, b)

    @contextlib.contextmanager
    def merging(self) -> Iterator[None]:
        """Add to each kernel what its AB gains in the block."""
        before = {name: factor.value.read_value() for name, factor in self.factors.items()}
        yield
        for name, kernel in self.kernels.items():
            old_a, old_b = before[f"{name}/a"], before[f"{name}/b"]
            a, b = self.factors[f"{name}/a"].value, self.factors[f"{name}/b"].value
            # ab - old_a old_b, as one product that is exactly 0 if neither has moved.
            gain = tf.concat([a - old_a, old_a], 1) @ tf.concat([b, b - old_b], 0)
            kernel.value.assign_add(gain)


def _reaching_factors(
    call: Callable[[Tensor], Tensor], a: keras.Variable, b: keras.Variable
) -> Callable[[Tensor], Tensor]:
    def new_call(x: Tensor) -> Tensor:
        return _with_factor_gradients(call(x), x, tf.cast(a, x.dtype), tf.cast(b, x.dtype))

    return new_call


@tf.custom_gradient
def _with_factor_gradients(y: Tensor, x: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Any]:
    """y, which already holds xAB. The gradients never form a matrix of the kernel's size."""

    def gradients(upstream: Tensor) -> tuple[Tensor | None, ...]:
        inputs, outputs = (tf.reshape(each, [-1, each.shape[-1]]) for each in (x, upstream))
        of_a = tf.matmul(inputs, project(outputs, b, transpose=True), transpose_a=True)
        of_b = tf.matmul(project(inputs, a), outputs, transpose_a=True)
        return upstream, None, of_a, of_b

    return y, gradients
