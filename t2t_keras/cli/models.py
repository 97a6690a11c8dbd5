"""What the commands that use a trained model have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, Groups, group
from t2t_keras.config.decoding import PREFIX_HELP, DecodingConfig
from t2t_keras.config.options import Options, option
from t2t_keras.engines.choice import engine_name, with_settings
from t2t_keras.pretrained.loading import open_ensemble
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.trained import TrainedModel

MODEL_HELP = "A run, a checkpoint, an export, or a Hugging Face model: hf://OWNER/NAME or a folder."
ENSEMBLE_HELP = f"{MODEL_HELP} Repeat it for an ensemble."


@dataclass(frozen=True, kw_only=True)
class DirectionFlags(Options):
    """Direction, where the model has several"""

    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")
    prefix: str = option("", PREFIX_HELP)


def decoding_flags(*without: str) -> Groups:
    fields = [each for each in group(DecodingConfig)["Decoding"] if each.name not in without]
    return {"Decoding (the model's own settings, unless given)": fields}


DECODING_FLAGS = decoding_flags()
PREFIX_FLAGS = group(DirectionFlags, ("prefix",))  # Beside the languages of `ReadConfig`.
MODEL_FLAGS = group(DirectionFlags) | DECODING_FLAGS


def open_given_model(
    given: Given, directed: Callable[..., TrainedModel] = with_direction
) -> TrainedModel:
    """As `directed` gives it for the languages of the flags, and with its weights still unread."""
    given.require("model_dir")
    given.build(DecodingConfig)  # A bad value is refused before any slow work.
    return open_ensemble(
        given.values["model_dir"],
        lambda model: directed(model, **given.of(DirectionFlags)),
        given.values.get("cache_dir", ""),
    )


def load_model(given: Given, **fixed: str) -> TrainedModel:
    """In the direction and with the decoding settings of the flags, and then those `fixed`."""
    return ready_to_run(open_given_model(given), **given.of(DecodingConfig) | fixed)


def ready_to_run(trained: TrainedModel, **decoding: Any) -> TrainedModel:

    trained = with_settings(trained, **decoding)
    if engine_name(trained) == "ctranslate2":
        return trained
    if not trained.ctranslate2:  # That one is refused on the next line, and need not wait.
        import_tensorflow_quietly()
    return trained.in_memory()
