"""All the settings of one run, and its folders."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.decoding import PREFIX_HELP, DecodingConfig
from t2t_keras.config.model import ModelConfig
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.config.tasks import MAIN_SCORES, TASKS, check_metric
from t2t_keras.config.training import HardwareConfig, TrainingConfig

EXPORTS = Path("saved_models")
PARTS: dict[str, type[Options]] = {
    "data": DataConfig,
    "model": ModelConfig,
    "training": TrainingConfig,
    "hardware": HardwareConfig,
    "decoding": DecodingConfig,
}


@dataclass(frozen=True, kw_only=True)
class RunConfig(Options):
    """Folders"""

    model_dir: str = option(
        "", "The run's folder, by default runs/FLAGFILE_NAME. If it holds a run, that run resumes."
    )
    export_dir: str = option(
        "",
        "The folder that gets the SavedModel, as its next version. By default "
        "saved_models/RUN_NAME.",
    )
    save_to: str = option(
        "", "A URL, such as s3://BUCKET/NAME, that keeps a copy of the run to resume from."
    )
    init_from: str = one_input(
        "",
        "The base model to fine-tune: a run, a SavedModel, hf://OWNER/NAME, or a folder "
        "downloaded from the Hugging Face Hub.",
    )
    prefix: str = option("", PREFIX_HELP)
    card_note: tuple[str, ...] = option(
        (), "A paragraph for the model card, such as a credit or a limit. Repeatable."
    )
    export: bool = option(True, "Export a SavedModel when training ends.")
    data: DataConfig = field(default_factory=DataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    hardware: HardwareConfig = field(default_factory=HardwareConfig)
    decoding: DecodingConfig = field(default_factory=DecodingConfig)
    # A setting at its default takes the stored run's or the parent's value unless it is named here.
    given: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.decoding.check_task(self.data.task)
        if self.init_from and self.data.vocab_from:
            raise UserError("--init_from brings its own vocabulary: remove --vocab_from.")
        if self.prefix and self.data.directions:
            raise UserError(
                "--prefix cannot be combined with --language_pairs: remove one of them."
            )
        check_metric(self.training.metric, self.data.task)
        is_warm = self.model.encoder_from or self.model.decoder_from
        if is_warm and not TASKS[self.data.task].target_is_text:
            raise UserError(
                "A parser has its own vocabulary: remove --encoder_from and --decoder_from."
            )

    @property
    def metric(self) -> str:
        """The score that validation goes by."""
        return self.training.metric or MAIN_SCORES[self.data.task]

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """From settings by the names of their flags. Other names are passed over."""

        def own(kind: type[Options]) -> dict[str, Any]:
            return {each.name: values[each.name] for each in fields(kind) if each.name in values}

        return cls.from_dict(own(cls) | {name: own(part) for name, part in PARTS.items()})

    def values(self) -> dict[str, Any]:
        """Every setting, by the name of its flag."""
        values = self.to_dict()
        del values["given"]
        for name in PARTS:
            values |= values.pop(name)
        return values

    def asked(self) -> dict[str, Any]:
        """The settings that count as given, and so beat a stored run's and a parent's."""
        defaults = RunConfig().values()
        return {
            name: value
            for name, value in self.values().items()
            if value != defaults[name] or name in self.given
        }

    def to_flags(self) -> list[str]:
        """The command that asks for the same. An empty value takes a setting back."""
        flags = []
        for name, value in self.asked().items():
            if isinstance(value, bool):
                flags.append(f"--{name}" if value else f"--no{name}")
            elif value in (None, ()):
                flags.append(f"--{name}=")
            else:
                values = value if isinstance(value, tuple) else [value]
                flags += [f"--{name}={each}" for each in values]
        return flags


def default_model_dir(name: str = "default") -> Path:
    return Path("runs") / name


def default_export_dir(model_dir: str | Path) -> Path:
    if str(model_dir).startswith("hf:/"):
        return EXPORTS / Path(str(model_dir).partition("@")[0]).name
    folder = Path(model_dir).resolve()
    is_ctranslate2 = (folder / "model.bin").exists() and folder.name.isdecimal()
    is_version = is_ctranslate2 or (folder / "saved_model.pb").exists()
    return EXPORTS / (folder.parent if is_version else folder).name
