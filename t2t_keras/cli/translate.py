"""`translate`"""

import contextlib
import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import MODEL_FLAGS, MODEL_HELP, load_model
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.errors import UserError
from t2t_keras.files import atomic
from t2t_keras.options import Options, option
from t2t_keras.progress import with_progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TranslateFlags(Options):
    """Translating"""

    model_dir: str = option("", MODEL_HELP)
    input: str = option("-", "A text file, one sentence a line. - is stdin.")
    output: str = option("-", "The file to write. - is stdout.")
    encoding: str = option("", "Encoding of the input, such as cp1251. Detected when left out.")
    n_best: int | None = option(
        None, "Write each line as a JSON list of this many translations and scores.", least=1
    )


FLAGS = group(TranslateFlags) | MODEL_FLAGS | PLUGIN_FLAGS


def run(given: Given) -> None:
    from t2t_keras.corpus.lines import read_sentences

    flags = given.build(TranslateFlags)
    given.require("model_dir")
    _check_output(flags)
    lines: Iterable[str] = read_sentences(flags.input, flags.encoding)
    total = None
    if not _is_stream(flags.input):
        lines = list(lines)  # So that a fault in its last line shows before any work.
        total = len(lines)
    trained = load_model(given)
    from t2t_keras.translation.translator import Translator

    typing = flags.input == "-" and sys.stdin.isatty()
    if typing:
        log.info("Type a sentence and press Enter. Ctrl-D ends.")
    interactive = typing or trained.info.decoding.batch_size == 1
    results = Translator(trained).stream(lines, flags.n_best or 1, interactive)
    if flags.output != "-":
        results = with_progress(results, "Translating", total, "lines")
    with _open_output(flags.output) as output:
        for best in results:
            listed = [{"translation": text, "score": score} for text, score in best]
            line = json.dumps(listed, ensure_ascii=False) if flags.n_best else best[0].text
            print(line, file=output, flush=True)


def _is_stream(name: str) -> bool:
    """stdin, or a pipe or device such as /dev/null."""
    path = Path(name).expanduser()
    return name == "-" or path.exists() and not (path.is_file() or path.is_dir())


def _check_output(flags: TranslateFlags) -> None:
    output = Path(flags.output).expanduser()
    if _is_stream(flags.output):
        return
    if output.is_dir():
        raise UserError(f"--output={output} is a folder: give the name of a file.")
    with contextlib.suppress(OSError):  # A file that is not there cannot be overwritten.
        source = sys.stdin.fileno() if flags.input == "-" else Path(flags.input).expanduser()
        if os.path.samestat(os.stat(source), output.stat()):
            raise UserError(f"--output={output} is also the input: give another file.")


@contextlib.contextmanager
def _open_output(name: str) -> Iterator[TextIO]:
    """An earlier file of that name stays until the new one is whole."""
    if name == "-":
        yield sys.stdout
        return
    path = Path(name).expanduser()
    with (
        contextlib.nullcontext(path) if _is_stream(name) else atomic(path.resolve()) as target,
        target.open("w", encoding="utf-8", newline="\n") as file,
    ):
        yield file
