"""`export`"""

from dataclasses import dataclass
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import refuse_url
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import MODEL_HELP, DirectionFlags, decoding_flags, open_given_model
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.engines.choice import with_settings
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.storage.copies import own_export_dir
from t2t_keras.storage.directions import with_direction, with_directions
from t2t_keras.storage.trained import TrainedModel


@dataclass(frozen=True, kw_only=True)
class ExportFlags(Options):
    """Exporting"""

    model_dir: str = one_input("", MODEL_HELP)
    export_dir: str = option(
        "",
        "The folder that gets the new version. By default saved_models/RUN_NAME, or "
        "saved_models/RUN_NAME_ctranslate2.",
    )
    format: str = option(
        "saved_model", "saved_model is for TF Serving.", choices=("saved_model", "ctranslate2")
    )
    quantization: str = option(
        "float32", "The type of a CTranslate2 model's weights.", choices=("float32", "int8")
    )


FLAGS = group(ExportFlags) | group(DirectionFlags) | decoding_flags("quantization") | PLUGIN_FLAGS


def run(given: Given) -> None:
    flags = given.build(ExportFlags)
    if flags.format == "saved_model" and flags.quantization != "float32":
        raise UserError(f"--quantization={flags.quantization} needs --format=ctranslate2: add it.")
    if flags.format == "ctranslate2" and given.values.get("engine") == "tensorflow":
        raise UserError("A CTranslate2 export runs on that engine alone: remove --engine.")
    refuse_url("export_dir", flags.export_dir)

    trained = open_given_model(given, _directed)
    decoding = {k: v for k, v in given.of(DecodingConfig).items() if k != "quantization"}
    trained = with_settings(trained, **decoding).in_memory()
    chosen, default = Path(flags.export_dir).expanduser(), own_export_dir(flags.model_dir)
    if flags.format == "ctranslate2":
        # Apart from the SavedModels, where a server would take it for their newest version.
        export_dir = chosen if flags.export_dir else Path(f"{default}_ctranslate2")
        print(export_ctranslate2(trained, export_dir, flags.quantization))
    else:
        import_tensorflow_quietly()
        from t2t_keras.export.saved_model import export_saved_model

        print(export_saved_model(trained, chosen if flags.export_dir else default))


def _directed(model: TrainedModel, **languages: str) -> TrainedModel:
    return (with_direction if model.is_published else with_directions)(model, **languages)
