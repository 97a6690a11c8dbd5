"""`serve`"""

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config import ServerConfig

FLAGS = group(ServerConfig) | PLUGIN_FLAGS


def run(given: Given) -> None:
    given.require("model_dir")
    config = given.build(ServerConfig)
    from t2t_keras.server.running import serve

    serve(config)
