"""The copy of a run at --save_to, through fsspec.

An object store cannot rename a folder. So a list of the files is written after them, and only
what it names counts as saved.
"""

import contextlib
import dataclasses
import json
import logging
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fsspec

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import PARTIAL, remove
from t2t_keras.storage import formats
from t2t_keras.storage.exports import GRAPH
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.vocabularies import vocabulary_files

MANIFEST, EXPORTS = "saved.json", "export"
EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Manifest:
    run_id: str
    step: int = 0  # Of the newest checkpoint.
    # The size and the time of writing, which tell whether a file needs another upload.
    files: dict[str, tuple[int, int]] = dataclasses.field(default_factory=dict)
    export: str = ""  # The newest that is whole.

    def __post_init__(self) -> None:
        if any(Path(name).anchor or ".." in Path(name).parts for name in self.files):
            raise ValueError("it names a file outside the run")


class Remote:
    def __init__(self, url: str, folder: RunFolder) -> None:
        check_url(url, folder.path)
        self.url, self.folder = url.rstrip("/"), folder

    def fetch(self) -> None:
        """Bring the saved run here, if it is further on than the local one."""
        try:
            store = _Store(self.url)
            saved = self._manifest(store)
        except UserError:
            raise
        except Exception as error:  # Each store has its own.
            log.warning(
                f"Could not look for a saved run at {self.url} ({cause_of(error)}). Training goes "
                "on without it: if there is one to resume, stop now and fix the access."
            )
            return
        if steps := self.folder.checkpoints.steps():
            self._require_same_run(saved)
        if saved.step > max(steps, default=0):
            log.info(f"Fetching the run of step {saved.step:,} from {self.url}.")
            self._download(store, saved)

    def upload(self) -> None:
        """Make the copy equal to the run as it is now."""
        store, run_id = _Store(self.url), self.folder.info().run_id
        saved = self._manifest(store)
        self._require_same_run(saved)
        if not saved.run_id:
            store.write_manifest(
                Manifest(run_id)
            )  # So that a broken first upload is known as ours.
        with self._snapshot() as snapshot:
            step = max(RunFolder(snapshot).checkpoints.steps(), default=0)
            if saved.step > step:
                raise UserError(f"it holds step {saved.step:,}, which is further on")
            files = {name: _stamp(snapshot / name) for name in _file_names(snapshot)}
            for name, stamp in files.items():
                if saved.files.get(name) != stamp:
                    store.put(snapshot / name, name, replaces=name in saved.files)
        now = Manifest(run_id, step, files, saved.export if saved.step else "")
        store.write_manifest(now)
        # A broken upload leaves files that no list names.
        store.delete({*saved.files, *store.glob("checkpoints/step-*/*")} - files.keys())
        self._upload_export(store, now)

    def _upload_export(self, store: "_Store", saved: Manifest) -> None:
        ending = self.folder.result()
        export = ending and ending["result"]["export"]
        if not export or not Path(export).is_dir():
            return
        # A new machine counts its exports from 1 again, but the final model's number goes on.
        version = f"{EXPORTS}/{self.folder.final_folders()[-1].name}"
        if version != saved.export:
            # The graph goes last, as a server loads a version once it has one.
            for name in sorted(_file_names(Path(export)), key=lambda name: name == GRAPH):
                store.put(Path(export, name), f"{version}/{name}")
            store.write_manifest(dataclasses.replace(saved, export=version))
            log.info(f"Copied the export to {self.url}/{version}.")

    def _manifest(self, store: "_Store") -> Manifest:
        where = f"{self.url}/{MANIFEST}"
        try:
            return formats.convert(formats.parse_json(store.read(MANIFEST), where), Manifest, where)
        except FileNotFoundError:
            if store.has(formats.CONFIG) or store.has("checkpoints"):
                raise UserError(
                    f"{self.url} holds files that --save_to did not put there: give another URL."
                ) from None
            return Manifest(run_id="")

    def _require_same_run(self, saved: Manifest) -> None:
        if saved.step and saved.run_id != self.folder.info().run_id:
            raise UserError(
                f"{self.url} holds another run than {self.folder.path}: give another --save_to, "
                "or a new --model_dir to resume the one that is saved there."
            )

    def _download(self, store: "_Store", saved: Manifest) -> None:
        with self._scratch() as fetched:
            for name, (_, written) in saved.files.items():
                try:
                    store.get(name, fetched / name)
                except Exception as error:
                    raise UserError(
                        f"Could not fetch {self.url}/{name} ({cause_of(error)}): fix that and "
                        "run the same command."
                    ) from None
                os.utime(fetched / name, ns=(written, written))
            # The config makes the folder a run, and the checkpoints make it one to resume.
            order = {formats.CONFIG: -1, self.folder.checkpoints.folder.name: 1}
            for path in [*vocabulary_files(self.folder.path), self.folder.finals, self.folder.base]:
                remove(path)
            for path in sorted(fetched.iterdir(), key=lambda path: order.get(path.name, 0)):
                if path.is_dir():
                    remove(self.folder.path / path.name)
                path.replace(self.folder.path / path.name)

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[Path]:
        """The run's files, safe from training, which deletes checkpoints and adds to the logs."""
        run = self.folder
        with self._scratch() as snapshot:
            for path in [*map(run.checkpoints.path, run.checkpoints.steps()), *run.final_folders()]:
                copy = snapshot / path.relative_to(run.path)
                ignored = shutil.ignore_patterns(f"*{PARTIAL}")
                shutil.copytree(path, copy, ignore=ignored, copy_function=_link_or_copy)
            if run.base.exists():
                _link_or_copy(str(run.base), str(snapshot / run.base.name))
            if run.answers.exists():
                copy = snapshot / run.answers.name
                shutil.copytree(run.answers, copy, copy_function=_link_or_copy)
            # After the checkpoints, so that the logs reach at least as far as those do.
            for path in [run.path / formats.CONFIG, *vocabulary_files(run.path), *run.logs()]:
                copy = snapshot / path.relative_to(run.path)
                copy.parent.mkdir(exist_ok=True)
                shutil.copy2(path, copy)
            yield snapshot

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        path = self.folder.path / f".save_to{PARTIAL}"
        remove(path)
        path.mkdir()
        try:
            yield path
        finally:
            remove(path)


