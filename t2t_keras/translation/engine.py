"""What runs a model. It knows only ids: all that is done to text is in `text/`."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from t2t_keras import plugins
from t2t_keras.errors import UserError
from t2t_keras.storage.ctranslate2 import require_support, unsupported_feature
from t2t_keras.storage.trained import TrainedModel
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


def engine_name(trained: TrainedModel) -> str:
    """What `auto` means. A model that was trained from nothing keeps giving its export's text."""
    info = trained.info
    if info.decoding.engine != "auto":
        return info.decoding.engine
    is_pretrained = info.history.published or info.history.started_from
    can_run = is_pretrained and not unsupported_feature(info.architecture, info.task)
    return "ctranslate2" if can_run or trained.ctranslate2 else "tensorflow"


def with_settings(trained: TrainedModel, **decoding: Any) -> TrainedModel:
    """The model under a user's decoding settings, which its engine has to be able to follow."""
    for name in decoding.keys() - trained.info.decoding.to_dict().keys():
        raise UserError(
            f"{name} is no decoding setting: give a flag's name, and glossary, memory and tags "
            "to translate()."
        )
    trained = trained.with_decoding(**decoding)
    if engine_name(trained) == "ctranslate2":
        require_support(trained.info.architecture, trained.info.task, "give --engine=tensorflow")
    elif decoding.get("quantization") == "int8":
        raise UserError("--quantization=int8 needs --engine=ctranslate2: add it.")
    return trained


def open_engine(trained: TrainedModel) -> Engine:
    if engine_name(trained) == "ctranslate2":
        from t2t_keras.translation.ctranslate2_engine import CTranslate2Engine

        return CTranslate2Engine(trained)
    from t2t_keras.translation.tensorflow_engine import SavedModelEngine, TensorFlowEngine

    try:
        plugins.require(trained.info.architecture.plugged_in())
    except plugins.MissingPartError:
        if not SavedModelEngine.can_run(trained):
            raise
        return SavedModelEngine(trained)
    return TensorFlowEngine(trained)
