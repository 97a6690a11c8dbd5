"""A SavedModel that takes raw text: the tokeniser, the model and beam search in one graph."""

import importlib.util
from pathlib import Path

import tensorflow as tf
from tensorflow import Tensor

from t2t_keras.decoding.pipeline import Pipeline, build_model
from t2t_keras.errors import UserError
from t2t_keras.serving.warmup import write_warmup
from t2t_keras.storage.exports import new_version, write_description
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.storage.weights import named_variables

# A text is cut here, so that one request cannot hold a server for long.
MAX_TEXT_BYTES = 65_536
MAX_TEXT_PIECES = 4096


def can_export() -> bool:
    return importlib.util.find_spec("tensorflow_text") is not None


def export_saved_model(trained: TrainedModel, export_dir: Path) -> Path:
    """Write the next free version under `export_dir`, and return its folder."""
    if not can_export():
        raise UserError("An export needs TF Text: run `pip install tensorflow-text`.")
    with new_version(export_dir) as (folder, version):
        module = _module(trained)
        signatures = {"serving_default": module.translate}
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        try:
            tf.saved_model.save(module, str(folder), signatures, options)
            write_description(folder, trained)
            write_warmup(folder, signatures)
        except tf.errors.OpError as error:
            cause = error.message.splitlines()[0].rpartition("; ")[2]
            raise UserError(
                f"Could not write {version} ({cause}): free space or give another --export_dir."
            ) from None
    return version


def _module(trained: TrainedModel) -> tf.Module:
    from t2t_keras.serving import text_ops

    model = build_model(trained)
    pipeline = Pipeline(model, trained)
    source, target = trained.vocabularies
    module = tf.Module()
    # The variables and not the model: a server cannot find those of a tracked Keras model.
    module.weights = named_variables(model)
    module.source = text_ops.tokenizer(source)
    module.target = module.source if source is target else text_ops.tokenizer(target)

    def translate(text: Tensor) -> dict[str, Tensor]:
        text = tf.reshape(text, [-1])  # REST hands over whatever shape the JSON had.
        cleaned = text_ops.clean(tf.strings.substr(text, 0, MAX_TEXT_BYTES))
        pieces = module.source.tokenize(cleaned)
        lengths = tf.cast(pieces.row_lengths(), tf.int32)
        offsets = tf.ragged.range(lengths).values
        ids = tf.boolean_mask(pieces.values, offsets < MAX_TEXT_PIECES)
        (best,), scores = pipeline(ids, tf.minimum(lengths, MAX_TEXT_PIECES))
        translation = text_ops.clean(module.target.detokenize(best.with_row_splits_dtype(tf.int64)))
        return {
            # A model that says only spaces has no translation: keep the text.
            "translation": tf.where(tf.equal(translation, ""), cleaned, translation),
            "score": scores[:, 0],
            "truncated": (tf.strings.length(text) > MAX_TEXT_BYTES) | (lengths > MAX_TEXT_PIECES),
        }

    signature = [tf.TensorSpec([None], tf.string, "text")]
    module.translate = tf.function(translate, signature, autograph=False)
    return module
