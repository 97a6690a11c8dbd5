"""A user's Keras layer as the attention kernel or the feed-forward block."""

import contextlib
import inspect
import re
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.model import StackConfig
from t2t_keras.layers.basic import Layer
from t2t_keras.layers.visibility import Visibility

FLOAT32 = keras.DTypePolicy("float32")
# Keras's own attributes of every layer, which hold its weights a second time.
BOOKKEEPING = re.compile(r"_layers|_(non_)?trainable_variables|_self_.*|_arguments")


def attention_layer(config: StackConfig, policy: keras.DTypePolicy = FLOAT32) -> keras.Layer | None:
    """A new one of what `config.attention` names, with its weights, unless that is a function."""
    make = plugins.find("attention", config.attention)
    if not inspect.isclass(make):
        return None
    query = tf.ones([1, config.num_heads, 2, config.key_width], policy.compute_dtype)
    value = tf.ones([1, config.num_heads, 2, config.value_width], policy.compute_dtype)
    segments = tf.ones([1, 2], tf.int32)
    with naming_failures([("attention", config.attention)]):
        layer = _new_layer(make, config, policy)
        _build(layer, query, query, value, visibility=Visibility(segments, segments))
    return layer


class PluggedFeedForward(Layer):
    """Gives the plug-in x [batch, length, d_model] and a mask [batch, length], also in decoding."""

    def __init__(self, config: StackConfig, **kwargs: Any) -> None:
        super().__init__({}, **kwargs)
        with naming_failures([("feed_forward", config.feed_forward)]):
            make = plugins.find("feed_forward", config.feed_forward)
            self.plugin = _new_layer(make, config, self.dtype_policy)
            self.plugin.supports_masking = True  # Its mask is not passed on, so none is lost.
            x = tf.ones([1, 2, config.d_model], self.compute_dtype)
            _build(self, x, segments=tf.ones([1, 2], tf.int32))

    def call(self, x: Tensor, segments: Tensor) -> Tensor:
        tokens = x[:, None] if x.shape.rank == 2 else x
        mask = tf.reshape(segments > 0, keras.ops.shape(tokens)[:2])
        y = self.plugin(tokens, **_wanted(self.plugin.call, mask=mask))
        y = tf.ensure_shape(tf.cast(y, x.dtype), tokens.shape)
        return y[:, 0] if x.shape.rank == 2 else y


def _new_layer(
    make: Callable[..., Any], config: StackConfig, policy: keras.DTypePolicy
) -> keras.Layer:
    """It and the layers that it makes get the model's precision, without being told."""
    arguments = _wanted(make.__init__ if inspect.isclass(make) else make, config=config)
    usual = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        layer = make(**arguments)
    finally:
        keras.config.set_dtype_policy(usual)
    if not isinstance(layer, keras.Layer):
        raise TypeError(f"{make.__name__} gives no keras.layers.Layer")
    return layer


def _wanted(function: Callable[..., Any], **offered: Any) -> dict[str, Any]:
    names = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in names}


def _build(layer: keras.Layer, *inputs: Tensor, **arguments: Any) -> None:
    """Keras makes weights at the first call, and some may be used in training alone."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*has unbuilt state")  # The next call builds that.
        layer(*inputs, **arguments, training=False)
    with keras.StatelessScope():  # So that a moving mean does not move.
        layer(*inputs, **arguments, training=True)
    for weight in layer.weights:
        if weight.dtype != layer.variable_dtype:  # Checkpoints are averaged.
            raise TypeError(f"its weight {weight.name} is {weight.dtype} and has to be float32")


def found_weights(layer: keras.Layer) -> dict[str, keras.Variable]:
    """By the attributes that lead to each, such as experts/2/kernel.

    Keras's own names count the layers that the process has made so far, so they do not last.
    """
    paths: dict[int, str] = {}

    def visit(part: Any, path: str) -> None:
        if id(part) not in paths and isinstance(part, keras.Variable | keras.Layer):
            paths[id(part)] = path
        elif not isinstance(part, list | tuple | Mapping):
            return
        for name, child in _children(part):
            visit(child, f"{path}/{name}".lstrip("/"))

    visit(layer, "")
    named = {paths.get(id(each), f"weight_{n}"): each for n, each in enumerate(layer.weights)}
    if len(named) < len(layer.weights):
        raise UserError(f"Two weights of {type(layer).__name__} share a name: give each its own.")
    return named


def _children(part: Any) -> list[tuple[Any, Any]]:
    if isinstance(part, keras.Sequential | keras.Function):
        return list(enumerate(part.layers))
    if isinstance(part, keras.Layer):
        own = (name for name in vars(part) if not BOOKKEEPING.fullmatch(name))
        return [(name.lstrip("_"), vars(part)[name]) for name in own]
    if isinstance(part, Mapping):
        return list(part.items())
    return list(enumerate(part)) if isinstance(part, list | tuple) else []


@contextlib.contextmanager
def naming_failures(parts: list[tuple[str, str]]) -> Iterator[None]:
    """Turn what a plug-in's code raises into one line, with its place in the user's file."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # It is the user's code, which may raise anything.
        modules = {getattr(plugins.find(*part), "__module__", None) for part in parts}
        places = [
            f" in line {line} of {frame.f_code.co_filename}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") in modules
        ]
        # Keras puts the cause in bold, among the arguments of the layers around it.
        cause = [str(error), *re.findall(r"\x1b\[1m(.*?)\x1b\[0m", str(error), re.DOTALL)][-1]
        cause = " ".join(cause.split()).rstrip(".")
        raise UserError(
            f"{flags_of(parts)} fails{''.join(places[-1:])} with {type(error).__name__}: {cause}. "
            "Fix it."
        ) from error


def flags_of(parts: list[tuple[str, str]]) -> str:
    return " with ".join(f"--{kind}={name}" for kind, name in parts)
