"""What loading BERT and loading GPT-2 have in common."""

import abc
import json
import logging
import re
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from t2t_keras.base.errors import require_extra
from t2t_keras.model.weights import Shape, Weights
from t2t_keras.pretrained.family import ACTIVATIONS, Family  # noqa: F401
from t2t_keras.pretrained.source import Source
from t2t_keras.pretrained.tensors import Tensors
from t2t_keras.vocabulary.vocabulary import Vocabulary

log = logging.getLogger(__name__)


class PretrainedStack(Family):
    provides: str  # A pattern of the names in our list that it has weights for.
    pieces: type[Vocabulary]

    def __init__(self, source: Source) -> None:
        require_extra("pretrained", "tokenizers", source.flag)
        super().__init__(source)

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
            log.info(
                f"Dropping {len(table) - size:,} rows of {name}, which are padding or added tokens."
            )
        return table[:size]
