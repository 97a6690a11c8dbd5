"""The export for CTranslate2, an inference engine that runs without TensorFlow."""

import importlib.util
import logging
from pathlib import Path

from t2t_keras.errors import UserError
from t2t_keras.serving.card import write_card
from t2t_keras.storage.exports import find_export, new_version
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.storage.vocabularies import write_vocabularies
from t2t_keras.tasks import TASKS

QUANTIZATIONS = ("float32", "int8")

log = logging.getLogger(__name__)


def export_ctranslate2(model: TrainedModel, export_dir: Path, quantization: str) -> Path:
    """Write the next free version under `export_dir`, and return its folder."""
    if quantization not in QUANTIZATIONS:
        raise UserError(
            f"--quantization={quantization} is not allowed: give {' or '.join(QUANTIZATIONS)}."
        )
    if feature := _unsupported_feature(model.info):
        raise UserError(
            f"CTranslate2 cannot express {feature}: export this model without --format, "
            "as a SavedModel."
        )
    if importlib.util.find_spec("ctranslate2") is None:
        raise UserError(
            "--format=ctranslate2 needs the ctranslate2 extra: run `pip install ctranslate2`."
        )
    from t2t_keras.storage.ctranslate2_spec import transformer_spec

    with new_version(export_dir) as (folder, version):
        spec = transformer_spec(model)
        spec.validate()
        spec.optimize(quantization)
        spec.save(str(folder))
        write_vocabularies(folder, model.vocabularies)
        write_card(folder, model)
    if find_export(export_dir):
        log.warning(
            f"{export_dir} also holds a SavedModel, and TF Serving cannot load {version}: "
            "move it to a folder of its own if a server watches this one."
        )
    return version


def _unsupported_feature(info: ModelInfo) -> str | None:
    if search := TASKS[info.task].needs_own_search:
        return search
    for kind, name in info.architecture.plugged_in():
        return f"a plug-in's --{kind}={name}"
    encoder, decoder = info.architecture.encoder, info.architecture.decoder
    for stack in (encoder, decoder):
        if stack.positions == "learned" and not stack.scale_embeddings:
            return "a BERT or GPT-2 stack with its tokeniser"
        if stack.window:
            return f"a self-attention window (--window={stack.window})"
        if stack.key_width != stack.value_width:
            return f"--d_k={stack.key_width} with a different --d_v={stack.value_width}"
    if encoder.norm_epsilon != decoder.norm_epsilon:
        return "stacks that differ in norm_epsilon"
    return None
