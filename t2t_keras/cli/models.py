"""What the commands that use a trained model have in common."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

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


DECODING_FLAGS: Groups = {
    "Decoding (the model's own settings, unless given)": group(DecodingConfig)["Decoding"]
}
MODEL_FLAGS = group(DirectionFlags) | DECODING_FLAGS


def load_model(given: Given) -> "TrainedModel":
    given.require("model_dir")
    given.build(DecodingConfig)  # A bad value is refused before the slow import.
    import_tensorflow_quietly()
    from t2t_keras.loading import load_trained_model

    trained = load_trained_model(given.values["model_dir"], **given.of(DirectionFlags))
    return trained.with_decoding(**given.of(DecodingConfig))
