"""Where a run's settings come from: what is asked, then the stored run, then the parent.

`make_request` says which run is meant and what is asked of it. Once that run's folder is locked,
`resolve` gives the settings that it trains with and stores. Nothing changes them after that.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cache_root, refuse_url
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.run import RunConfig, default_model_dir
from t2t_keras.corpus.multilingual import refuse_files_of_other_languages
from t2t_keras.storage.copies import inherited_places, own_export_dir
from t2t_keras.storage.remote import Remote
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.languages import closeness
from t2t_keras.training.parent import open_parent

Values = Mapping[str, Any]  # Settings, by the names of their flags.

# A run resumes on the devices that are there today.
DEVICE_SETTINGS = ("strategy", "num_replicas", "tpu")

log = logging.getLogger(__name__)


class Resolved(NamedTuple):
    config: RunConfig
    parent: TrainedModel | None  # Of a new run with `init_from`.


def make_request(asked: Values) -> RunConfig:
    """What is asked, with its folders. If it names no data, the stored run fills in the rest."""
    refuse_urls(asked)
    folder = RunFolder(Path(asked.get("model_dir") or default_model_dir()).expanduser())
    # A teacher's pairs may be all the data of a new run.
    begins_with_teacher = asked.get("teacher") and not folder.exists()
    has_data = asked.get("train_data") or asked.get("dataset") or begins_with_teacher
    values = {**({} if has_data else _stored(folder, asked)), **asked}
    if values.get("train_data"):
        values["dataset"] = ""
    if "batch_tokens" in asked and "batch_sentences" not in asked:
        values["batch_sentences"] = None
    values["model_dir"] = str(folder.path)
    export_dir = values.get("export_dir") or own_export_dir(folder.path)
    values["export_dir"] = str(Path(export_dir).expanduser())
    return RunConfig.from_values(values | {"given": sorted(asked)})


def resolve(request: RunConfig, earlier: RunConfig | None = None) -> Resolved:
    """`earlier` is of the run to resume, which has what it inherited and needs no parent."""
    if earlier:
        return Resolved(_resumed(request, earlier), None)
    if not request.init_from:
        return Resolved(RunConfig.from_values(request.asked()), None)
    parent = open_parent(request)
    info = parent.info
    inherited = _inherited(request, info.direction, info.max_length, info.decoding)
    values = inherited | request.asked()
    if info.prefix and not request.data.directions:
        values["prefix"] = info.prefix
        if not info.translates:  # Only a translation's source is masked.
            values["train_with_masks"] = False
    config = RunConfig.from_values(values)
    refuse_files_of_other_languages(config.data)
    return Resolved(config, parent)


def refuse_urls(values: Values) -> None:
    for flag in ("model_dir", "export_dir"):
        fix = "give a folder on this machine, and --save_to=URL for a copy there"
        refuse_url(flag, values.get(flag, ""), fix)
    cache_root(values.get("cache_dir", ""))  # It refuses a URL too.


def _stored(folder: RunFolder, asked: Values) -> dict[str, Any]:
    if asked.get("save_to") and not folder.exists():
        remote = Remote(asked["save_to"], folder)
        with folder.locked():
            remote.fetch()
    if not folder.exists():
        raise UserError(
            "There is nothing to train on: give --train_data=SOURCE_FILE,TARGET_FILE, one "
            "bilingual file, --dataset, or the --model_dir of a run to resume."
        )
    stored = folder.info().settings.values() | inherited_places(folder, asked)
    return {name: value for name, value in stored.items() if name not in DEVICE_SETTINGS}


def _resumed(request: RunConfig, earlier: RunConfig) -> RunConfig:
    data = earlier.data
    inherited = {"data_seed": data.data_seed, "vocab_from": data.vocab_from}
    if request.init_from and earlier.init_from:
        inherited |= _inherited(request, data.direction, data.max_length, earlier.decoding)
        inherited["prefix"] = earlier.prefix
    # A change is not refused, as `small.flags` has gained --protect since some runs began.
    masks = earlier.data.train_with_masks
    if masks != request.data.train_with_masks:
        log.info(f"The run keeps training {'with' if masks else 'without'} --protect, as it began.")
    return RunConfig.from_values(inherited | request.asked() | {"train_with_masks": masks})


def _inherited(
    request: RunConfig, direction: Direction, max_length: int, decoding: DecodingConfig
) -> dict[str, Any]:
    values = decoding.to_dict() | {"max_length": max_length}
    if decoding.engine == "ctranslate2" and request.model.window:
        values["engine"] = "auto"  # That engine has no window, and the user did not ask for it.
    # One given language may turn the model around, and then the other is not the parent's.
    opposite = zip(request.data.direction, direction.reverse, strict=True)
    is_turned = any(asked and own and closeness(asked, own) for asked, own in opposite)
    if is_turned or request.data.directions:
        return values
    return values | {"source_lang": direction.source, "target_lang": direction.target}
