"""What is checked before a translation is written anywhere: no file of the user's is harmed."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from t2t_keras.base.errors import UserError


def refuse_inputs(
    outputs: Iterable[Path], inputs: Iterable[Path | int], flag: str = "output"
) -> None:
    """By the file and not its name, as links give it several. An int is a file descriptor."""
    read = set(map(_identity, inputs)) - {None}
    for output in outputs:
        if output.is_file() and _identity(output) in read:
            raise UserError(f"{output} is also an input: give another --{flag}.")


def refuse_existing(output: Path, flag: str = "output") -> None:
    if output.is_file():
        raise UserError(f"{output} exists: give another --{flag}, or --overwrite to replace it.")


def require_writable(outputs: Iterable[Path], flag: str = "output") -> None:
    """Now, so that no hours of work end at a folder that is closed."""
    tried: set[Path] = set()
    for output in outputs:
        if output.is_dir():
            raise UserError(f"{output} is a folder: give the name of a file as --{flag}.")
        if output.exists() and not output.is_file():  # A pipe or a device.
            continue
        # The mode too, as root may write anything.
        if output.exists() and not (os.access(output, os.W_OK) and output.stat().st_mode & 0o222):
            raise UserError(f"{output} is read-only: make it writable, or give another --{flag}.")
        folder = next(each for each in output.resolve().parents if each.exists())
        try:
            if folder not in tried:
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise UserError(
                f"{output} cannot be written in {folder} ({error.strerror}): give another --{flag}."
            ) from None
        tried.add(folder)


def _identity(file: Path | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:  # What is not there cannot be overwritten.
        return None
    return status.st_dev, status.st_ino
