"""What runs a model. It knows only ids: all that is done to text is in `text/`."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from t2t_keras import plugins
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids


class Engine(Protocol):
    def search(self, sources: Sequence[Ids], n_best: int) -> list[list[Hypothesis]]:
        """For each source, without its prefix and end piece, 1 to `n_best` outputs, best first."""

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        """The log probability of each target, given its source. Both are framed."""

    def attention(self, source: Ids, target: Ids) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For a framed pair, the encoder's, the decoder's and the cross weights of every head."""


def open_engine(trained: TrainedModel) -> Engine:
    from t2t_keras.translation.tensorflow_engine import SavedModelEngine, TensorFlowEngine

    try:
        plugins.require(trained.info.architecture.plugged_in())
    except plugins.MissingPartError:
        if not SavedModelEngine.can_run(trained):
            raise
        return SavedModelEngine(trained)
    return TensorFlowEngine(trained)
