"""`translate`"""

import logging
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import refuse_url
from t2t_keras.base.progress import with_progress
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import ENSEMBLE_HELP, MODEL_FLAGS, open_given_model, ready_to_run
from t2t_keras.cli.plugins import PLUGIN_FLAGS
from t2t_keras.cli.streams import is_stream, json_line, open_output, stdin_has_paused
from t2t_keras.config.decoding import DecodingConfig, SamplingConfig
from t2t_keras.config.options import Options, one_input, option
from t2t_keras.formats.lines import read_sentences
from t2t_keras.formats.registry import SUFFIXES, format_to_translate
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.accelerators import marks_in
from t2t_keras.translation.files import check_output
from t2t_keras.translation.glossary_and_memory import files_of
from t2t_keras.translation.report import Details, Report
from t2t_keras.translation.review import check_review, write_review
from t2t_keras.translation.translator import Translator

STDIN_DESCRIPTOR = 0
SHOWN_DETAILS = ("source", "translation", "confidence", "origin", "flags")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TranslateFlags(Options):
    """Translating"""

    model_dir: tuple[str, ...] = option((), ENSEMBLE_HELP)
    input: str = one_input("-", "A text file, a document or a folder of them. - is stdin.")
    output: str = option("-", "The file or folder to write. - is stdout.")
    overwrite: bool = option(False, "Replace documents that exist at --output, and a CSV --review.")
    input_format: str = option(
        "auto", "The input's format. auto goes by its suffix.", choices=("auto", *SUFFIXES)
    )
    tags: str = option(
        "none", "The kind of markup in plain lines.", choices=("none", "xml", "html")
    )
    glossary: tuple[str, ...] = option(
        (), "Required terms, in TBX or any bilingual file. Repeatable."
    )
    memory: tuple[str, ...] = option(
        (),
        "A translation memory: exact matches are reused, and others guide the model. Repeatable.",
    )
    details: bool = option(
        False, "Print JSON lines with each translation's confidence and warnings."
    )
    review: str = option(
        "", "List the translations, least confident first, in this .html or .csv file."
    )
    encoding: str = option("", "Encoding of the input, such as cp1251. Detected when left out.")
    n_best: int | None = option(
        None, "Write each line as a JSON list of this many translations and scores.", least=1
    )

    @property
    def is_judged(self) -> bool:
        return self.details or bool(self.review)


FLAGS = group(TranslateFlags) | MODEL_FLAGS | group(SamplingConfig) | PLUGIN_FLAGS


def run(given: Given) -> None:
    flags = given.build(TranslateFlags)
    given.require("model_dir")
    if given.build(SamplingConfig).sample and given.values.get("beam_size", 1) > 1:
        raise UserError(
            "--sample uses no beam: remove --beam_size, and give --n_best for several draws."
        )
    if flags.is_judged and flags.n_best:
        raise UserError("--details and --review are for the best translation: remove --n_best.")
    refuse_url("output", flags.output)
    trained = open_given_model(given)
    kind, source = flags.input_format.replace("auto", ""), Path(flags.input).expanduser()
    if not (kind or source.is_dir()):
        kind = format_to_translate(source, trained.info.source_lang)
    is_document = source.is_dir() or kind != "lines"
    needs = is_document or flags.glossary or flags.memory or flags.is_judged or flags.tags != "none"
    if needs and given.values.get("protect") is False:
        raise UserError(
            "Documents, --tags, --glossary, --memory, --details and --review need protection: "
            "remove --noprotect."
        )
    output = Path(flags.output).expanduser()
    if not (source.is_dir() or is_stream(flags.output)):
        check_output(output, _inputs(given, flags), kind, flags.overwrite)
    if flags.review:
        review = Path(flags.review).expanduser()
        check_review(review, _inputs(given, flags), [output], flags.overwrite)
    if is_document:
        report = _translate_documents(trained, given, flags, kind)
        for details in report.details if flags.details else ():
            print(_as_json(details, place=details.place))
    else:
        report = _translate_lines(trained, given, flags)
        if flags.review:
            write_review(report.details, review)
    report.log()


