"""Which files a job translates, and where each goes."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.formats.registry import SUFFIXES, format_of_file
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.languages import Language

# Translated, a program's settings would break. So in a folder, such a file's path has to show that
# it holds messages.
OFTEN_SETTINGS = ("yaml", "properties")
_MESSAGES = re.compile(r"(?i)locale|i18n|l10n|^lang|translation|message|string|bundle|label")

log = logging.getLogger(__name__)


def files_to_write(input: Path, output: Path, input_format: str, language: str) -> dict[Path, Path]:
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
    known = [path for path in found if _is_wanted(input, path, input_format, language)]
    if not known:
        raise UserError(
            f"{input} holds no file to translate: give one with {' '.join(SUFFIXES.values())}."
        )
    if others := sorted(set(found) - set(known)):
        log.info(f"Left out {len(others):,} files of other kinds, such as {others[0]}.")
    return {input / path: output / _translated_name(path, known) for path in known}


def _is_wanted(folder: Path, path: Path, input_format: str, language: str) -> bool:
    kind = format_of_file(DataFile(folder / path))
    if input_format:
        return kind == input_format
    if kind in OFTEN_SETTINGS:
        names_language = Language.of(language).code in re.split("[-_.]", path.stem)
        return names_language or any(map(_MESSAGES.search, [folder.resolve().name, *path.parts]))
    return bool(kind)


def without_existing(files: dict[Path, Path]) -> dict[Path, Path]:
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
