"""Reading the config.json of a family of checkpoints."""

import abc
from typing import Any

from t2t_keras.pretrained.source import Source

ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}


class Family(abc.ABC):
    model_type: str
    names: dict[str, str]  # See `Tensors`.
    prefix = ""  # Of its weights' names, where it was saved under a head.
    unused: str  # A pattern of the names that a translator has no use for.
    assumed: dict[str, Any] = {}  # Settings of config.json that may not be otherwise.
    activations = ACTIVATIONS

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

    def activation(self, name: str, default: str = "") -> str:
        value = self.config.get(name, default) if default else self.config[name]
        if value not in self.activations:
            raise self._unsupported(name)
        return self.activations[value]

    def _unsupported(self, name: str) -> Exception:
        setting = f"{name}={self.config[name]}"
        return self.source.fault(f"has {setting}, which is not supported: give another model")
