"""`attention`"""

from dataclasses import dataclass
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import MODEL_HELP, DirectionFlags, decoding_flags, load_model
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.evaluation.pictures import write_picture
from t2t_keras.translation.translator import Translator


@dataclass(frozen=True, kw_only=True)
class AttentionFlags(Options):
    """Drawing"""

    model_dir: str = one_input("", MODEL_HELP)
    text: str = one_input("", "The sentence to draw.")
    translation: str = option("", "Draw this translation of the text, in place of the model's own.")
    output: tuple[str, ...] = option(
        (), "A .png, .svg or .html file to write, by default attention.html. Repeatable."
    )


FLAGS = (
    group(AttentionFlags)
    | group(DirectionFlags)
    | decoding_flags("engine", "quantization", "protect")
)
FLAGS |= PLUGIN_FLAGS


def run(given: Given) -> None:
    given.require("model_dir", "text")
    flags = given.build(AttentionFlags)
    paths = [Path(name).expanduser() for name in flags.output or ["attention.html"]]
    for path in paths:
        if path.suffix.lower() not in (".png", ".svg", ".html"):
            raise UserError(f"--output={path} is not allowed: end it in .png, .svg or .html.")
    trained = load_model(given, engine="tensorflow")  # The other engine gives only one layer.

    attention = Translator(trained).attention(flags.text, flags.translation or None)
    for path in paths:
        write_picture(attention, path)
        print(path)
