"""What the commands that use a trained model have in common."""

from typing import TYPE_CHECKING

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, Groups, group
from t2t_keras.config import DecodingConfig

if TYPE_CHECKING:
    from t2t_keras.storage.trained import TrainedModel

DECODING_FLAGS: Groups = {
    "Decoding (the model's own settings, unless given)": group(DecodingConfig)["Decoding"]
}


def load_model(given: Given) -> "TrainedModel":
    given.require("model_dir")
    given.build(DecodingConfig)  # A bad value is refused before the slow import.
    import_tensorflow_quietly()
    from t2t_keras.storage.loading import load_trained_model

    return load_trained_model(given.values["model_dir"]).with_decoding(**given.of(DecodingConfig))
