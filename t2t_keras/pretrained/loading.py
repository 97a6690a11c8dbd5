"""What a MODEL is: the value of `--init_from`, and of a `--model_dir` that is only read."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cached, refuse_url
from t2t_keras.pretrained.marian import Marian
from t2t_keras.pretrained.source import HUB, Source
from t2t_keras.pretrained.t5 import T5
from t2t_keras.storage import ctranslate2
from t2t_keras.storage.checkpoints import STATE, WEIGHTS
from t2t_keras.storage.ensembles import ensemble
from t2t_keras.storage.exports import find_export, read_export, versions
from t2t_keras.storage.formats import CONFIG, read_json
from t2t_keras.storage.published_cache import read_converted, write_converted
from t2t_keras.storage.runs import RunFolder, checkpoint_at
from t2t_keras.storage.tokeniser_check import require_own_tokeniser
from t2t_keras.storage.trained import TrainedModel


def open_model(name: str | Path, cache_dir: str = "", flag: str = "model_dir") -> TrainedModel:
    """A run, a checkpoint, an export's version or its parent, hf://OWNER/NAME or a Hub's folder."""
    model = dataclasses.replace(_read_model(name, cache_dir, flag), cache_dir=cache_dir)
    require_own_tokeniser(model, name)
    # A model drops sentences from a longer text, so only its caller can ask for whole lines.
    return model.with_decoding(split_sentences=model.info.decoding.split_sentences or None)


def open_ensemble(
    names: str | Path | Sequence[str | Path],
    directed: Callable[[TrainedModel], TrainedModel],
    cache_dir: str = "",
) -> TrainedModel:
    """One model or several as one. `directed` gives each in the direction that is wanted."""
    names = [names] if isinstance(names, str | os.PathLike) else list(names)
    if not names:
        raise UserError("The list of models is empty: give at least one.")
    members = {str(name): open_model(name, cache_dir) for name in names}
    for name, model in members.items():
        try:
            members[name] = directed(model)
        except UserError as error:
            if len(members) == 1:
                raise
            raise UserError(f"{name}: {error}") from None
    return ensemble(members)


def _read_model(name: str | Path, cache_dir: str, flag: str) -> TrainedModel:
    if hub_name := on_hub(name):
        return open_published(hub_name, cache_dir)
    refuse_url(flag, name, f"copy the model to this machine, or give {HUB}OWNER/NAME")
    path = Path(name).expanduser()
    if found := checkpoint_at(path):
        run, checkpoint = found
        return run.checkpoint_model(checkpoint)
    if not path.is_dir():
        mend = f"the folder of a run or of an export, or {HUB}OWNER/NAME for the Hugging Face Hub"
        raise UserError(f"{path} is not a folder: give {mend}.")
    for folder in (path, *versions(path)[-1:]):
        if (folder / ctranslate2.MODEL).exists():
            return ctranslate2.read_export(folder)
    if RunFolder(path).exists():
        if "model_type" in read_json(path / CONFIG):
            return open_published(str(path), cache_dir)
        return RunFolder(path).trained_model()
    if export := find_export(path):
        return read_export(export)
    if (path / WEIGHTS).exists() and (path / STATE).exists():
        raise UserError(
            f"{path} is a checkpoint without its run, which has the vocabulary and the settings: "
            "put it back as RUN/checkpoints/step-N."
        )
    raise UserError(f"{path} holds no checkpoint and no export: give a folder that train wrote.")


def on_hub(name: str | Path) -> str:
    """hf://OWNER/NAME, also where a `Path` has made one slash of the two. Else ""."""
    scheme, _, rest = str(name).partition(":/")
    return HUB + rest.strip("/") if scheme == "hf" else ""


FAMILIES = (T5, Marian)
CACHE_VERSION = 2  # Raise it when the same files should give another model.


def open_published(name: str, cache_dir: str = "") -> TrainedModel:
    """`name` is hf://OWNER/NAME or a folder. For one in the cache, the Hub is not asked."""
    source = Source("", name)
    key = [CACHE_VERSION, _files_as_they_are(source.folder) if source.is_local else name]
    folder = cached(cache_dir, "models", key, lambda into: write_converted(into, _convert(source)))
    return read_converted(folder)


def _convert(source: Source) -> TrainedModel:
    kind = source.config().get("model_type", "unknown")
    for family in FAMILIES:
        if family.model_type == kind:
            return family(source).convert()
    raise source.fault(f"is a {kind} model: give a T5 or a Marian one, such as OPUS-MT's")


def _files_as_they_are(folder: Path) -> list[object]:
    """With the time of the last change, which no copy can set back."""
    states = ((path, path.stat()) for path in sorted(folder.resolve().iterdir()) if path.is_file())
    return [[str(path), state.st_size, state.st_ctime_ns] for path, state in states]