class _Store:
    """Files by their name under a URL. Each is a new connection, as an old one may have died."""

    def __init__(self, url: str) -> None:
        self.fs, self.root = fsspec.url_to_fs(url, skip_instance_cache=True)

    def has(self, name: str) -> bool:
        return self.fs.exists(f"{self.root}/{name}")

    def glob(self, pattern: str) -> list[str]:
        return [
            path.removeprefix(f"{self.root}/") for path in self.fs.glob(f"{self.root}/{pattern}")
        ]

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(f"{self.root}/{name}")

    def get(self, name: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.fs.get_file(f"{self.root}/{name}", str(path))

    def put(self, path: Path, name: str, replaces: bool = False) -> None:
        with self._writing(name, replaces) as target:
            self.fs.put_file(str(path), target)

    def write_manifest(self, manifest: Manifest) -> None:
        with self._writing(MANIFEST, replaces=True) as target:
            self.fs.pipe_file(target, json.dumps(dataclasses.asdict(manifest), indent=2).encode())

    def delete(self, names: set[str]) -> None:
        for name in sorted(names):
            with contextlib.suppress(FileNotFoundError):
                self.fs.rm_file(f"{self.root}/{name}")
            if self._has_folders:
                with contextlib.suppress(OSError):  # It holds other files.
                    self.fs.rmdir(f"{self.root}/{name}".rpartition("/")[0])

    @property
    def _has_folders(self) -> bool:
        """fsspec's object stores are its asynchronous ones. There `makedirs` makes a bucket."""
        return not self.fs.async_impl

    @contextlib.contextmanager
    def _writing(self, name: str, replaces: bool) -> Iterator[str]:
        """An object appears whole or not at all, but a file can be left half written."""
        target = f"{self.root}/{name}"
        if self._has_folders:
            self.fs.makedirs(target.rpartition("/")[0], exist_ok=True)
        if self._has_folders and replaces:
            yield target + PARTIAL
            self.fs.mv(target + PARTIAL, target)
        else:
            yield target


def check_url(url: str, model_dir: Path) -> None:
    """Refuse what can never work, without a look at the network."""
    protocol, path = fsspec.core.split_protocol(url.rpartition("::")[2])
    if protocol in ("http", "https") or protocol not in (None, *fsspec.available_protocols()):
        raise UserError(
            f"--save_to={url} is not a place that a run can be saved to: give s3://BUCKET/NAME, "
            "gs://BUCKET/NAME or a folder."
        )
    try:
        fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        mend = f"run `pip install '.[{EXTRAS.get(protocol)}]'` in a clone of t2t-keras"
        raise UserError(
            f"--save_to={url} needs a package: {mend if protocol in EXTRAS else cause_of(error)}."
        ) from None
    is_local = protocol in (None, "file", "local")
    if is_local and Path(path).expanduser().resolve().is_relative_to(model_dir.resolve()):
        raise UserError(f"--save_to={url} is inside the run's own folder: give a place outside it.")


def cause_of(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__


def _file_names(folder: Path) -> list[str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _link_or_copy(source: str, target: str) -> Any:
    try:
        return os.link(source, target)
    except OSError:  # Not every file system has links.
        return shutil.copy2(source, target)
