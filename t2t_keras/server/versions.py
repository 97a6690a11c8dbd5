"""The version that answers: the highest that loads. The old one answers until the new one can."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.ram import release_memory
from t2t_keras.config.server import ServerConfig
from t2t_keras.server.batching import Batcher
from t2t_keras.server.errors import ApiError
from t2t_keras.server.opening import Opened, open_version

POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


class Versions:
    """`folders` gives those that are there now, by version."""

    def __init__(
        self, name: str, folders: Callable[[], dict[int, Path]], config: ServerConfig
    ) -> None:
        self.name, self.folders, self.config = name, folders, config
        self.current: tuple[int, Batcher] | None = None
        self.opened: Opened | None = None
        self.states: dict[int, str] = {}
        self.errors: dict[int, str] = {}
        self._failed_files: dict[int, object] = {}

    def find(self, name: str, version: int | None) -> tuple[int, Batcher]:
        if name != self.name or not self.current or version not in (None, self.current[0]):
            wanted = f"Latest({name})" if version is None else f"Specific({name}, {version})"
            raise ApiError(f"Servable not found for request: {wanted}", 404)
        return self.current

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
        for version, folder in sorted(self.folders().items(), reverse=True):
            if self.current and version == self.current[0] or await self._switch(version, folder):
                return

    async def _switch(self, version: int, folder: Path) -> bool:
        # One that failed may have been half copied, so it is tried again once its files change.
        files = sorted((p, p.stat().st_size, p.stat().st_mtime_ns) for p in folder.rglob("*"))
        if self._failed_files.get(version) == files:
            return False
        self.states[version] = "LOADING"
        self.errors.pop(version, None)
        try:
            opened = await asyncio.to_thread(open_version, folder, self.config)
        except UserError as error:
            self.states[version], self.errors[version] = "END", str(error)
            self._failed_files[version] = files
            if self.current:
                log.warning(f"{error} Version {self.current[0]} goes on answering.")
            return False
        old, self.current = self.current, (version, Batcher(opened.servable, self.config))
        self.opened = opened
        self.states[version] = "AVAILABLE"
        if old:
            log.info(f"Version {version} has taken over from version {old[0]}.")
            self.states[old[0]] = "UNLOADING"
            await old[1].close()
            self.states[old[0]] = "END"
        await asyncio.to_thread(release_memory)
        return True
