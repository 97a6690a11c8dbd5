"""A cache of the files that needed nothing, which spares reading them until a byte changes."""

import contextlib
import functools
import json
from pathlib import Path

from t2t_keras.base.files import write_json
from t2t_keras.sync.jobs import Job
from t2t_keras.sync.lock import Lock, bytes_at, digest


class Settled:
    def __init__(self, path: Path, lock: Lock) -> None:
        self.path, self.lock = path, lock
        self._states: dict[str, tuple[str, int]] = {}  # By job: a digest, and its count of units.
        self._sources: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError):
            self._states = json.loads(path.read_bytes())
        self._is_changed = False

    def units(self, job: Job) -> int | None:
        """How many it keeps, if it is settled."""
        state, count = self._states.get(repr(job), ("", 0))
        return count if state == self._state(job, bytes_at(Path(job.target))) else None

    def add(self, job: Job, data: bytes | None, count: int) -> None:
        """`units` comes first, so a source that changes during the run is not taken as done."""
        self._states[repr(job)], self._is_changed = (self._state(job, data), count), True

    def save(self) -> None:
        with contextlib.suppress(OSError):
            if self._is_changed:
                write_json(self.path, self._states)

    def _state(self, job: Job, data: bytes | None) -> str:
        if job.source not in self._sources:
            self._sources[job.source] = digest(bytes_at(Path(job.source)) or b"")
        source = "" if job.has_one_pattern and data else self._sources[job.source]
        records = self.lock.text_of(job.section)
        return digest(" ".join([_code_version(), source, digest(data or b""), records]))


@functools.cache
def _code_version() -> str:
    """Another release may find more to do, and one from git has no new version number."""
    return str(max(module.stat().st_mtime_ns for module in Path(__file__).parents[1].rglob("*.py")))
