"""`serve`"""

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.server import ServerConfig
from t2t_keras.server.startup import serve

FLAGS = group(ServerConfig) | PLUGIN_FLAGS


def run(given: Given) -> None:
    given.require("model_dir")
    serve(given.build(ServerConfig))
