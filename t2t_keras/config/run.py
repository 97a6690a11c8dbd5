"""All the settings of one run, and its folders."""

from dataclasses import dataclass, field
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.model import ModelConfig
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.config.tasks import TASKS
from t2t_keras.config.training import HardwareConfig, TrainingConfig

EXPORTS = Path("saved_models")


@dataclass(frozen=True, kw_only=True)
class RunConfig(Options):
    """Folders"""

    model_dir: str = option("", "The run's folder, resumed if it exists: runs/FLAGFILE_NAME.")
    export_dir: str = option("", "The next free version goes under it: saved_models/RUN_NAME.")
    save_to: str = option(
        "", "A URL, such as s3://BUCKET/NAME, that keeps a copy of the run to resume from."
    )
    init_from: str = one_input(
        "", "The model to fine-tune: a run, a SavedModel, hf://OWNER/NAME or a Hub's folder."
    )
    card_note: tuple[str, ...] = option(
        (), "A paragraph for the model card, such as a credit or a limit. Repeatable."
    )
    export: bool = option(True, "End with a SavedModel.")
    data: DataConfig = field(default_factory=DataConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    hardware: HardwareConfig = field(default_factory=HardwareConfig)
    decoding: DecodingConfig = field(default_factory=DecodingConfig)
    # With `init_from`, a setting at its default takes the parent's value unless it is named here.
    given: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.decoding.check_task(self.data.task)
        is_warm = self.model.encoder_from or self.model.decoder_from
        if is_warm and not TASKS[self.data.task].target_is_text:
            raise UserError(
                "A parser has its own pieces: remove --encoder_from and --decoder_from."
            )

    def to_flags(self) -> list[str]:
        """With `init_from`, a default is named only if it was given, as it beats the parent's."""
        flags = [flag for flag in super().to_flags() if not flag.startswith("--given=")]
        if not self.init_from:
            return flags
        defaults = [f"--max_length={DataConfig.max_length}", *DecodingConfig().to_flags()]
        unasked = [flag for flag in defaults if flag[2:].partition("=")[0] not in self.given]
        switches = [
            f"--{'' if value else 'no'}{name}"
            for name, value in self.decoding.to_dict().items()
            if isinstance(value, bool) and name in self.given
        ]
        return [flag for flag in flags if flag not in unasked] + switches


def default_model_dir(name: str = "default") -> Path:
    return Path("runs") / name


def default_export_dir(model_dir: str | Path) -> Path:
    if str(model_dir).startswith("hf:/"):
        return EXPORTS / Path(str(model_dir).partition("@")[0]).name
    folder = Path(model_dir).resolve()
    is_ctranslate2 = (folder / "model.bin").exists() and folder.name.isdecimal()
    is_version = is_ctranslate2 or (folder / "saved_model.pb").exists()
    return EXPORTS / (folder.parent if is_version else folder).name
