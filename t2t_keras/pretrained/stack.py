"""What loading BERT and loading GPT-2 have in common."""

import abc
import json
import logging
import re
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from t2t_keras.data.vocabulary import Vocabulary
from t2t_keras.pretrained.source import Source
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.storage.weights import Weights
from t2t_keras.weights import Shape

ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}

log = logging.getLogger(__name__)


class PretrainedStack(abc.ABC):
    model_type: str
    provides: str  # A pattern of the names in our list that it has weights for.
    names: dict[str, str]  # See `Tensors`.
    prefix: str  # Of its weights' names, where it was saved under a head.
    unused: str  # A pattern of the names that a translator has no use for.
    assumed: dict[str, Any]  # Settings of config.json that may not be otherwise.
    pieces: type[Vocabulary]

    def __init__(self, source: Source) -> None:
        """Reads config.json alone, so that a wrong model is refused before its download."""
        self.source, self.config = source, source.config()
        kind = self.config.get("model_type", "unknown")
        if kind != self.model_type:
            raise source.fault(f"is a {kind} model: give one whose model_type is {self.model_type}")
        for name, value in self.assumed.items():
            if self.config.get(name, value) != value:
                raise self._unsupported(name)
        try:
            self.shape = self.read_shape()
        except KeyError as error:
            raise source.fault(f"has no {error} in its config.json: save it again") from None

    @abc.abstractmethod
    def read_shape(self) -> dict[str, Any]:
        """Fields of `StackConfig`."""

    @abc.abstractmethod
    def fits(self, tokenizer: dict[str, Any]) -> bool: ...

    @abc.abstractmethod
    def fetch(self, tensors: Tensors, name: str) -> np.ndarray:
        """The weight that has this name in our list."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        settings = self.source.tokenizer(self.model_type)
        if not self.fits(settings):
            raise self.source.fault(
                f"lacks {self.model_type}'s own tokeniser: give one that has it"
            )
        return self.pieces(json.dumps(settings).encode())

    def weights(self, shapes: Mapping[str, Shape]) -> Weights:
        """Those of `shapes` that `provides` matches."""
        tensors = Tensors(self.source, self.names, self.prefix)
        own = {name: shape for name, shape in shapes.items() if re.fullmatch(self.provides, name)}
        return tensors.fill(own, partial(self.fetch, tensors), self.unused)

    def take_table(self, tensors: Tensors, name: str) -> np.ndarray:
        table, size = tensors.take(name), self.vocabulary.size
        if len(table) > size:
            log.info(f"{len(table) - size:,} rows of {name} are padding or added markers, and go.")
        return table[:size]

    def activation(self, name: str) -> str:
        if self.config[name] not in ACTIVATIONS:
            raise self._unsupported(name)
        return ACTIVATIONS[self.config[name]]

    def _unsupported(self, name: str) -> Exception:
        setting = f"{name}={self.config[name]}"
        return self.source.fault(f"has {setting}, which is not supported: give another model")
