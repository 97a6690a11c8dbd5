"""Folders that CTranslate2 opens: an export, or any other model converted into the cache."""

import logging
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cached
from t2t_keras.config.model import TransformerConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.model.weights import Weights
from t2t_keras.storage.ctranslate2_spec import count_positions, transformer_spec
from t2t_keras.storage.exports import EXTRA, read_info
from t2t_keras.storage.first_cards import info_from_card
from t2t_keras.storage.stored_weights import StoredWeights, fingerprint
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.storage.vocabularies import read_vocabularies

MODEL = "model.bin"
CACHE_VERSION = 1  # Raise it when the same model should give another conversion.

log = logging.getLogger(__name__)


def unsupported_feature(architecture: TransformerConfig, task: str) -> str | None:
    if not TASKS[task].target_is_text:
        return "a parser's search for trees"
    for kind, name in architecture.plugged_in():
        return f"a plug-in's --{kind}={name}"
    encoder, decoder = architecture.encoder, architecture.decoder
    for stack in (encoder, decoder):
        if stack.positions == "learned" and not stack.scale_embeddings:
            return "a BERT or GPT-2 stack with its tokeniser"
        if stack.window:
            return f"a self-attention window (--window={stack.window})"
        if stack.qk_norm:  # It normalises cross-attention's queries before it splits the heads.
            return "--qk_norm in the attention to the source"
        if stack.key_width != stack.value_width:
            return f"--d_k={stack.key_width} with a different --d_v={stack.value_width}"
    if encoder.norm_epsilon != decoder.norm_epsilon:
        return "stacks that differ in norm_epsilon"
    return None


def require_support(architecture: TransformerConfig, task: str, mend: str) -> None:
    if feature := unsupported_feature(architecture, task):
        raise UserError(f"CTranslate2 does not support {feature}: {mend}.")


def write_model(folder: Path, model: TrainedModel, quantization: str) -> None:

    spec = transformer_spec(model)
    spec.validate()
    spec.optimize(quantization)
    spec.save(str(folder))


def converted(model: TrainedModel, quantization: str) -> Path:
    """Its folder in the cache. The key is all that goes into it, so none is ever stale."""

    def convert(folder: Path) -> None:
        log.info("Converting the model for CTranslate2. This is needed only once.")
        write_model(folder, model, quantization)

    source, target = model.vocabularies
    key = [
        CACHE_VERSION,
        quantization,
        fingerprint(model.weights),
        model.info.architecture.to_dict(),
        count_positions(model.info),
        [source.pieces, target.pieces, target.banned_ids, target.start_id, target.end_id],
    ]
    return cached(model.cache_dir, "ctranslate2", key, convert)


def read_export(folder: Path) -> TrainedModel:
    def refuse() -> Weights:
        raise UserError(
            f"{folder} is a CTranslate2 export, which only that engine can open: give the run or "
            "the SavedModel that it was made from."
        )

    weights = StoredWeights(refuse, bytes)
    return TrainedModel(export_info(folder), read_vocabularies(folder), weights, ctranslate2=folder)


def export_info(folder: Path) -> ModelInfo:
    return read_info(folder) if (folder / EXTRA).is_dir() else info_from_card(folder)
