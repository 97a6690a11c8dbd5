"""A model's variables under their stored names, which `t2t_keras/weights.py` lists."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from t2t_keras.errors import UserError
from t2t_keras.weights import position_weights, weight_shapes

Weights = dict[str, np.ndarray]


def named_variables(model: Any) -> dict[str, Any]:
    """Each `tf.Variable` of a `Transformer` once, by name."""
    apart = {"output_bias": model.output_embedding.bias}
    for side in ("encoder", "decoder"):
        apart |= position_weights(side, getattr(model, side).positions)
    named = {
        name: (apart[name] if name in apart else _follow(model, name)).value
        for name in weight_shapes(model.config)
    }
    assert len(named) == len(model.weights), "a weight is missing from weights.py"
    return named


def _follow(model: Any, name: str) -> Any:
    """A name is a path of attributes, but for a few that `.keras` files know otherwise."""
    path = name.replace("/norm/", "_norm/").replace("/output/", "/combine/")
    steps = f"{path}/table" if path.endswith("_embedding") else path
    return functools.reduce(
        lambda layer, step: layer.blocks[int(step)] if step.isdecimal() else getattr(layer, step),
        steps.split("/"),
        model,
    )


def read_variables(variables: Mapping[str, Any]) -> Weights:
    return {name: variable.numpy() for name, variable in variables.items()}


def assign_variables(variables: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
    check_fit({name: variable.shape for name, variable in variables.items()}, weights)
    for name, variable in variables.items():
        variable.assign(weights[name])


def check_fit(shapes: Mapping[str, Any], weights: Mapping[str, np.ndarray]) -> None:
    for name in sorted(shapes.keys() | weights.keys()):
        if name not in shapes or name not in weights or shapes[name] != weights[name].shape:
            raise UserError(
                f"The stored weight {name} does not fit the model: restore config.json from a copy."
            )
