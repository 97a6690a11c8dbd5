"""Flagfiles and sweep files. absl's own reader works from one folder and one encoding only."""

import re
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.unpacking import DataFile

# Flags that are parsed together, after the file and line that they came from, if any.
Run = tuple[str | None, list[str]]


def shipped_folder() -> Path:
    """`configs/`: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def expand(arguments: Sequence[str]) -> tuple[list[Run], list[Path]]:
    """The flags in order with each --flagfile opened in place, and the flagfiles named."""
    runs: list[Run] = [(None, [])]
    flagfiles = []
    words = iter(arguments)
    for word in words:
        flag, equals, name = word.partition("=")
        if flag in ("--flagfile", "-flagfile"):
            flagfiles.append(find(name if equals else next(words, ""), Path()))
            runs += [*_read(flagfiles[-1], ()), (None, [])]
        else:
            runs[-1][1].append(word)
    return runs, flagfiles


def read_sweep(path: Path) -> tuple[list[Run], dict[str, list[Run]]]:
    """The flags above the first [variant], and those of each variant."""
    shared: list[Run] = []
    variants: dict[str, list[Run]] = {}
    section = shared
    for origin, (line,) in _read(path, ()):
        if not line.startswith("["):
            section.append((origin, [line]))
        elif not re.fullmatch(r"\[\w[\w.+-]*\]", line) or line[1:-1] in variants:
            raise UserError(
                f"{origin}: give each variant its own name, which can be a folder's: [heads_4], "
                "[rate-0.1]."
            )
        else:
            section = variants[line[1:-1]] = []
    if not variants:
        raise UserError(
            f"{path} has no variant: add a line such as [wide], and its options below it."
        )
    return shared, variants


def find(name: str, folder: Path, suffix: str = ".flags") -> Path:
    shipped = shipped_folder() / name.removeprefix("configs/")
    for path in (folder / Path(name).expanduser(), shipped, Path(f"{shipped}{suffix}")):
        if path.is_file():
            return path
    known = ", ".join(sorted(path.stem for path in shipped_folder().glob(f"*{suffix}")))
    given = f"--flagfile={name}" if suffix == ".flags" else name
    raise UserError(f"{given} was not found: give a file, or one of {known}.")


def _read(path: Path, including: tuple[Path, ...]) -> list[Run]:
    if path.resolve() in including:
        raise UserError(f"{path} includes itself: remove that --flagfile line.")
    runs: list[Run] = []
    for number, line in enumerate(_text(path).split("\n"), 1):
        line = line.strip()
        if not line or line.startswith(("#", "//")):
            continue
        flag, equals, value = (part.strip() for part in line.partition("="))
        if not equals and " " in flag:
            flag, value = flag.split(maxsplit=1)
            equals = "="
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            value = value[1:-1]
        if flag == "--flagfile":
            runs += _read(find(value, path.parent), (*including, path.resolve()))
        else:
            runs.append((f"{path}, line {number}", [flag + equals + value]))
    return runs


def _text(path: Path) -> str:
    try:
        return "".join(read_text(DataFile(path)))
    except UserError:  # Its advice is --encoding, which is not for flagfiles.
        raise UserError(f"{path} is not valid text: save it as UTF-8.") from None
