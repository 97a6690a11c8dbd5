"""`sync`"""

import gc
import logging
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.markup import printable
from t2t_keras.cli.flags import Given, group
from t2t_keras.cli.models import decoding_flags, ready_to_run
from t2t_keras.config.decoding import DecodingConfig
from t2t_keras.config.sync import SyncConfig
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.sync.discovery import suggested_flagfile
from t2t_keras.sync.models import Models
from t2t_keras.sync.run import run as run_sync
from t2t_keras.translation.translator import Translator

FLAGFILE = "t2t-keras.flags"
SHOWN_WARNINGS = 20
# No --plugin, since the flagfile of a repository that was just cloned must not run its code.
FLAGS = group(SyncConfig) | decoding_flags("protect")

log = logging.getLogger(__name__)


def with_defaults(arguments: list[str]) -> list[str]:
    """The project's flagfile comes first, unless another is given."""
    has_other = any(word.lstrip("-").startswith("flagfile") for word in arguments)
    if has_other or not Path(FLAGFILE).is_file():
        return arguments
    return [f"--flagfile={FLAGFILE}", *arguments]


def run(given: Given) -> int:
    config = given.build(SyncConfig)
    given.build(DecodingConfig)  # A bad value is refused before any slow work.
    if not config.files:
        print(suggested_flagfile(config), end="")
        raise UserError(f"No --files is given: check the lines above, and save them as {FLAGFILE}.")

    def load(trained: TrainedModel) -> Translator:
        return Translator(ready_to_run(trained, **given.of(DecodingConfig)))

    # Parsing makes many small objects, and looking for cycles would take a third of the time.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        summary = run_sync(config, Models(config, config.model_dir, load))
    finally:
        gc.set_threshold(*thresholds)
    for line in summary.flags.lines():
        log.warning(line)
    if config.check:
        for line in summary.pending:
            print(printable(line))
    else:
        _warn_of(summary.pending)
    for error in summary.errors:
        log.error(error)
    print(summary.table())
    if summary.errors:
        return 2
    return 1 if config.check and summary.pending else 0


def _warn_of(pending: list[str]) -> None:
    for line in pending[:SHOWN_WARNINGS]:
        log.warning(line)
    if rest := pending[SHOWN_WARNINGS:]:
        log.warning(f"And {len(rest):,} more, which --check lists.")
