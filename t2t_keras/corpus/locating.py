"""From the value of a `*_data` flag to the files that it means."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.formats.unpacking import DataFile, data_names, files_at, is_note_or_system_file
from t2t_keras.text.languages import Language, closeness

# One bilingual file, or a source file and its target file.
Part = tuple[DataFile] | tuple[DataFile, DataFile]


def locate(data: Sequence[str], config: ReadConfig) -> list[Part]:
    return [part for value in data for part in _parts(value, config)]


def _parts(value: str, config: ReadConfig) -> list[Part]:
    if files := _matching(value):
        _refuse_aligned_files(value, files, config)
        return [(file,) for file in files]
    # A path may have commas of its own, so try each until both sides exist.
    commas = [place for place, character in enumerate(value) if character == ","]
    splits = [(value[:place].strip(), value[place + 1 :].strip()) for place in commas]
    missing = value
    for left, right in splits:
        sources, targets = _matching(left), _matching(right)
        if sources and targets:
            return _side_by_side(value, sources, targets)
        if sources or targets or len(splits) == 1:
            missing = right if sources else left
    if len(commas) > 1 and all(_matching(name) for name in value.split(",")):
        raise UserError(
            f"{value} names {len(commas) + 1} files: give SOURCE_FILE,TARGET_FILE or one "
            "bilingual file, and repeat the option for more."
        )
    raise UserError(
        f"{missing or value} was not found: give SOURCE_FILE,TARGET_FILE or one bilingual file."
    )


def _refuse_aligned_files(value: str, files: list[DataFile], config: ReadConfig) -> None:
    """A zip from OPUS holds a file for each language. A file's name never picks sides."""
    by_stem: dict[str, list[DataFile]] = {}
    for file in files if len({file.suffix for file in files}) > 1 else []:
        if Language.of(file.suffix[1:]):
            by_stem.setdefault(Path(file.name).stem, []).append(file)
    for group in by_stem.values():
        if len({file.suffix for file in group}) > 1:
            group.sort(key=lambda file: -closeness(config.source_lang, file.suffix[1:]))
            raise UserError(
                f"{value} has a file for each language: name the source and then the target, "
                f"as in {group[0]},{group[1]}"
            )


def _side_by_side(value: str, sources: list[DataFile], targets: list[DataFile]) -> list[Part]:
    if len(sources) != len(targets):
        raise UserError(
            f"{value} matches {len(sources)} source and {len(targets)} target files: "
            "give patterns that match one target file for each source file."
        )
    return list(zip(sources, targets, strict=True))


def _matching(name: str) -> list[DataFile]:
    """The files of a path, a folder or a glob, in order of name. Empty if there are none."""
    if name == "-":
        raise UserError("Pairs cannot be read from standard input: save them to a file.")
    path = Path(name).expanduser()
    if not name or "\0" in name:
        return []
    if path.is_dir():
        return _files_under(path)
    if path.is_file():
        return files_at(path)
    if path.exists():
        raise UserError(f"{name} is a pipe or a device: save the pairs to a file.")
    if any(parent.is_file() for parent in path.parents):
        try:
            return [file for file in files_at(path) if file.member]
        except UserError:
            if "," not in name:  # With one, it may yet be two members side by side.
                raise
    matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]
    paths = [path for path in matches if path.is_file()]
    if not paths:
        return [file for folder in matches if folder.is_dir() for file in _files_under(folder)]
    paths = [path for path in paths if not is_note_or_system_file(path.name)] or paths
    return [file for path in paths for file in files_at(path)]


def _files_under(folder: Path) -> list[DataFile]:
    def stop(error: OSError) -> None:  # Or a folder that cannot be listed would seem empty.
        raise error

    names, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=stop, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # A link may lead back, or to a folder that was read.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        inner = Path(parent).relative_to(folder)
        names += [(inner / name).as_posix() for name in files]
    paths = [folder / name for name in data_names(folder, sorted(names))]
    return [file for path in paths if path.is_file() for file in files_at(path)]
