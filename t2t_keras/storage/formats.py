"""The kinds of file that runs and exports share: versioned JSON and arrays."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from t2t_keras.errors import UserError
from t2t_keras.files import write_json
from t2t_keras.storage.weights import Weights

FORMAT_VERSION = 1
CONFIG = "config.json"


class DamagedError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is missing or damaged: restore it from a copy.")
        self.path = path


def write_config(folder: Path, content: Mapping[str, Any]) -> None:
    write_json(folder / CONFIG, {"format_version": FORMAT_VERSION, **content})


def read_config(folder: Path) -> dict[str, Any]:
    content = read_json(folder / CONFIG)
    version = content.pop("format_version", None)
    if not isinstance(version, int):
        raise UserError(f"{folder / CONFIG} was not written by t2t-keras: give another folder.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{folder} has format version {version} and this release reads up to "
            f"{FORMAT_VERSION}: upgrade t2t-keras."
        )
    return content


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise DamagedError(path) from None


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """An .npz file. The values may be variables, which are then copied one at a time."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array if isinstance(array, np.ndarray) else array.numpy())


def read_arrays(path: Path) -> Weights:
    """The zip file's checksums catch a cut or changed file."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            return dict(archive)
    except (PermissionError, MemoryError):
        raise
    except Exception:  # Which one depends on the byte that is wrong.
        raise DamagedError(path) from None
