"""Documents that were sent, and their translations, until they are fetched or too old."""

import dataclasses
import secrets
import shutil
import tempfile
import time
from pathlib import Path

from t2t_keras.formats.registry import SUFFIXES, format_of
from t2t_keras.server.errors import ApiError

MAX_UPLOADS = 100  # That have files on the disk at one time.
MAX_FAILED = 1000  # Of these only the message is kept.


@dataclasses.dataclass(eq=False)
class Upload:
    name: str  # The client's, which is never a path here.
    source: Path
    translation: Path
    secret: str = dataclasses.field(default_factory=lambda: secrets.token_hex(32).upper())
    since: float = dataclasses.field(default_factory=time.monotonic)
    status: str = "queued"
    error: str = ""
    error_status: int = 400
    characters: int = 0

    @property
    def id(self) -> str:
        return self.source.parent.name

    def opens_with(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(), self.secret.encode())

    def end(self, error: ApiError | None = None) -> None:
        """Its time to be fetched begins."""
        self.status, self.since = "error" if error else "done", time.monotonic()
        if error:
            self.error = str(error).replace(str(self.source), self.name)
            self.error_status = error.status
            shutil.rmtree(self.source.parent, ignore_errors=True)
        else:
            self.source.unlink(missing_ok=True)


class Uploads:
    def __init__(self, minutes: float) -> None:
        self.seconds, self.by_id = minutes * 60, dict[str, Upload]()
        self._folder = tempfile.TemporaryDirectory(prefix="t2t-keras-", ignore_cleanup_errors=True)

    def add(self, name: str, content: bytes) -> Upload:
        name = name.replace("\\", "/").rpartition("/")[2]
        if not format_of(name):
            suffixes = " ".join(SUFFIXES.values())
            raise ApiError(f"Invalid request: file format not supported. Give one of {suffixes}.")
        self._make_room()
        folder, suffix = Path(self._folder.name, secrets.token_hex(16).upper()), Path(name).suffix
        upload = Upload(name, folder / f"source{suffix}", folder / f"translation{suffix}")
        self.by_id[upload.id] = upload
        try:
            folder.mkdir()
            upload.source.write_bytes(content)
        except OSError:
            self.remove(upload)
            raise
        return upload

    def _make_room(self) -> None:
        for upload in self._with_status("error")[:-MAX_FAILED]:
            self.remove(upload)
        if len(self.by_id) - len(self._with_status("error")) < MAX_UPLOADS:
            return
        if not (fetched := self._with_status("fetched")):
            raise ApiError(
                f"{MAX_UPLOADS} documents wait to be translated or fetched: try again later.", 429
            )
        self.remove(fetched[0])

    def _with_status(self, *statuses: str) -> list[Upload]:
        """The oldest first."""
        return [each for each in self.by_id.values() if each.status in statuses]

    def remove(self, upload: Upload) -> None:
        if self.by_id.pop(upload.id, None):
            shutil.rmtree(upload.source.parent, ignore_errors=True)

    def remove_old(self) -> None:
        for upload in self._with_status("done", "fetched", "error"):
            if time.monotonic() - upload.since > self.seconds:
                self.remove(upload)

    def close(self) -> None:
        self.by_id.clear()
        self._folder.cleanup()
