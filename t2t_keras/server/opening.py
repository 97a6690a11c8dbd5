"""From a version's folder to what answers for it, on the engine that it or the flags choose."""

import threading
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import without_stderr
from t2t_keras.config.direction import Direction
from t2t_keras.config.server import ServerConfig
from t2t_keras.engines.choice import engine_name, open_engine, with_settings
from t2t_keras.pretrained.loading import open_model
from t2t_keras.server.engine_servable import EngineServable
from t2t_keras.server.sharing import SharedEngine
from t2t_keras.storage.directions import directions_of, with_direction, with_directions
from t2t_keras.storage.exports import GRAPH
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.translator import Translator

Outputs = dict[str, np.ndarray]


class Answering(Protocol):
    info: Any  # A `ModelInfo`, if it has one.
    metadata: dict[str, Any]
    workers: int  # Requests that it takes at once.

    def input_name(self, signature: str) -> str: ...

    def run(self, signature: str, texts: list[bytes], seconds: float = 0.0) -> Outputs: ...

    def close(self) -> None: ...


class Opened:
    """One version: what answers under /v1, and a translator for each of its directions."""

    def __init__(self, servable: Answering, trained: TrainedModel | None) -> None:
        self.servable, self.trained = servable, trained
        self.directions = directions_of(trained.info) if trained else []
        self._made: dict[Direction, tuple[Translator, Answering]] = {}
        self._lock = threading.Lock()

    def in_direction(self, direction: Direction) -> tuple[Translator, Answering]:
        """Made at first use, which on TensorFlow takes seconds."""
        with self._lock:
            if direction not in self._made:
                self._made[direction] = self._make(direction)
            return self._made[direction]

    def _make(self, direction: Direction) -> tuple[Translator, Answering]:
        assert self.trained
        trained, servable = with_direction(self.trained, *direction), self.servable
        if engine_name(trained) == "tensorflow":
            parameters = sum(weight.size for weight in trained.weights.values())
            shared = SharedEngine(open_engine(trained), servable.workers, parameters)
            return Translator(trained, shared), servable
        assert isinstance(servable, EngineServable)
        own = servable.in_direction(direction)
        return Translator(trained, own.beam), own


def served_model(path: str | Path, config: ServerConfig) -> TrainedModel:
    """A model keeps all the directions that the flags leave open, if its engine can."""
    given = {"engine": config.engine, "quantization": config.quantization}
    trained = with_settings(open_model(path), **{k: v for k, v in given.items() if v != "auto"})
    needs_one = trained.is_published and engine_name(trained) == "tensorflow"
    narrow = with_direction if needs_one else with_directions
    return narrow(trained, config.source_lang, config.target_lang)


def open_version(folder: Path, config: ServerConfig) -> Opened:
    trained = None
    try:
        trained = served_model(folder, config)
    except UserError:
        # A SavedModel runs without our description of it, unless a flag needs that.
        needs = config.source_lang, config.target_lang, config.quantization == "int8"
        if not (folder / GRAPH).exists() or config.engine == "ctranslate2" or any(needs):
            raise
    if trained and engine_name(trained) == "ctranslate2":
        return Opened(EngineServable(trained), trained)
    if trained and trained.ctranslate2:
        raise UserError(f"{folder} is a CTranslate2 export: remove --engine=tensorflow.")
    with without_stderr():
        from t2t_keras.export.saved_model import require_tf_text

        require_tf_text()
        from t2t_keras.server.servable import Servable
    return Opened(Servable(folder), trained)
