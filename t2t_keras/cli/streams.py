"""Where a command's lines come from and go to."""

import contextlib
import itertools
import json
import logging
import os
import select
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from t2t_keras.base.files import create_with_mode_of

PAUSE_SECONDS = 0.002
# JSON allows these raw, but many programs would break the line at them.
LINE_BREAKS = ("\x85", "\u2028", "\u2029")

log = logging.getLogger(__name__)
_encode = json.JSONEncoder(ensure_ascii=False).encode


def json_line(value: object) -> str:
    line = _encode(value)
    for character in LINE_BREAKS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line


def stdin_has_paused() -> bool:
    """Then its writer may be waiting for an answer."""
    try:
        return not select.select([sys.stdin], [], [], PAUSE_SECONDS)[0]
    except (OSError, ValueError):  # Windows cannot ask a pipe.
        return False


def is_stream(name: str) -> bool:
    """stdin, or a pipe or device such as /dev/null."""
    path = Path(name).expanduser()
    return name == "-" or path.exists() and not (path.is_file() or path.is_dir())


@contextlib.contextmanager
def open_output(name: str) -> Iterator[TextIO]:
    """An earlier file of that name stays until the new one is whole."""
    if name == "-":
        yield sys.stdout
        return
    path = Path(name).expanduser()
    if is_stream(name):
        with path.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Under a name that users see, and that no earlier try has, as even a kill leaves it there.
    names = (f"{path.name}.partial{number or ''}" for number in itertools.count())
    partial = next(each for each in map(path.with_name, names) if not each.exists())
    try:
        create_with_mode_of(path, partial)
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            yield file
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        if partial.exists() and partial.stat().st_size:
            log.info(f"The lines that were finished are in {partial}.")
        else:
            partial.unlink(missing_ok=True)
        raise
