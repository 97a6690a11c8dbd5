"""`train`"""

import dataclasses
import shlex
from pathlib import Path
from typing import Any

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.data import DataConfig
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import ModelConfig
from t2t_keras.config.options import Options
from t2t_keras.config.run import RunConfig, default_model_dir
from t2t_keras.config.tasks import LABELS
from t2t_keras.config.training import HardwareConfig, TrainingConfig
from t2t_keras.storage.copies import inherited_places
from t2t_keras.storage.remote import Remote
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.folders import refuse_urls
from t2t_keras.training.signals import Interrupted

PARTS: dict[str, type[Options]] = {
    "data": DataConfig,
    "model": ModelConfig,
    "training": TrainingConfig,
    "hardware": HardwareConfig,
    "decoding": DecodingConfig,
}
FLAGS = group(RunConfig) | {k: v for part in PARTS.values() for k, v in group(part).items()}
FLAGS |= PLUGIN_FLAGS


def run(given: Given) -> int:
    config = make_config(given)
    plugins.require(plugins.plugged_in(config.model, config.training))  # Before the slow import.
    import_tensorflow_quietly()
    from t2t_keras.training.run import train

    try:
        result = train(config)
    except Interrupted as stop:
        return 128 + stop.signal_number
    if result:
        scores = ", ".join(f"{LABELS[name]} {value:.2f}" for name, value in result.scores.items())
        split = "Dev" if config.data.test_on_dev else "Test"
        print(f"{split} {scores}, after training on {result.corpus}")
        for key, own in result.directions.items():
            print(f"  {key}: " + ", ".join(f"{LABELS[n]} {value:.2f}" for n, value in own.items()))
        if result.test_tokenized_bleu is not None:
            print(f"Paper-style BLEU {result.test_tokenized_bleu:.2f}, to set beside its Table 2")
        if result.parent_scores:
            print(f"\n{'':6}{'parent':>8}{'tuned':>8}{'gain':>8}")
            for name, new in result.scores.items():
                old = result.parent_scores[name]
                print(f"{LABELS[name]:6}{old:8.2f}{new:8.2f}{new - old:+8.2f}")
            print()
        print(f"Signature: {result.signature}")
        if result.export:
            print(f"Exported to {result.export}. To translate what you type:")
            source, target = config.data.directions[0] if result.directions else ("", "")
            direction = f" --source_lang={source} --target_lang={target}" * bool(source)
            print(f"  t2t-keras translate --model_dir={shlex.quote(result.export)}{direction}")
        elif config.export:
            print("Not exported, as TF Text is missing. Where it is installed, run:")
            print(f"  t2t-keras export --model_dir={shlex.quote(result.model_dir)}")
    return 0


def make_config(given: Given) -> RunConfig:

    settings = given.of(RunConfig)
    refuse_urls(settings.get("model_dir", ""), settings.get("export_dir", ""))
    if not settings.get("model_dir"):
        names = [path.stem for path in given.flagfiles[-1:]]
        settings["model_dir"] = str(default_model_dir(*names))
    parts = {name: given.of(part) for name, part in PARTS.items()}
    if settings.get("init_from"):
        settings["given"] = tuple(given.values)
    if given.on_command_line & {"batch_tokens", "batch_sentences"} == {"batch_tokens"}:
        parts["training"]["batch_sentences"] = None
    data = parts["data"]
    if "dataset" in given.on_command_line and "train_data" not in given.on_command_line:
        data.pop("train_data", None)
    if data.get("train_data"):
        data["dataset"] = ""
    elif not data.get("dataset") and not _begins_with_teacher(data, settings["model_dir"]):
        earlier = _earlier_settings(settings["model_dir"], settings)
        settings = earlier | {"given": tuple(given.values)} | settings
        parts = {name: earlier[name] | values for name, values in parts.items()}
    return RunConfig.from_dict(settings | parts)


def _begins_with_teacher(data: dict[str, Any], model_dir: str) -> bool:
    """A teacher's pairs may be all the data of a new run."""

    return "teacher" in data and not RunFolder(Path(model_dir).expanduser()).exists()


def _earlier_settings(model_dir: str, given: dict[str, Any]) -> dict[str, Any]:
    """A command that names no data goes on with the run's own settings, on today's devices."""

    folder = RunFolder(Path(model_dir).expanduser())
    if given.get("save_to") and not folder.exists():
        remote = Remote(given["save_to"], folder)
        with folder.locked():
            remote.fetch()
    if not folder.exists():
        raise UserError(
            "There is nothing to train on: give --train_data=SOURCE_FILE,TARGET_FILE, one "
            "bilingual file, --dataset, or the --model_dir of a run to resume."
        )
    settings = folder.info().settings
    hardware = HardwareConfig(
        micro_batch_tokens=settings.hardware.micro_batch_tokens,
        precision=settings.hardware.precision,
        deterministic=settings.hardware.deterministic,
    )
    return dataclasses.replace(settings, hardware=hardware).to_dict() | inherited_places(
        folder, given
    )
