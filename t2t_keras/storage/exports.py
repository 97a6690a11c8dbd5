"""Export folders, BASE/VERSION/, and what a SavedModel carries so that it opens as a model."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import filelock

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic, refuse_url
from t2t_keras.base.progress import without_native_notices
from t2t_keras.model.weights import Weights
from t2t_keras.storage import formats
from t2t_keras.storage.runs import read_model_info
from t2t_keras.storage.stored_weights import StoredWeights
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.storage.vocabularies import read_vocabularies, write_vocabularies

GRAPH = "saved_model.pb"
EXTRA = "assets.extra"
CARD = "MODEL_CARD.md"
# How TensorFlow stores the entries of the export's `weights` dict. It writes "/" as ".S".
STORED_NAME = re.compile(r"weights/(.+)/\.ATTRIBUTES/VARIABLE_VALUE")


def versions(base: Path) -> list[Path]:
    """Lowest first."""
    folders = (path for path in base.glob("*") if re.fullmatch("[0-9]+", path.name))
    return sorted(folders, key=lambda path: int(path.name))


def check_export_dir(base: Path) -> None:
    """Refuse, before any long work, a folder that cannot take a new version."""
    refuse_url("export_dir", base)
    if (base / GRAPH).exists():
        raise UserError(f"{base} is itself an export: give the folder above it as --export_dir.")
    existing = next(path for path in (base, *base.resolve().parents) if path.exists())
    if not existing.is_dir():
        raise UserError(f"{existing} is a file: give a folder as --export_dir.")


@contextlib.contextmanager
def new_version(base: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a folder to fill and the version that it will be. A server never sees half of it."""
    check_export_dir(base)
    base.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(base / ".lock"):
        taken = versions(base)
        version = base / str(int(taken[-1].name) + 1 if taken else 1)
        with atomic(version) as partial:
            partial.mkdir()
            yield partial, version


def write_description(folder: Path, model: TrainedModel) -> None:
    formats.write_config(folder / EXTRA, model.info.to_dict())
    write_vocabularies(folder / EXTRA, model.vocabularies)


def find_export(path: Path) -> Path | None:
    """A version folder itself, or the highest one under it."""
    folders = [*versions(path), path]
    return next((folder for folder in reversed(folders) if (folder / GRAPH).exists()), None)


def read_info(folder: Path) -> ModelInfo:
    return read_model_info(folder / EXTRA)


def read_export(folder: Path) -> TrainedModel:
    weights = StoredWeights(lambda: _read_weights(folder), lambda: _read_index(folder))
    return TrainedModel(read_info(folder), read_vocabularies(folder / EXTRA), weights, folder)


def _read_index(folder: Path) -> bytes:
    try:
        return (folder / "variables" / "variables.index").read_bytes()
    except FileNotFoundError:
        raise formats.DamagedError(folder / "variables") from None


def _read_weights(folder: Path) -> Weights:
    with without_native_notices():
        import tensorflow as tf

    try:
        reader = tf.train.load_checkpoint(str(folder / "variables" / "variables"))
        found = filter(None, map(STORED_NAME.fullmatch, reader.get_variable_to_shape_map()))
        return {key[1].replace(".S", "/"): reader.get_tensor(key[0]) for key in found}
    except (tf.errors.OpError, ValueError, IndexError):
        raise formats.DamagedError(folder / "variables") from None
