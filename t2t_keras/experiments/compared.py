"""Runs as a comparison sees them: settings, metrics, and output on one test set."""

import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.base.files import is_url
from t2t_keras.config.tasks import MAIN_SCORES, check_metric
from t2t_keras.evaluation.outputs import read_test_set, reading_for, run_test_set
from t2t_keras.evaluation.perplexity import cross_entropy
from t2t_keras.storage.directions import with_direction
from t2t_keras.storage.runs import Outputs, RunFolder, RunInfo
from t2t_keras.translation.translator import Translator

# These say where a run is and how it is watched, and not what it learns.
UNSHOWN = ("model_dir", "export_dir", "save_to", "cache_dir", "export", "card_note", "log_steps")

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Run:
    name: str
    info: RunInfo
    rows: list[dict[str, float]]
    tested: Outputs | None  # None if it has not ended.
    test_loss: float | None
    metric: str  # The score that all runs of a comparison go by.

    def curve(self, key: str) -> tuple[list[float], list[float]]:
        """The steps at which `key` was logged, and its values."""
        rows = [row for row in self.rows if key in row]
        return [row["step"] for row in rows], [row[key] for row in rows]

    def last(self, key: str) -> float | None:
        return next(reversed(self.curve(key)[1]), None)

    def settings_unlike(self, other: "Run") -> dict[str, Any]:
        """Its own values of the settings in which the two differ."""
        theirs = other.info.settings.values()
        return {
            name: value
            for name, value in self.info.settings.values().items()
            if value != theirs[name] and name not in UNSHOWN
        }


def read_runs(paths: Sequence[str], metric: str = "") -> list[Run]:
    """With the output that each stored when it ended. It needs no TensorFlow."""
    folders = _named_folders(paths)
    metric = _metric(folders, metric)
    runs = [_read(folder, name, metric) for name, folder in folders.items()]
    tested = [(run.name, run.tested[:2]) for run in runs if run.tested]
    for name, test_set in tested[1:]:
        if test_set != tested[0][1]:
            raise UserError(
                f"{tested[0][0]} and {name} were tested on different sentences: give --test_data."
            )
    return runs


def retest_runs(
    paths: Sequence[str], test_data: Sequence[str], reading: Mapping[str, Any], metric: str = ""
) -> list[Run]:
    """With each model's output on `test_data`, which is read under the `reading` flags."""
    folders = _named_folders(paths)
    metric = _metric(folders, metric)
    first = next(iter(folders.values())).info().model_info(0)
    config = reading_for(first, **reading)
    pairs = read_test_set(test_data, config)
    runs = []
    for name, folder in folders.items():
        trained = folder.trained_model()
        if trained.info.directions:
            trained = with_direction(trained, config.source_lang, config.target_lang)
        translator = Translator(trained)
        tested, loss = run_test_set(translator, pairs), cross_entropy(translator, pairs)
        runs.append(dataclasses.replace(_read(folder, name, metric), tested=tested, test_loss=loss))
    return runs


def _metric(folders: Mapping[str, RunFolder], asked: str) -> str:
    """The one that is asked for, or else the first run's."""
    first = next(iter(folders.values())).info().settings
    if asked:
        check_metric(asked, first.data.task)
        plugins.require([("metric", asked)])
        return asked
    if first.metric in plugins.known("metric"):
        return first.metric
    log.info(f"To compare by --metric={first.metric}, as the first run did, add its --plugin.")
    return MAIN_SCORES[first.data.task]


def _read(folder: RunFolder, name: str, metric: str) -> Run:
    result = folder.result()
    loss = result["result"]["test_loss"] if result else None
    return Run(name, folder.info(), folder.metric_rows(), folder.outputs(), loss, metric)


def _named_folders(paths: Sequence[str]) -> dict[str, RunFolder]:
    """Each is named by the end of its path that tells it from the others."""
    for url in filter(is_url, paths):
        raise UserError(f"{url} is a URL: copy the run to this machine, and give that folder.")
    # A shell's runs/sweep/* also matches the sweep's reports.
    given = [Path(path).expanduser() for path in paths if Path(path).suffix not in (".html", ".md")]
    if not given:
        raise UserError("There is nothing to compare: give the folders of one or more runs.")
    for path in given:
        if not RunFolder(path).exists():
            raise UserError(f"{path} is not a run: give folders that train wrote.")
    if len({RunFolder(path).info().settings.data.task for path in given}) > 1:
        raise UserError("Parsers and translators share no score: compare each kind by itself.")
    whole = [Path(os.path.abspath(path)) for path in given]
    common = os.path.commonpath([path.parent for path in whole])
    return {path.relative_to(common).as_posix(): RunFolder(path) for path in whole}
