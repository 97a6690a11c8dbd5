"""What runs a model. It knows only ids: all that is done to text is in `text/`."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from t2t_keras.text.splitting import Hypothesis, Ids

Sampler = Callable[[Sequence[Ids]], list[Ids]]


class Engine(Protocol):
    def search(self, sources: Sequence[Ids], n_best: int) -> list[list[Hypothesis]]:
        """For each source, without its prefix and end piece, 1 to `n_best` outputs, best first."""

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        """It draws one output for each source. The same seed and calls give the same outputs."""

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        """The log probability of each target, given its source. Both are framed."""

    def align(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[np.ndarray]:
        """For framed pairs, the cross-attention [target, source] of the layer that aligns best."""
