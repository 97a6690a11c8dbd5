"""The folder in our cache that holds a published model, converted."""

from pathlib import Path

from t2t_keras.storage import formats
from t2t_keras.storage.checkpoints import WEIGHTS
from t2t_keras.storage.stored_weights import in_npz
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.storage.vocabularies import read_vocabularies, write_vocabularies


def write_converted(folder: Path, model: TrainedModel) -> None:
    formats.write_config(folder, model.info.to_dict())
    write_vocabularies(folder, model.vocabularies)
    formats.write_arrays(folder / WEIGHTS, model.weights)


def read_converted(folder: Path) -> TrainedModel:
    info, weights = formats.read_config_as(folder, ModelInfo), in_npz(folder / WEIGHTS)
    return TrainedModel(info, read_vocabularies(folder), weights, is_published=True)
