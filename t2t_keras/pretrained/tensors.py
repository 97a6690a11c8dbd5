"""Filling our list of weights from a checkpoint that has names of its own."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from t2t_keras.model.weights import Shape, Weights
from t2t_keras.pretrained.source import Source

SUFFIXES = {"kernel": "weight", "gain": "weight", "bias": "bias"}


class Tensors:
    """`names` gives their name for each of our layers or tables, with {} for a layer's number."""

    def __init__(self, source: Source, names: Mapping[str, str], prefix: str = "") -> None:
        self.source, self.names = source, names
        self.arrays = {_plain(name, prefix): array for name, array in source.tensors().items()}
        self.taken: set[str] = set()

    def fill(
        self, shapes: Mapping[str, Shape], fetch: Callable[[str], np.ndarray], unused: str
    ) -> Weights:
        """Every weight of `shapes`. Any of theirs that is left over has to match `unused`."""
        weights = {name: fetch(name) for name in shapes}
        left = (name for name in self.arrays if name not in self.taken)
        if homeless := [name for name in left if not re.fullmatch(unused, name)]:
            raise self.source.fault(
                f"has {len(homeless)} weights that are not supported, such as {homeless[0]}: "
                "give a model without added parts"
            )
        for name, shape in shapes.items():
            if weights[name].shape != shape:
                raise self.source.fault(
                    f"has a weight for {name} that does not fit its config.json: download or "
                    "copy that model again"
                )
        return weights

    def by_table(self, ours: str) -> np.ndarray:
        """PyTorch stores a kernel as [outputs, inputs]."""
        array = self.take(self.their_name(ours))
        return array.T if ours.endswith("/kernel") else array

    def their_name(self, ours: str) -> str:
        numbers, pattern = re.findall(r"\d+", ours), re.sub(r"\d+", "{}", ours)
        if pattern in self.names:
            return self.names[pattern]
        layer, _, kind = pattern.rpartition("/")
        return f"{self.names[layer].format(*numbers)}.{SUFFIXES[kind]}"

    def take(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            raise self.source.fault(f"lacks the weight {name}: give a whole model")
        self.taken.add(name)
        return self.arrays[name]


def _plain(name: str, prefix: str) -> str:
    """Older checkpoints call a norm's weights gamma and beta."""
    return re.sub(r"\.beta$", ".bias", re.sub(r"\.gamma$", ".weight", name.removeprefix(prefix)))
