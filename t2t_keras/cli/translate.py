"""`translate`"""

import itertools
import logging
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import MODEL_FLAGS, MODEL_HELP, load_model
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.cli.streams import check_output, is_stream, json_line, open_output, stdin_has_paused
from t2t_keras.config import SamplingConfig
from t2t_keras.documents.formats import SUFFIXES, format_of
from t2t_keras.errors import UserError
from t2t_keras.options import Options, option
from t2t_keras.progress import with_progress

if TYPE_CHECKING:
    from t2t_keras.text.checks import Report

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TranslateFlags(Options):
    """Translating"""

    model_dir: str = option("", MODEL_HELP)
    input: str = option("-", "A text file, a document or a folder of them. - is stdin.")
    output: str = option("-", "The file or folder to write. - is stdout.")
    input_format: str = option(
        "auto", "auto goes by the suffix, and else is lines.", choices=("auto", *SUFFIXES)
    )
    tags: str = option("none", "The inline tags that lines hold.", choices=("none", "xml", "html"))
    glossary: str = option("", "Terms to use: TBX, or any bilingual file.")
    memory: str = option("", "A bilingual file whose exact matches are taken as they are.")
    encoding: str = option("", "Encoding of the input, such as cp1251. Detected when left out.")
    n_best: int | None = option(
        None, "Write each line as a JSON list of this many translations and scores.", least=1
    )


FLAGS = group(TranslateFlags) | MODEL_FLAGS | group(SamplingConfig) | PLUGIN_FLAGS


def run(given: Given) -> None:
    flags = given.build(TranslateFlags)
    given.require("model_dir")
    if given.build(SamplingConfig).sample and given.values.get("beam_size", 1) > 1:
        raise UserError("--sample draws in place of a beam: remove --beam_size, or give --n_best.")
    kind, is_folder = (
        flags.input_format.replace("auto", ""),
        Path(flags.input).expanduser().is_dir(),
    )
    is_document = is_folder or (kind or format_of(flags.input) or "lines") != "lines"
    needs = is_document or flags.glossary or flags.memory or flags.tags != "none"
    if needs and given.values.get("protect") is False:
        raise UserError(
            "Documents, --tags, --glossary and --memory need protection: remove --noprotect."
        )
    report = (
        _translate_documents(given, flags, kind) if is_document else _translate_lines(given, flags)
    )
    report.log()


def _translate_documents(given: Given, flags: TranslateFlags, kind: str) -> "Report":
    if flags.n_best or flags.tags != "none":
        raise UserError(
            "--n_best and --tags are for lines: remove them, or add --input_format=lines."
        )
    source = Path(flags.input).expanduser()
    if flags.output == "-" and (source.is_dir() or "docx" in (kind, format_of(source))):
        raise UserError(f"{source} cannot be printed: give --output.")
    from t2t_keras.translation.translator import Translator

    translator = Translator(load_model(given))
    options = {"glossary": flags.glossary, "memory": flags.memory} | given.of(SamplingConfig)
    with tempfile.TemporaryDirectory() as folder:
        if is_stream(flags.input):  # A document is read more than once.
            data = sys.stdin.buffer.read() if flags.input == "-" else source.read_bytes()
            (source := Path(folder, "input")).write_bytes(data)
        return translator.translate_file(
            source, flags.output, input_format=kind, encoding=flags.encoding, **options
        )


def _translate_lines(given: Given, flags: TranslateFlags) -> "Report":
    from t2t_keras.corpus.lines import read_sentences
    from t2t_keras.text.checks import Report

    check_output(flags.input, flags.output)
    lines: Iterable[str] = read_sentences(flags.input, flags.encoding)
    total = None
    if not is_stream(flags.input):
        total = sum(1 for _ in lines)  # So that a fault in its last line shows before any work.
        lines = _read_again(flags)
    trained = load_model(given)
    from t2t_keras.translation.translator import Translator

    typing = flags.input == "-" and sys.stdin.isatty()
    if typing:
        log.info("Type a sentence and press Enter. Ctrl-D ends.")
    interactive = typing or trained.info.decoding.batch_size == 1
    has_paused = stdin_has_paused if flags.input == "-" else lambda: False
    report = Report()
    results = Translator(trained).stream(
        lines,
        flags.n_best or 1,
        interactive,
        has_paused=has_paused,
        glossary=flags.glossary,
        memory=flags.memory,
        tags=flags.tags.replace("none", ""),
        on_flags=lambda number, found: report.add(f"line {number}", found),
        **given.of(SamplingConfig),
    )
    if flags.output != "-":
        results = with_progress(results, "Translating", total, "lines")
    with open_output(flags.output) as output:
        for best in results:
            listed = [{"translation": text, "score": score} for text, score in best]
            line = json_line(listed) if flags.n_best else best[0].text
            print(line, file=output, flush=True)
    return report


def _read_again(flags: TranslateFlags) -> Iterator[str]:
    from t2t_keras.corpus.charsets import no_notices
    from t2t_keras.corpus.lines import read_sentences

    lines = read_sentences(flags.input, flags.encoding)
    while True:
        with no_notices():
            some = list(itertools.islice(lines, 1000))
        if not some:
            return
        yield from some
