"""Documents that were sent, and their translations, until they are fetched or too old."""

import dataclasses
import secrets
import shutil
import tempfile
import time
from pathlib import Path

from t2t_keras.formats.registry import SUFFIXES, format_of
from t2t_keras.server.errors import ApiError

MAX_UPLOADS = 100  # That are kept at one time.


@dataclasses.dataclass(eq=False)
class Upload:
    name: str  # The client's, which is never a path here.
    source: Path
    translation: Path
    secret: str = dataclasses.field(default_factory=lambda: secrets.token_hex(32).upper())
    since: float = dataclasses.field(default_factory=time.monotonic)
    status: str = "queued"
    error: str = ""
    characters: int = 0

    @property
    def id(self) -> str:
        return self.source.parent.name

    def opens_with(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(), self.secret.encode())


class Uploads:
    def __init__(self, minutes: float) -> None:
        self.seconds, self.by_id = minutes * 60, dict[str, Upload]()
        self._folder = tempfile.TemporaryDirectory(prefix="t2t-keras-", ignore_cleanup_errors=True)

    def add(self, name: str, content: bytes) -> Upload:
        name = name.replace("\\", "/").rpartition("/")[2]
        if not format_of(name):
            suffixes = " ".join(SUFFIXES.values())
            raise ApiError(f"Invalid request: file format not supported. Give one of {suffixes}.")
        if len(self.by_id) >= MAX_UPLOADS:
            self.remove(
                next((each for each in self.by_id.values() if each.status == "fetched"), None)
            )
        if len(self.by_id) >= MAX_UPLOADS:
            raise ApiError(f"{MAX_UPLOADS} documents wait to be fetched: try again later.", 429)
        folder, suffix = Path(self._folder.name, secrets.token_hex(16).upper()), Path(name).suffix
        folder.mkdir()
        upload = Upload(name, folder / f"source{suffix}", folder / f"translation{suffix}")
        upload.source.write_bytes(content)
        self.by_id[upload.id] = upload
        return upload

    def remove(self, upload: Upload | None) -> None:
        if upload and self.by_id.pop(upload.id, None):
            shutil.rmtree(upload.source.parent, ignore_errors=True)

    def remove_old(self) -> None:
        for upload in list(self.by_id.values()):
            if time.monotonic() - upload.since > self.seconds and upload.status != "translating":
                self.remove(upload)

    def close(self) -> None:
        self.by_id.clear()
        self._folder.cleanup()
