"""The version that answers: the highest that loads. The old one answers until the new one can."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.ram import release_memory
from t2t_keras.server.errors import ApiError
from t2t_keras.server.model import ServedModel
from t2t_keras.storage.ctranslate2 import MODEL
from t2t_keras.storage.exports import GRAPH, versions

POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


class Watcher:
    """Of one --model_dir. `load` makes the model of a version's folder."""

    def __init__(self, name: str, path: Path, load: Callable[[Path, int], ServedModel]) -> None:
        self.name, self.path, self.load = name, path, load
        self.model: ServedModel | None = None
        self.states: dict[int, str] = {}
        self.errors: dict[int, str] = {}
        self._failed_files: dict[int, object] = {}
        # A folder that holds one kind of export never switches to the other.
        self._kind = next((x for x in (GRAPH, MODEL) if self._exports(x)), None)

    def find(self, name: str, version: int | None) -> ServedModel:
        if name != self.name or not self.model or version not in (None, self.model.version):
            wanted = f"Latest({name})" if version is None else f"Specific({name}, {version})"
            raise ApiError(f"Servable not found for request: {wanted}", 404)
        return self.model

    def status(self, name: str, version: int | None) -> list[dict[str, Any]]:
        found = [each for each in self.states if name == self.name and version in (None, each)]
        if not found:
            wanted = "any versions" if version is None else f"version {version}"
            raise ApiError(f"Could not find {wanted} of model {name}", 404)
        return [
            {
                "version": str(each),
                "state": self.states[each],
                "status": {
                    "error_code": "UNKNOWN" if each in self.errors else "OK",
                    "error_message": self.errors.get(each, ""),
                },
            }
            for each in sorted(found, reverse=True)
        ]

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with contextlib.suppress(OSError):  # A folder went away while it was looked at.
                await self.refresh()

    async def refresh(self) -> None:
        for version, folder in sorted(self._folders().items(), reverse=True):
            if self.model and version == self.model.version or await self._switch(version, folder):
                return

    def _folders(self) -> dict[int, Path]:
        """Those that are there now, by version. Any other model than an export's parent has one."""
        if self._kind:
            return self._exports(self._kind)
        name = self.path.resolve().name
        is_version = name.isdecimal() and any((self.path / x).exists() for x in (GRAPH, MODEL))
        return {int(name) if is_version else 1: self.path}

    def _exports(self, file: str) -> dict[int, Path]:
        return {int(each.name): each for each in versions(self.path) if (each / file).exists()}

    async def _switch(self, version: int, folder: Path) -> bool:
        # One that failed may have been half copied, so it is tried again once its files change.
        files = sorted((p, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.rglob("*"))
        if self._failed_files.get(version) == files:
            return False
        self.states[version] = "LOADING"
        self.errors.pop(version, None)
        try:
            model = await asyncio.to_thread(self.load, folder, version)
        except UserError as error:
            self.states[version], self.errors[version] = "END", str(error)
            self._failed_files[version] = files
            if self.model:
                log.warning(f"{error} Version {self.model.version} goes on answering.")
            return False
        if self.model:
            log.info(f"Version {version} has taken over from version {self.model.version}.")
            self.states[self.model.version] = "END"
        self.model, self.states[version] = model, "AVAILABLE"
        await asyncio.to_thread(release_memory)
        return True
