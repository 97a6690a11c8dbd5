"""The export for CTranslate2, an inference engine that runs without TensorFlow."""

import logging
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.export.card import write_card
from t2t_keras.storage.ctranslate2 import require_support, write_model
from t2t_keras.storage.exports import EXTRA, find_export, new_version
from t2t_keras.storage.formats import write_config
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.storage.vocabularies import write_vocabularies
from t2t_keras.vocabulary.mapped_pieces import MappedPieces

QUANTIZATIONS = ("float32", "int8")

log = logging.getLogger(__name__)


def export_ctranslate2(model: TrainedModel, export_dir: Path, quantization: str) -> Path:
    """Write the next free version under `export_dir`, and return its folder."""
    model.refuse_ensemble("cannot be exported")
    if quantization not in QUANTIZATIONS:
        raise UserError(
            f"--quantization={quantization} is not allowed: give {' or '.join(QUANTIZATIONS)}."
        )
    mend = "export this model without --format, as a SavedModel"
    require_support(model.info.architecture, model.info.task, mend)
    model = model.in_memory().with_decoding(engine="auto", quantization=quantization)
    with new_version(export_dir) as (folder, version):
        write_model(folder, model, quantization)
        write_vocabularies(folder, model.vocabularies)
        for side, vocabulary in model.vocabularies._asdict().items():
            if isinstance(vocabulary, MappedPieces):  # For a program that has no t2t-keras.
                (folder / f"{side}.spm").write_bytes(vocabulary.sentencepiece)
        write_config(folder / EXTRA, model.info.to_dict())
        write_card(folder, model)
    if find_export(export_dir):
        log.warning(
            f"{export_dir} also holds a SavedModel, and TF Serving cannot load {version}: "
            "move it to a folder of its own if a server watches this one."
        )
    return version
