"""Which engine runs a model."""

from typing import Any

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.engines.engine import Engine
from t2t_keras.storage.ctranslate2 import require_support, unsupported_feature
from t2t_keras.storage.trained import TrainedModel


def engine_name(trained: TrainedModel) -> str:
    """What `auto` means. A model that was trained from nothing keeps giving its export's text."""
    info = trained.info
    if trained.others:
        return "tensorflow"
    if info.decoding.engine != "auto":
        return info.decoding.engine
    is_pretrained = info.history.published or info.history.started_from
    can_run = is_pretrained and not unsupported_feature(info.architecture, info.task)
    return "ctranslate2" if can_run or trained.ctranslate2 else "tensorflow"


def with_settings(trained: TrainedModel, **decoding: Any) -> TrainedModel:
    """The model under a user's decoding settings, which its engine has to be able to follow."""
    for name in decoding.keys() - trained.info.decoding.to_dict().keys():
        raise UserError(
            f"{name} is not a decoding option: check its spelling. glossary, memory and tags are "
            "arguments of translate()."
        )
    for name, value in (("engine", "ctranslate2"), ("quantization", "int8")):
        if trained.others and decoding.get(name) == value:
            raise UserError(f"An ensemble runs only on TensorFlow: remove --{name}={value}.")
    trained = trained.with_decoding(**decoding)
    if engine_name(trained) == "ctranslate2":
        require_support(trained.info.architecture, trained.info.task, "give --engine=tensorflow")
    elif decoding.get("quantization") == "int8":
        raise UserError("--quantization=int8 needs --engine=ctranslate2: add it.")
    return trained


def open_engine(trained: TrainedModel) -> Engine:
    if engine_name(trained) == "ctranslate2":
        return CTranslate2Engine(trained)
    from t2t_keras.engines.tensorflow import SavedModelEngine, TensorFlowEngine

    try:
        for member in trained.members:
            plugins.require(member.info.architecture.plugged_in())
    except plugins.MissingPartError:
        if not SavedModelEngine.can_run(trained):
            raise
        return SavedModelEngine(trained)
    return TensorFlowEngine(trained)