def _as_json(details: Details, **more: str) -> str:
    fields = {name: getattr(details, name) for name in SHOWN_DETAILS}
    return json_line(fields | {"confidence": round(details.confidence, 3)} | more)


def _inputs(given: Given, flags: TranslateFlags) -> list[Path | int]:
    source = STDIN_DESCRIPTOR if flags.input == "-" else Path(flags.input).expanduser()
    plugins = (Path(name).expanduser() for name in given.values.get("plugin", ()))
    models = (path for name in flags.model_dir for path in Path(name).expanduser().rglob("*"))
    return [source, *files_of(flags.glossary, flags.memory), *given.flagfiles, *plugins, *models]


def _translate_documents(
    trained: TrainedModel, given: Given, flags: TranslateFlags, kind: str
) -> Report:
    if flags.n_best or flags.tags != "none":
        raise UserError(
            "--n_best and --tags are for lines: remove them, or add --input_format=lines."
        )
    source = Path(flags.input).expanduser()
    if flags.output == "-" and (source.is_dir() or kind == "docx"):
        raise UserError(f"{source} cannot be printed: give --output.")
    if flags.output == "-" and flags.details:
        raise UserError("--details prints to stdout, so the translated file cannot: give --output.")

    translator = Translator(ready_to_run(trained, **given.of(DecodingConfig)))
    options = {"glossary": flags.glossary, "memory": flags.memory, "overwrite": flags.overwrite}
    options |= {"details": flags.details, "review": flags.review, **given.of(SamplingConfig)}
    with tempfile.TemporaryDirectory() as folder:
        if is_stream(flags.input):  # A document is read more than once.
            data = sys.stdin.buffer.read() if flags.input == "-" else source.read_bytes()
            (source := Path(folder, "input")).write_bytes(data)
        return translator.translate_file(
            source, flags.output, input_format=kind, encoding=flags.encoding, **options
        )


def _translate_lines(trained: TrainedModel, given: Given, flags: TranslateFlags) -> Report:

    lines: Iterable[str] = read_sentences(flags.input, flags.encoding)
    total, marks = None, None
    if not is_stream(flags.input):
        total = sum(1 for _ in lines)  # So that a fault in its last line shows before any work.
        marks, lines = (
            marks_in(read_sentences(flags.input, flags.encoding)),
            read_sentences(flags.input, flags.encoding),
        )
    trained = ready_to_run(trained, **given.of(DecodingConfig))

    typing = flags.input == "-" and sys.stdin.isatty()
    if typing:
        log.info("Type a sentence and press Enter. Ctrl-D ends.")
    interactive = typing or trained.info.decoding.batch_size == 1
    has_paused = stdin_has_paused if flags.input == "-" else lambda: False
    report, translator = Report(), Translator(trained)
    options = {
        "interactive": interactive,
        "has_paused": has_paused,
        "glossary": flags.glossary,
        "memory": flags.memory,
        "tags": flags.tags.replace("none", ""),
        "accelerator_marks": marks,
        **given.of(SamplingConfig),
    }

    def detailed() -> Iterator[str]:
        for details in translator.details(lines, **options):
            report.add(details.place, details.flags)
            if flags.review and details.origin != "source":  # Such a line has no words.
                report.details.append(details)
            yield _as_json(details) if flags.details else details.translation

    def plain() -> Iterator[str]:
        for number, best in enumerate(translator.results(lines, flags.n_best or 1, **options), 1):
            report.add(f"line {number}", best[0].flags)
            listed = [{"translation": each.text, "score": each.score} for each in best]
            yield json_line(listed) if flags.n_best else best[0].text

    results = detailed() if flags.is_judged else plain()
    if flags.output != "-":
        results = with_progress(results, "Translating", total, "lines")
    with open_output(flags.output) as output:
        for line in results:
            print(line, file=output, flush=True)
    report.translated = total or 0  # Lines from a pipe get no count, as they may be typed.
    return report
