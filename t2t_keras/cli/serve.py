"""`serve`"""

from dataclasses import dataclass

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.options import Options, option
from t2t_keras.config.server import ServerConfig
from t2t_keras.server.startup import serve


@dataclass(frozen=True, kw_only=True)
class ModelFlags(Options):
    """Models"""

    model_dir: tuple[str, ...] = option(
        (), "An export, whose new versions are picked up, or any other model. Repeatable."
    )


FLAGS = group(ModelFlags) | group(ServerConfig) | PLUGIN_FLAGS


def run(given: Given) -> None:
    given.require("model_dir")
    first, *others = given.values["model_dir"]
    config = ServerConfig(
        **given.of(ServerConfig) | {"model_dir": first, "more_model_dirs": others}
    )

    serve(config)
