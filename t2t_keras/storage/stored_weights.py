"""Weights that are read when first used, which on the CTranslate2 engine is mostly never."""

import hashlib
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from t2t_keras.model.weights import Weights
from t2t_keras.storage.formats import DamagedError, read_arrays


class StoredWeights(Mapping[str, np.ndarray]):
    """`checksums` gives those that the file itself keeps of each weight."""

    def __init__(self, read: Callable[[], Weights], checksums: Callable[[], bytes]) -> None:
        self._read, self.checksums = read, checksums

    @cached_property
    def _arrays(self) -> Weights:
        return self._read()

    def forget(self) -> None:
        self.__dict__.pop("_arrays", None)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def in_npz(path: Path) -> StoredWeights:
    def checksums() -> bytes:
        try:
            with zipfile.ZipFile(path) as archive:
                return repr([(each.filename, each.CRC) for each in archive.infolist()]).encode()
        except (FileNotFoundError, zipfile.BadZipFile):
            raise DamagedError(path) from None

    return StoredWeights(lambda: read_arrays(path), checksums)


def fingerprint(weights: Mapping[str, np.ndarray]) -> str:
    """It follows the values, and not a file's name or time."""
    if isinstance(weights, StoredWeights):
        return hashlib.sha256(weights.checksums()).hexdigest()
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + np.ascontiguousarray(weights[name]).tobytes())
    return digest.hexdigest()
