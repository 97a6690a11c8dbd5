"""What the commands that use a trained model have in common."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, Groups, group
from t2t_keras.config import DecodingConfig
from t2t_keras.options import Options, option

if TYPE_CHECKING:
    from t2t_keras.storage.trained import TrainedModel

MODEL_HELP = "A run, an export, hf://OWNER/NAME, or a folder in the Hub's layout."


@dataclass(frozen=True, kw_only=True)
class DirectionFlags(Options):
    """Direction, where the model has several"""

    source_lang: str = option("", "Language to translate from, such as en.")
    target_lang: str = option("", "Language to translate into, such as de.")


def decoding_flags(*without: str) -> Groups:
    fields = [each for each in group(DecodingConfig)["Decoding"] if each.name not in without]
    return {"Decoding (the model's own settings, unless given)": fields}


DECODING_FLAGS = decoding_flags()
MODEL_FLAGS = group(DirectionFlags) | DECODING_FLAGS


def open_given_model(given: Given) -> "TrainedModel":
    """In all its directions, and with its weights still unread."""
    given.require("model_dir")
    given.build(DecodingConfig)  # A bad value is refused before any slow work.
    from t2t_keras.loading import open_model

    return open_model(given.values["model_dir"], given.values.get("cache_dir", ""))


def open_directed_model(given: Given) -> "TrainedModel":
    from t2t_keras.directions import with_direction

    return with_direction(open_given_model(given), **given.of(DirectionFlags))


def load_model(given: Given, **fixed: str) -> "TrainedModel":
    """In the direction and with the decoding settings of the flags, and then those `fixed`."""
    return ready_to_run(open_directed_model(given), **given.of(DecodingConfig) | fixed)


def ready_to_run(trained: "TrainedModel", **decoding: Any) -> "TrainedModel":
    from t2t_keras.translation.engine import engine_name, with_settings

    trained = with_settings(trained, **decoding)
    if engine_name(trained) == "ctranslate2":
        return trained
    if not trained.ctranslate2:  # That one is refused on the next line, and need not wait.
        import_tensorflow_quietly()
    return trained.in_memory()
