"""A file or a folder in, and the same translated out."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic, refuse_url
from t2t_keras.base.progress import with_progress
from t2t_keras.engines.engine import Engine
from t2t_keras.formats.document import Document, Source, State, Unit
from t2t_keras.formats.read_back import written_safely
from t2t_keras.formats.registry import SUFFIXES, format_of, format_to_translate, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.accelerators import marks_in
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.segments import Translated, written
from t2t_keras.translation.folders import files_to_write, without_existing
from t2t_keras.translation.glossary_and_memory import (
    Pairs,
    as_glossary,
    as_memory,
    files_of,
    reviewed,
)
from t2t_keras.translation.memory import Memory, Name
from t2t_keras.translation.outputs import refuse_existing, refuse_inputs, require_writable
from t2t_keras.translation.protected import ProtectedTranslator
from t2t_keras.translation.report import Details, Report
from t2t_keras.translation.review import check_review, write_review

UNITS_AT_ONCE = 256
FILE_OPTIONS = ("input_format", "encoding", "glossary", "memory", "overwrite", "details", "review")
BROKEN = "as the translation would break the file"
KEPT = {
    State.EMPTY: "with no words",
    State.DRAFT: "fuzzy or not yet reviewed",
    State.TRANSLATED: "translated before",
    State.LOCKED: "not to be translated",
}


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
    details: bool = False,
    review: str | Path | None = None,
) -> Report:
    """Every file is read before any is written, so a damaged one costs no work and leaves none."""
    info, report = trained.info, Report(details or bool(review))
    refuse_url("output", output)
    if input_format and input_format not in SUFFIXES:
        raise UserError(f"--input_format={input_format} is not known: give {', '.join(SUFFIXES)}.")
    if not info.translates:
        raise UserError(
            f"The model is for {info.purpose}: give it lines, with --input_format=lines."
        )
    files = files_to_write(input, output, input_format, info.source_lang)
    kinds = {path: input_format or format_to_translate(path, info.source_lang) for path in files}
    if review:
        review = Path(review).expanduser()
        check_review(review, [*files, *files_of(glossary, memory)], files.values(), overwrite)
    if input.is_dir():
        refuse_inputs(files.values(), [*files, *files_of(glossary, memory)])
        files = files if overwrite else without_existing(files)
        require_writable(files.values())
    elif str(output) != "-":
        check_output(output, [input, *files_of(glossary, memory)], kinds[input], overwrite)
    terms, known = as_glossary(glossary, info.direction), as_memory(memory, info.direction)

    def read(path: Path) -> Document:
        source = Source(DataFile(path), encoding, info.source_lang, info.target_lang)
        return read_document(kinds[path], source)

    for path in files if len(files) > 1 else ():
        read(path)  # And read again in its turn, so that a folder is not held in memory.
    protected = _for_documents(trained, engine, tries_again, terms)
    for path, target in files.items():
        prefix = f"{path.relative_to(input)} " if input.is_dir() else ""
        _save(_translated(protected, read(path), known, path.name, report, prefix), target)
    if review:
        write_review(report.details, Path(review))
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
    direction = trained.info.direction
    terms, known = as_glossary(glossary, direction), as_memory(memory, direction)
    protected, report = _for_documents(trained, engine, tries_again, terms), Report()
    return _translated(protected, document, known, "The document", report), report


def _for_documents(
    trained: TrainedModel,
    engine: Engine,
    tries_again: bool,
    glossary: Glossary | None,
) -> ProtectedTranslator:
    return ProtectedTranslator(
        trained, engine, glossary=glossary, in_document=True, tries_again=tries_again
    )


def _translated(
    protected: ProtectedTranslator,
    document: Document,
    memory: Memory | None,
    title: str,
    report: Report,
    prefix: str = "",
) -> bytes:
    """The file with its open units translated. Their flags are added to `report`."""
    units = document.open_units
    own = Memory.of(reviewed(document.units) if units else (), protected.trained.info.direction)
    protected.use_memory(memory + own if memory else own, calibrates=report.keeps_details)
    results = translate_units(protected, list(units.values()), document.is_prose, document.units)
    translations = dict(
        zip(units, with_progress(results, title, len(units), "segments"), strict=True)
    )
    data, broken = written_safely(document, translations)
    for place, reason in [*document.left_out, *((units[index].place, BROKEN) for index in broken)]:
        report.leave_out(prefix + place, reason)
    for index in broken:
        del translations[index]
    for index, unit in enumerate(document.units):
        if index in translations and not _has_no_words(unit, translations[index]):
            report.translated += 1
            report.add(prefix + unit.place, translations[index].flags)
            if report.keeps_details:
                report.details.append(details_of(prefix + unit.place, unit, translations[index]))
        elif index in translations or index not in units:
            report.kept[KEPT[unit.state]] += 1
    return data


def details_of(place: str, unit: Unit, translated: Translated) -> Details:
    texts = written(unit.source), written(translated.segment)
    return Details.of(place, *texts, translated.flags, translated.judgement)


def _has_no_words(unit: Unit, translated: Translated) -> bool:
    return unit.is_kept(translated) and not translated.sentences


def check_output(output: Path, inputs: Iterable[Path | int], kind: str, overwrite: bool) -> None:
    """A file of lines is replaced unasked. A document may hold people's corrections."""
    refuse_inputs([output], inputs)
    if not overwrite and {kind, format_of(output) or "lines"} != {"lines"}:
        refuse_existing(output)
    require_writable([output])


def translate_units(
    protected: ProtectedTranslator,
    units: Sequence[Unit],
    is_prose: bool,
    among: Sequence[Unit] = (),
) -> Iterator[Translated]:
    """`among` are all of the file's units. A few alone may not show that it marks shortcut keys."""
    texts = () if is_prose else (written(unit.source) for unit in among or units)
    protected.accelerator_marks = marks_in(texts)
    for start in range(0, len(units), UNITS_AT_ONCE):
        some = units[start : start + UNITS_AT_ONCE]
        names = list(map(name_in_memory, some))
        yield from (best for best, *_ in protected([unit.source for unit in some], names))


def name_in_memory(unit: Unit) -> Name:
    return Name(unit.sense, unit.key, unit.plural_form)


def _save(data: bytes, target: Path) -> None:
    if str(target) == "-":
        sys.stdout.buffer.write(data)
    elif target.exists() and not target.is_file():  # A pipe or a device.
        target.write_bytes(data)
    else:
        with atomic(target.resolve()) as partial:
            partial.write_bytes(data)
