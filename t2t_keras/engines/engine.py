"""What runs a model. It knows only ids: all that is done to text is in `text/`."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids

Sampler = Callable[[Sequence[Ids]], list[Ids]]


class Engine(Protocol):
    workers: int  # Searches that it runs at once without loss.

    def with_settings_of(self, trained: TrainedModel) -> "Engine":
        """Another search, or another direction, over the same weights."""

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        """For each source, without its prefix and end piece, 1 to `n_best` outputs, best first.

        With `openings`, each output begins with its source's. An engine that cannot do that gives
        no output for such a source.
        """

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        """It draws one output for each source. The same seed and calls give the same outputs."""

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        """The log probability of each target, given its source. Both are framed."""

    def align(self, pairs: Sequence[tuple[Ids, Ids]], all_layers: bool = False) -> list[np.ndarray]:
        """For framed pairs, the cross-attention [target, source] of the layer that aligns best.

        With `all_layers` it is their mean, if the engine can give that.
        """
