"""The linear map and the feed-forward block, on a base that stores its own arguments."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import require_tensorflow_backend
from t2t_keras.layers.dropout import NO_DROPOUT

register = keras.saving.register_keras_serializable("t2t_keras")

plugins.PARTS["activation"].update(
    relu=keras.activations.relu,
    gelu=keras.activations.gelu,
    gelu_tanh=partial(keras.activations.gelu, approximate=True),
    swish=keras.activations.silu,
)


class Layer(keras.layers.Layer):
    """A layer that knows its sizes, and so has its weights from the start. It passes masks on."""

    def __init__(self, arguments: dict[str, Any], **kwargs: Any) -> None:
        require_tensorflow_backend(keras.backend.backend())
        super().__init__(**kwargs)
        self._arguments = arguments
        self.supports_masking = True
        self.built = True

    def new_weight(self, name: str, shape: tuple[int, ...], initializer: Any) -> keras.Variable:
        # Each replica applies the same summed gradient, so there is nothing to aggregate.
        return self.add_weight(
            name=name, shape=shape, initializer=initializer, aggregation="none", autocast=False
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | dict(self._arguments)


def project(
    x: Tensor, kernel: Tensor, transpose: bool = False, bias: Tensor | None = None
) -> Tensor:
    """x [..., in] times kernel [in, out], as one matrix product and not a batch of them."""
    rows = x if x.shape.rank == 2 else tf.reshape(x, [-1, x.shape[-1]])
    y = tf.matmul(rows, ops.cast(kernel, x.dtype), transpose_b=transpose)
    y = y if x.shape.rank == 2 else tf.reshape(y, [*ops.shape(x)[:-1], y.shape[-1]])
    return y if bias is None else tf.nn.bias_add(y, ops.cast(bias, y.dtype))


@register
class Linear(Layer):
    """xW + b, [..., inputs] to [..., outputs]."""

    def __init__(self, inputs: int, outputs: int, use_bias: bool = True, **kwargs: Any) -> None:
        super().__init__({"inputs": inputs, "outputs": outputs, "use_bias": use_bias}, **kwargs)
        self.kernel = self.new_weight("kernel", (inputs, outputs), "glorot_uniform")
        self.bias = self.new_weight("bias", (outputs,), "zeros") if use_bias else None

    def call(self, x: Tensor) -> Tensor:
        return project(x, self.kernel, bias=self.bias)


@register
class LayerNorm(Layer):
    """(x - mean) / sqrt(variance + epsilon) * gain + bias, over the last axis."""

    def __init__(self, width: int, epsilon: float, **kwargs: Any) -> None:
        super().__init__({"width": width, "epsilon": epsilon}, **kwargs)
        self.epsilon = epsilon
        self.gain = self.new_weight("gain", (width,), "ones")
        self.bias = self.new_weight("bias", (width,), "zeros")

    def call(self, x: Tensor) -> Tensor:
        centred = ops.cast(x, "float32")
        centred -= tf.reduce_mean(centred, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        y = centred * tf.math.rsqrt(variance + self.epsilon) * self.gain + self.bias
        return ops.cast(y, x.dtype)


@register
class RMSNorm(Layer):
    """x / sqrt(mean(x^2) + epsilon) * gain: no centring and no bias (Zhang and Sennrich 2019)."""

    def __init__(self, width: int, epsilon: float, **kwargs: Any) -> None:
        super().__init__({"width": width, "epsilon": epsilon}, **kwargs)
        self.epsilon = epsilon
        self.gain = self.new_weight("gain", (width,), "ones")

    def call(self, x: Tensor) -> Tensor:
        exact = ops.cast(x, "float32")
        power = tf.reduce_mean(tf.square(exact), -1, keepdims=True)
        return ops.cast(exact * tf.math.rsqrt(power + self.epsilon) * self.gain, x.dtype)


@register
class FeedForward(Layer):
    """max(0, xW1 + b1)W2 + b2, equation 2. If `gated`, the activation multiplies xV + c."""

    def __init__(
        self,
        d_model: int,
        d_ff: int,
        activation: str = "relu",
        gated: bool = False,
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        settings = {"activation": activation, "gated": gated, "use_bias": use_bias}
        super().__init__({"d_model": d_model, "d_ff": d_ff} | settings, **kwargs)
        self.activation = plugins.find("activation", activation)
        self.inner = Linear(d_model, d_ff, use_bias, dtype=self.dtype_policy)
        self.gated = Linear(d_model, d_ff, use_bias, dtype=self.dtype_policy) if gated else None
        self.outer = Linear(d_ff, d_model, use_bias, dtype=self.dtype_policy)

    def call(self, x: Tensor, dropout: Callable[[Tensor], Tensor] = NO_DROPOUT) -> Tensor:
        hidden = self.activation(self.inner(x))
        if self.gated is not None:
            hidden *= self.gated(x)
        return self.outer(dropout(hidden))
