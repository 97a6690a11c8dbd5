"""A published translator as a model of ours, converted the first time that it is named."""

from pathlib import Path

from t2t_keras.files import cached
from t2t_keras.pretrained.source import Source
from t2t_keras.storage.converted import read_converted, write_converted
from t2t_keras.storage.trained import TrainedModel

CACHE_VERSION = 1  # Raise it when the same files should give another model.


def open_published(name: str, cache_dir: str = "") -> TrainedModel:
    """`name` is hf://OWNER/NAME or a folder. For one in the cache, the Hub is not asked."""
    source = Source("", name)
    key = [CACHE_VERSION, _files_as_they_are(source.folder) if source.is_local else name]
    folder = cached(cache_dir, "models", key, lambda into: write_converted(into, _convert(source)))
    return read_converted(folder)


def _convert(source: Source) -> TrainedModel:
    # Late, as a model that is in the cache should open at once.
    from t2t_keras.pretrained.marian import Marian
    from t2t_keras.pretrained.t5 import T5

    kind = source.config().get("model_type", "unknown")
    for family in (T5, Marian):
        if family.model_type == kind:
            return family(source).convert()
    raise source.fault(f"is a {kind} model: give a T5 or a Marian one, such as OPUS-MT's")


def _files_as_they_are(folder: Path) -> list[object]:
    """With the time of the last change, which no copy can set back."""
    states = ((path, path.stat()) for path in sorted(folder.resolve().iterdir()) if path.is_file())
    return [[str(path), state.st_size, state.st_ctime_ns] for path, state in states]
