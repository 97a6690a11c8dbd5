"""One version of a served model, with its weights loaded once for all directions and protocols."""

import math
from pathlib import Path
from typing import Protocol

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.config.server import ServerConfig
from t2t_keras.engines.choice import engine_name, open_engine, with_settings
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.model.costs import count_parameters
from t2t_keras.pretrained.loading import open_model
from t2t_keras.server.joining import Joiner
from t2t_keras.server.scheduler import ScheduledEngine, Scheduler
from t2t_keras.server.signatures import SIGNATURES, EngineSignatures, Outputs
from t2t_keras.storage.directions import directions_of, with_direction, with_directions
from t2t_keras.storage.exports import EXTRA, GRAPH
from t2t_keras.storage.formats import CONFIG
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.search import TextSearch
from t2t_keras.translation.translator import Translator

TRIAL = "Hello."


class Signatures(Protocol):
    """What answers under /v1."""

    metadata: dict

    def input_name(self, signature: str) -> str: ...

    def run(self, signature: str, texts: list[bytes]) -> Outputs: ...


class ServedModel:
    """Its weights go when the last request that uses it has ended."""

    signatures: Signatures
    joiner: Joiner  # Only if it has translators.

    def __init__(self, path: Path, version: int, config: ServerConfig, scheduler: Scheduler):
        self.version = version
        is_foreign = (path / GRAPH).exists() and not (path / EXTRA / CONFIG).exists()
        trained = None if is_foreign else _open(path, config)
        self.info = trained.info if trained else None
        self.translators: dict[Direction, Translator] = {}
        if trained:
            directed = {
                each: with_direction(trained, *each) for each in directions_of(trained.info)
            }
            engine = _scheduled_engine(next(iter(directed.values())), scheduler)
            for direction, own in directed.items():
                self.translators[direction] = Translator(own, engine.with_settings_of(own))
            self.joiner = Joiner(engine)
        if trained and _has_all_parts(trained):
            self.signatures = EngineSignatures(self.translators)
            for name in SIGNATURES:  # The first run of a graph takes seconds.
                self.signatures.run(name, [TRIAL.encode()])
        else:
            from t2t_keras.server.graph import GraphSignatures

            self.signatures = graph = GraphSignatures(path)
            self._text_signature = next(iter(graph.signatures))
        self.try_out()

    def try_out(self) -> None:
        """It raises unless a sentence is translated. All directions have the same weights."""
        if not self.translators:
            self.signatures.run(self._text_signature, [TRIAL.encode()])
            return
        translator = next(iter(self.translators.values()))
        (found,) = TextSearch(translator.trained, translator.engine, 1)([TRIAL])
        if not math.isfinite(score := found.hypotheses[0].score):
            raise ArithmeticError(f"a translation has the score {score}")
        translator.translate([TRIAL], warn=False)


def _open(path: Path, config: ServerConfig) -> TrainedModel:
    """In all the directions that the flags leave open."""
    given = {"engine": config.engine, "quantization": config.quantization}
    trained = with_settings(open_model(path), **{k: v for k, v in given.items() if v != "auto"})
    if trained.ctranslate2 and engine_name(trained) == "tensorflow":
        raise UserError(f"{path} is a CTranslate2 export: remove --engine=tensorflow.")
    return with_directions(trained, config.source_lang, config.target_lang, config.prefix)


def _scheduled_engine(trained: TrainedModel, scheduler: Scheduler) -> ScheduledEngine:
    engine = open_engine(trained)
    if isinstance(engine, CTranslate2Engine):
        engine.fills_workers = False
    if _has_all_parts(trained):
        parameters = count_parameters(trained.info.architecture)
    else:
        parameters = sum(weight.size for weight in trained.weights.values())
    # The engine has the weights now, and a second copy would only take memory.
    trained.forget_weights()
    return ScheduledEngine(engine, scheduler, parameters)


def _has_all_parts(trained: TrainedModel) -> bool:
    return all(name in plugins.known(kind) for kind, name in trained.info.architecture.plugged_in())
