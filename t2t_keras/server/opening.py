"""From a version's folder to what answers for it, on the engine that it or the flags choose."""

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from t2t_keras.config import ServerConfig
from t2t_keras.directions import with_direction
from t2t_keras.errors import UserError
from t2t_keras.loading import open_model
from t2t_keras.progress import without_stderr
from t2t_keras.storage.exports import GRAPH
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.engine import engine_name, with_settings

Outputs = dict[str, np.ndarray]


class Answering(Protocol):
    info: Any  # A `ModelInfo`, if it has one.
    metadata: dict[str, Any]

    def input_name(self, signature: str) -> str: ...

    def run(self, signature: str, texts: list[bytes], seconds: float = 0.0) -> Outputs: ...

    def close(self) -> None: ...


def served_model(path: str | Path, config: ServerConfig) -> TrainedModel:
    trained = with_direction(open_model(path), config.source_lang, config.target_lang)
    given = {"engine": config.engine, "quantization": config.quantization}
    return with_settings(trained, **{k: v for k, v in given.items() if v != "auto"})


def open_servable(folder: Path, config: ServerConfig) -> Answering:
    try:
        trained = served_model(folder, config)
    except UserError:
        # A SavedModel runs without our description of it, unless a flag needs that.
        needs = config.source_lang, config.target_lang, config.quantization == "int8"
        if not (folder / GRAPH).exists() or config.engine == "ctranslate2" or any(needs):
            raise
    else:
        if engine_name(trained) == "ctranslate2":
            from t2t_keras.server.engine_servable import EngineServable

            return EngineServable(trained)
        if trained.ctranslate2:
            raise UserError(f"{folder} is a CTranslate2 export: remove --engine=tensorflow.")
    with without_stderr():
        from t2t_keras.serving.export import require_tf_text

        require_tf_text()
        from t2t_keras.server.servable import Servable
    return Servable(folder)
