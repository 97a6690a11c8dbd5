"""The `t2t-keras` command: picks a command, and turns a user's mistake into one line."""

import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from t2t_keras.base.errors import UserError, naming_lack_of_memory
from t2t_keras.cli import flags
from t2t_keras.cli.console import log_to_stderr, quiet_tensorflow
from t2t_keras.cli.plugins import load_plugins

# Each is a module of this package with `FLAGS` and `run`, and imports nothing heavy until it runs.
COMMANDS = {
    "train": "Train a translator on parallel text, score it and export it.",
    "translate": "Translate lines of text, a document, or a folder of them.",
    "sync": "Keep a project's files translated, without replacing what people wrote.",
    "evaluate": "Score translations, or a model, with BLEU and chrF, and trees with F1.",
    "score": "Print how likely a model finds each pair of a corpus.",
    "export": "Write a run as a SavedModel for TF Serving, or for CTranslate2.",
    "serve": "Serve models: TF Serving's, DeepL's and LibreTranslate's protocols, and a page.",
    "corpus": "Print the pairs of a corpus as they are read, and check them.",
    "sweep": "Train each variant of a sweep file, and compare them.",
    "compare": "Compare runs, in a table and an HTML report.",
    "attention": "Draw every layer and head of attention for a sentence.",
}
HELP = {"--help", "-h", "-help", "--helpfull"}

log = logging.getLogger(__name__)


def main(command: str | None = None) -> NoReturn:
    """Run `command`, or the one that the first argument names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # UTF-8 and LF, whatever the locale.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    sys.exit(run(([command] if command else []) + sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    with log_to_stderr():
        try:
            status = _dispatch(arguments)
            sys.stdout.flush()
            return status
        except UserError as error:
            log.error(error)
            return 2
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            log.error(f"{place}{error.strerror or error}. Check the path, its rights and its disk.")
            return 2
        except KeyboardInterrupt:
            return 130


def _dispatch(arguments: Sequence[str]) -> int:
    if not arguments or arguments[0] in HELP:
        rows = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
        print(f"usage: t2t-keras COMMAND [--help] [--version] [OPTION...]\n\n{rows}")
        return 0
    name, *rest = arguments
    if "--version" in arguments:
        print(f"t2t-keras {version('t2t-keras')}")
        return 0
    if name not in COMMANDS:
        raise UserError(f"There is no command {name!r}: give one of {', '.join(COMMANDS)}.")
    command = importlib.import_module(f"t2t_keras.cli.{name}")
    takes = getattr(command, "ARGUMENTS", "")
    if HELP & set(rest):
        usage = f"usage: t2t-keras {name} [--flagfile=FILE] [OPTION...] {takes}"
        print(f"{usage.strip()}\n\n{COMMANDS[name]}")
        print(flags.help_text(command.FLAGS))
        return 0
    if hasattr(command, "with_defaults"):
        rest = command.with_defaults(rest)
    given = flags.parse(rest, command.FLAGS, bool(takes))
    quiet_tensorflow()
    load_plugins(given)
    known = {field.name for fields in command.FLAGS.values() for field in fields}
    lower = "lower --batch_size or --beam_size, or " * ("batch_size" in known)
    with naming_lack_of_memory(f"{lower}stop what else uses this machine's or its GPU's memory."):
        return command.run(given) or 0
