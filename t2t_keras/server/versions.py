"""The version that answers: the highest that works. The old one answers until the new one can."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError, is_out_of_memory
from t2t_keras.base.ram import release_memory
from t2t_keras.server.errors import ApiError
from t2t_keras.server.model import ServedModel
from t2t_keras.storage.ctranslate2 import MODEL
from t2t_keras.storage.exports import EXTRA, GRAPH, versions
from t2t_keras.storage.formats import CONFIG

POLL_SECONDS = 1.0
RETRY_SECONDS = 60.0  # After a lack of disk or memory, which passes with no change to the files.

log = logging.getLogger(__name__)


class Watcher:
    """Of one --model_dir. `load` makes the model of a version's folder."""

    def __init__(self, name: str, path: Path, load: Callable[[Path, int], ServedModel]) -> None:
        self.name, self.path, self.load = name, path, load
        self.model: ServedModel | None = None
        self.states: dict[int, str] = {}
        self.errors: dict[int, str] = {}
        self.fault = ""  # Why the folder cannot be looked at.
        self._failures: dict[int, tuple[object, float]] = {}  # The files, and when to try again.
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
            try:
                await self.refresh()
                self.fault = ""
            except Exception as error:
                fault = f"{self.path} cannot be checked for new versions ({_cause(error)})."
                if fault != self.fault:
                    log.warning(f"{fault} It is tried again each second.")
                self.fault = fault

    async def refresh(self) -> None:
        folders = self._folders()
        for withdrawn in self.errors.keys() - folders.keys():
            del self.errors[withdrawn], self.states[withdrawn]
        for version, folder in sorted(folders.items(), reverse=True):
            if self.model and version == self.model.version or await self._switch(version, folder):
                return

    @property
    def refused(self) -> list[int]:
        """The versions that would answer if they worked."""
        return sorted(each for each in self.errors if not self.model or each > self.model.version)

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
        states = ((path, path.stat()) for path in folder.rglob("*") if path.is_file())
        files = sorted((path, state.st_size, state.st_mtime_ns) for path, state in states)
        failed_files, retry_time = self._failures.get(version, (None, 0.0))
        if version in self.errors and files == failed_files and time.monotonic() < retry_time:
            return False
        self.states[version] = "LOADING"
        self.errors.pop(version, None)
        try:
            model = await asyncio.to_thread(self._load, folder, version)
        except UserError as error:
            self.states[version], self.errors[version] = "END", str(error)
            wait = RETRY_SECONDS if isinstance(error, _MachineError) else math.inf
            self._failures[version] = files, time.monotonic() + wait
            if self.model:
                log.warning(f"{error} Version {self.model.version} goes on answering.")
            return False
        if self.model:
            log.info(f"Version {version} has taken over from version {self.model.version}.")
            self.states[self.model.version] = "END"
        self.model, self.states[version] = model, "AVAILABLE"
        await asyncio.to_thread(release_memory)
        return True

    def _load(self, folder: Path, version: int) -> ServedModel:
        try:
            model = self.load(folder, version)
        except UserError:
            raise
        except BaseException as error:  # A panic in a Rust library is no `Exception`.
            fault = f"{folder} cannot be served ({_cause(error)})"
            if isinstance(error, OSError) or is_out_of_memory(error):
                fix = "check its files' permissions, the free disk space and the free memory"
                raise _MachineError(f"{fault}: {fix}.") from None
            raise UserError(f"{fault}: export it again.") from None
        if self.model and self.model.translators and not model.translators:
            raise UserError(
                f"{folder} has no {EXTRA}/{CONFIG}, which the routes outside /v1 need: copy the "
                "whole export, or start the server again to serve only /v1."
            )
        return model


class _MachineError(UserError):
    """The machine is at fault, and not the version."""


def _cause(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200]
