"""A file or a folder in, and the same translated out."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic, refuse_url
from t2t_keras.base.progress import with_progress
from t2t_keras.config.tasks import TASKS
from t2t_keras.engines.engine import Engine
from t2t_keras.formats.document import Document, Source, Unit
from t2t_keras.formats.read_back import written_safely
from t2t_keras.formats.registry import SUFFIXES, format_of, format_to_translate, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.accelerators import marks_in
from t2t_keras.text.checks import Report
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.memory import Memory
from t2t_keras.text.segments import Translated, written
from t2t_keras.translation.glossary_and_memory import Pairs, as_glossary, as_memory, files_of
from t2t_keras.translation.outputs import refuse_existing, refuse_inputs, require_writable
from t2t_keras.translation.protected import ProtectedTranslator

UNITS_AT_ONCE = 256
FILE_OPTIONS = ("input_format", "encoding", "glossary", "memory", "overwrite")

log = logging.getLogger(__name__)


def translate_files(
    trained: TrainedModel,
    engine: Engine,
    input: Path,
    output: Path,
    tries_again: bool,
    input_format: str = "",
    encoding: str = "",
    glossary: Pairs | Glossary | None = None,
    memory: Pairs | Memory | None = None,
    overwrite: bool = False,
) -> Report:
    """Every file is read before any is written, so a damaged one costs no work and leaves none."""
    info, report = trained.info, Report()
    refuse_url("output", output)
    if input_format and input_format not in SUFFIXES:
        raise UserError(f"--input_format={input_format} is not known: give {', '.join(SUFFIXES)}.")
    if not TASKS[info.task].target_is_text:
        raise UserError(f"The model is for {info.task}: give it lines, with --input_format=lines.")
    files = _files(input, output, input_format)
    kinds = {path: input_format or format_to_translate(path, info.source_lang) for path in files}
    if input.is_dir():
        refuse_inputs(files.values(), [*files, *files_of(glossary, memory)])
        files = files if overwrite else _without_existing(files)
        require_writable(files.values())
    elif str(output) != "-":
        check_output(output, [input, *files_of(glossary, memory)], kinds[input], overwrite)
    terms, known = as_glossary(glossary, info), as_memory(memory, info)

    def read(path: Path) -> Document:
        source = Source(DataFile(path), encoding, info.source_lang, info.target_lang)
        return read_document(kinds[path], source)

    for path in files if len(files) > 1 else ():
        read(path)  # And read again in its turn, so that a folder is not held in memory.
    protected = _for_documents(trained, engine, tries_again, terms, known)
    for path, target in files.items():
        prefix = f"{path.relative_to(input)} " if input.is_dir() else ""
        _save(_translated(protected, read(path), path.name, report, prefix), target)
    return report


def translate_document(
    trained: TrainedModel,
    engine: Engine,
    document: Document,
    tries_again: bool,
    glossary: Pairs | Glossary | None = None,
    memory: Pairs | Memory | None = None,
) -> tuple[bytes, Report]:
    """A document that is read already, with the model's languages in its `Source`."""
    terms, known = as_glossary(glossary, trained.info), as_memory(memory, trained.info)
    protected, report = _for_documents(trained, engine, tries_again, terms, known), Report()
    return _translated(protected, document, "The document", report), report


def _for_documents(
    trained: TrainedModel,
    engine: Engine,
    tries_again: bool,
    glossary: Glossary | None,
    memory: Memory | None,
) -> ProtectedTranslator:
    return ProtectedTranslator(
        trained, engine, glossary=glossary, memory=memory, in_document=True, tries_again=tries_again
    )


def _translated(
    protected: ProtectedTranslator, document: Document, title: str, report: Report, prefix: str = ""
) -> bytes:
    """The file with its open units translated. Their flags are added to `report`."""
    units = document.open_units
    results = translate_units(protected, list(units.values()), document.is_prose)
    translations = dict(
        zip(units, with_progress(results, title, len(units), "segments"), strict=True)
    )
    for index, translated in translations.items():
        report.add(prefix + units[index].place, translated.flags)
    data, left_out = written_safely(document, translations)
    return data


def check_output(output: Path, inputs: Iterable[Path | int], kind: str, overwrite: bool) -> None:
    """A file of lines is replaced unasked. A document may hold people's corrections."""
    refuse_inputs([output], inputs)
    if not overwrite and {kind, format_of(output) or "lines"} != {"lines"}:
        refuse_existing(output)
    require_writable([output])


def translate_units(
    protected: ProtectedTranslator, units: Sequence[Unit], is_prose: bool
) -> Iterator[Translated]:
    texts = () if is_prose else (written(unit.source) for unit in units)
    protected.accelerator_marks = marks_in(texts)
    for start in range(0, len(units), UNITS_AT_ONCE):
        segments = [unit.source for unit in units[start : start + UNITS_AT_ONCE]]
        yield from (best for best, *_ in protected(segments))


def _files(input: Path, output: Path, input_format: str) -> dict[Path, Path]:
    """Each file to translate, and the one to write."""
    if not input.exists():
        raise UserError(f"{input} was not found: check the path.")
    if output.exists() and input.is_dir() != output.is_dir():
        kind = "a folder" if input.is_dir() else "the name of a file"
        raise UserError(f"--output={output} is not the same kind as the input: give {kind}.")
    if not input.is_dir():
        return {input: output}
    if output.exists() and output.samefile(input):
        raise UserError(f"--output={output} is also the input: give another.")
    found = [path.relative_to(input) for path in sorted(input.rglob("*")) if path.is_file()]
    found = [path for path in found if not any(part.startswith((".", "~$")) for part in path.parts)]
    known = [path for path in found if format_of(path) == (input_format or format_of(path) or None)]
    if not known:
        raise UserError(
            f"{input} holds no file to translate: give one with {' '.join(SUFFIXES.values())}."
        )
    if others := sorted(set(found) - set(known)):
        log.info(f"Left out {len(others):,} files of other kinds, such as {others[0]}.")
    return {input / path: output / _translated_name(path, known) for path in known}


def _without_existing(files: dict[Path, Path]) -> dict[Path, Path]:
    missing = {path: target for path, target in files.items() if not target.is_file()}
    if skipped := len(files) - len(missing):
        log.info(
            f"Skipped {skipped:,} of {len(files):,} files, as their translations exist. "
            "--overwrite replaces them."
        )
    return missing


def _translated_name(path: Path, others: Sequence[Path]) -> Path:
    """A template becomes a catalogue."""
    is_template = path.suffix == ".pot" and path.with_suffix(".po") not in others
    return path.with_suffix(".po") if is_template else path


def _save(data: bytes, target: Path) -> None:
    if str(target) == "-":
        sys.stdout.buffer.write(data)
    elif target.exists() and not target.is_file():  # A pipe or a device.
        target.write_bytes(data)
    else:
        with atomic(target.resolve()) as partial:
            partial.write_bytes(data)
