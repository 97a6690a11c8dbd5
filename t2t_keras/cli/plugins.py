"""`--plugin`, for the commands that build a model."""

from dataclasses import dataclass

from t2t_keras.base import plugins
from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.cli.flags import Given, group
from t2t_keras.config.options import Options, option


# Apart from `RunConfig`, so that no folder can have a file run.
@dataclass(frozen=True, kw_only=True)
class PluginFlags(Options):
    """Plug-ins"""

    plugin: tuple[str, ...] = option(
        (), "A Python file that registers a layer, loss, optimiser or metric of yours. Repeatable."
    )


PLUGIN_FLAGS = group(PluginFlags)


def load_plugins(given: Given) -> None:
    if files := given.build(PluginFlags).plugin:
        import_tensorflow_quietly()
        plugins.load(files)
