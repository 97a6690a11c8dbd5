"""Where a run writes outside its folder, once that folder has been moved or copied."""

import logging
from collections.abc import Collection
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.config.run import EXPORTS, RunConfig, default_export_dir
from t2t_keras.storage.formats import CONFIG, read_json
from t2t_keras.storage.runs import RunFolder, checkpoint_at

log = logging.getLogger(__name__)


def own_export_dir(model_dir: str | Path) -> Path:
    """The default. A copy with its original's name is told from it by the folder above."""
    if found := checkpoint_at(Path(model_dir).expanduser()):
        # Apart from the run's own exports, where a server would take it for the newest version.
        run, checkpoint = found
        return Path(f"{own_export_dir(run.path)}_{checkpoint}")
    default, folder = default_export_dir(model_dir), RunFolder(Path(model_dir).expanduser())
    is_run = folder.exists() and "settings" in read_json(folder.path / CONFIG)  # Not the Hub's.
    if is_run and _is_an_originals(default, folder):
        return EXPORTS / folder.path.resolve().parent.name / default.name
    return default


def inherited_places(folder: RunFolder, given: Collection[str]) -> dict[str, str]:
    """The stored --export_dir and --save_to where none is `given`, or "" if it is another's."""
    places = {"export_dir": _inherited_export_dir, "save_to": _inherited_save_to}
    return {flag: inherit(folder) for flag, inherit in places.items() if flag not in given}


def _inherited_export_dir(folder: RunFolder) -> str:
    stored = Path(folder.info().settings.export_dir)
    was_default = any(_is_named_after(stored, path) for path in _earlier_paths(folder))
    if was_default and not _is_named_after(stored, folder.path.resolve()):
        return ""
    if _is_an_originals(stored, folder):
        log.info(f"{folder.path} is a copy of a run, so it does not export to {stored}.")
        return ""
    return folder.info().settings.export_dir


def _inherited_save_to(folder: RunFolder) -> str:
    stored = folder.info().settings.save_to
    if stored and any(stored == each.save_to for each in _originals(folder)):
        log.warning(f"{folder.path} is a copy, so it is not saved to {stored}: give a --save_to.")
        return ""
    return stored


def _is_named_after(export_dir: Path, run: Path) -> bool:
    """As saved_models/NAME is, and a variant's saved_models/SWEEP/NAME."""
    return export_dir in (EXPORTS / run.name, EXPORTS / run.parent.name / run.name)


def _is_an_originals(export_dir: Path, folder: RunFolder) -> bool:
    return any(export_dir == Path(each.export_dir) for each in _originals(folder))


def _earlier_paths(folder: RunFolder) -> list[Path]:
    info = folder.info()
    return [Path(path).resolve() for path in (info.began_in, info.settings.model_dir) if path]


def _originals(folder: RunFolder) -> list[RunConfig]:
    """The settings of the runs that still lie where this one was."""
    found = []
    for path in _earlier_paths(folder):
        try:
            if path != folder.path.resolve():
                found.append(RunFolder(path).info().settings)
        except (UserError, OSError):
            continue  # The run was moved, or comes from another machine.
    return found
