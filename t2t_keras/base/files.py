"""Writing so that a crash leaves the old state or the new one, and the cache built on that."""

import contextlib
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from t2t_keras.base.errors import UserError

PARTIAL = ".partial"
# One slash is enough, as a Path makes gs:/bucket of gs://bucket. One letter is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+.-]+(::[a-z0-9+.-]+)*:[/\\]", re.IGNORECASE)


def is_url(value: str | Path) -> bool:
    return bool(_URL.match(str(value)))


def refuse_url(flag: str, value: str | Path, mend: str = "") -> None:
    """Taken for a path, gs://bucket would make a local folder `gs:`. `flag` has no dashes."""
    if is_url(value):
        mend = mend or "give a path on this machine, and copy the files from or to there"
        raise UserError(f"--{flag}={value} is a URL: {mend}.")


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free name for a file or folder, which becomes `path` once it is whole.

    One writer at a time. A file replaces the one at `path` and takes its mode. A folder needs
    `path` to be free.
    """
    partial = path.with_name(f".{path.name}{PARTIAL}")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(partial)
    try:
        if path.is_file():
            create_with_mode_of(path, partial)
        yield partial
        for file in partial.rglob("*") if partial.is_dir() else [partial]:
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def create_with_mode_of(old: Path, new: Path) -> None:
    """Before any text is in it, so that a private file is never readable by others."""
    new.touch(exist_ok=False)
    if old.exists():
        shutil.copymode(old, new)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_root(cache_dir: str = "") -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    root = cache_dir or os.environ.get("T2T_KERAS_CACHE") or home / "t2t-keras"
    refuse_url("cache_dir", root, "give a folder on this machine, there or in $T2T_KERAS_CACHE")
    return Path(root).expanduser()


def cached(cache_dir: str, kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, built only the first time that `key` (any JSON) is seen."""
    name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:24]
    folder = cache_root(cache_dir) / kind / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():  # Another process may have built it while we waited.
                with atomic(folder) as partial:
                    partial.mkdir()
                    build(partial)
    return folder
