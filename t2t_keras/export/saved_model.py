"""A SavedModel that takes raw text: the tokeniser, the model and beam search in one graph."""

import importlib.util
from pathlib import Path

import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.base.ram import release_memory
from t2t_keras.export.card import write_card
from t2t_keras.export.warmup import write_warmup
from t2t_keras.storage.exports import new_version, write_description
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.translator import Translator


def can_export() -> bool:
    return importlib.util.find_spec("tensorflow_text") is not None


def require_tf_text() -> None:
    if not can_export():
        raise UserError("An export needs TF Text: run `pip install tensorflow-text`.")


def export_saved_model(model: TrainedModel | Translator, export_dir: str | Path) -> Path:
    """Write the next free version under `export_dir`, and return its folder."""
    trained = model.trained if isinstance(model, Translator) else model
    trained.refuse_ensemble("cannot be exported")
    require_tf_text()
    from t2t_keras.export.signatures import Signatures

    with new_version(Path(export_dir).expanduser()) as (folder, version):
        signatures = Signatures(trained)
        functions = signatures.functions()
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        try:
            write_card(folder, trained)
            trained.forget_weights()  # The graph has them, and saving it takes much memory.
            release_memory()
            tf.saved_model.save(signatures.module, str(folder), functions, options)
            write_description(folder, trained)
            write_warmup(folder, functions)
        except tf.errors.OpError as error:
            cause = error.message.splitlines()[0].rpartition("; ")[2]
            raise UserError(
                f"Could not write {version} ({cause}): free space or give another --export_dir."
            ) from None
    return version
