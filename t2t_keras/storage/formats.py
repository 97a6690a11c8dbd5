"""The kinds of file that runs and exports share: versioned JSON and arrays."""

import dataclasses
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import write_json
from t2t_keras.model.weights import Weights

FORMAT_VERSION = 1
CONFIG = "config.json"

Kind = TypeVar("Kind")


class DamagedError(UserError):
    def __init__(self, path: Path | str, cause: object = "") -> None:
        fault = (
            f"damaged ({str(cause).rstrip('.')}): correct it, or"
            if cause
            else "missing or damaged:"
        )
        super().__init__(f"{path} is {fault} restore it from a copy.")
        self.path = path


def write_config(folder: Path, content: Mapping[str, Any]) -> None:
    write_json(folder / CONFIG, {"format_version": FORMAT_VERSION, **content})


def read_config(folder: Path) -> dict[str, Any]:
    content = read_json(folder / CONFIG)
    version = content.pop("format_version", None)
    if not isinstance(version, int):
        raise UserError(
            f"{folder / CONFIG} has no format_version, so it is damaged or was not written by "
            "t2t-keras: restore it from a copy, or give another folder."
        )
    if version > FORMAT_VERSION:
        raise UserError(
            f"{folder / CONFIG} has format version {version} and this release reads up to "
            f"{FORMAT_VERSION}: upgrade t2t-keras."
        )
    return content


def read_config_as(folder: Path, kind: type[Kind]) -> Kind:
    return convert(read_config(folder), kind, folder / CONFIG)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return parse_json(path.read_bytes(), path)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise DamagedError(path) from None


def parse_json(text: bytes, path: Path | str) -> dict[str, Any]:
    try:
        return convert(json.loads(text), dict[str, Any], path)
    except (ValueError, RecursionError) as error:
        raise DamagedError(path, error) from None


def convert(content: Any, kind: type[Kind], path: Path | str) -> Kind:
    """What the file at `path` holds, checked against the annotations of `kind`."""
    try:
        value = msgspec.convert(content, kind, strict=False)
    except (msgspec.ValidationError, UserError, ValueError) as error:
        raise DamagedError(path, error) from None
    except KeyError as error:
        raise DamagedError(path, f"{error} is not known") from None
    for key in _unknown_keys(content, value):
        raise DamagedError(path, f"this release knows no {key!r}")
    return value


def _unknown_keys(content: Any, value: Any) -> Iterator[str]:
    """msgspec passes over these, and a misspelt setting would then fall back to its default."""
    if dataclasses.is_dataclass(value):
        names = {field.name for field in dataclasses.fields(value)}
        for key, each in content.items():
            yield from _unknown_keys(each, getattr(value, key)) if key in names else [key]


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """An .npz file. The values may be variables, which are then copied one at a time."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array.numpy() if hasattr(array, "numpy") else array)


def read_arrays(path: Path) -> Weights:
    """The zip file's checksums catch a cut or changed file."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            return dict(archive)
    except (PermissionError, MemoryError):
        raise
    except Exception:  # Which one depends on the byte that is wrong.
        raise DamagedError(path) from None
