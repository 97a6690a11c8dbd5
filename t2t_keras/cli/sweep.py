"""`sweep`"""

import functools
import logging
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.markup import markdown_table
from t2t_keras.cli import train
from t2t_keras.cli.flagfiles import Run, find, read_sweep
from t2t_keras.cli.flags import Given, group, parse_runs
from t2t_keras.cli.plugins import PLUGIN_FLAGS, PluginFlags, load_plugins
from t2t_keras.config.options import Options, option
from t2t_keras.config.run import RunConfig, default_export_dir, default_model_dir
from t2t_keras.experiments.compared import read_runs
from t2t_keras.experiments.report import write_report
from t2t_keras.experiments.sweep import planned_parameters, run_sweep
from t2t_keras.training.settings import refuse_urls
from t2t_keras.training.signals import Interrupted, caught_signals

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SweepFlags(Options):
    """Sweeping"""

    only: tuple[str, ...] = option((), "Run this variant and leave the others. Repeatable.")
    dry_run: bool = option(False, "List the variants with their parameters, and train none.")


FLAGS = group(SweepFlags) | train.FLAGS
ARGUMENTS = "SWEEP_FILE"


def run(given: Given) -> int:
    flags = given.build(SweepFlags)
    if len(given.arguments) != 1:
        raise UserError("Give one sweep file, as in `t2t-keras sweep table3`.")
    path = find(given.arguments[0], Path(), ".sweep")
    shared, sections = read_sweep(path)
    if unknown := [name for name in flags.only if name not in sections]:
        raise UserError(f"{path} has no [{unknown[0]}]: give one of {', '.join(sections)}.")
    base = parse_runs(shared, train.FLAGS)
    values = base.values | given.values
    refuse_urls(values)
    folder = Path(values.get("model_dir") or default_model_dir(path.stem))
    variants = {
        name: functools.partial(_config, base, section, given, folder.expanduser() / name)
        for name, section in sections.items()
        if name in (flags.only or sections)
    }
    # A plug-in only adds names, so every variant gets all that are named anywhere.
    sections_run = (sections[name] for name in variants)
    lines = [line for part in (shared, *sections_run) for line in part if _names_plugin(line)]
    plugins = [*parse_runs(lines, PLUGIN_FLAGS).build(PluginFlags).plugin]
    plugins += given.build(PluginFlags).plugin
    if flags.dry_run:
        load_plugins(Given({"plugin": plugins}, [], set()))
        rows = [(name, f"{planned_parameters(make()):,}") for name, make in variants.items()]
        print(markdown_table(["variant", "parameters"], rows))
        return 0
    try:
        train_one = functools.partial(_train_in_own_process, plugins=plugins)
        finished, failed = run_sweep(variants, train_one)
    except Interrupted as stop:
        return 128 + stop.signal_number
    if finished:
        _report(finished, folder.expanduser() / "report.html")
    if failed:
        raise UserError(f"{', '.join(failed)} failed: mend what is named above, and run it again.")
    return 0


def _names_plugin(line: Run) -> bool:
    return line[1][0].startswith("--plugin=")


def _config(base: Given, section: list[Run], typed: Given, model_dir: Path) -> RunConfig:
    """A variant's flags replace the shared ones, and the command line's replace both."""
    own = parse_runs(section, train.FLAGS).values
    values = base.values | own | typed.values
    exports = Path(values.get("export_dir") or default_export_dir(model_dir.parent))
    values |= {"model_dir": str(model_dir), "export_dir": str(exports / model_dir.name)}
    if save_to := values.get("save_to"):
        values["save_to"] = f"{save_to.rstrip('/')}/{model_dir.name}"
    return train.make_config(Given(values, [], typed.on_command_line | own.keys()))


def _train_in_own_process(config: RunConfig, plugins: Sequence[str] = ()) -> int:
    """So that a crash or a lack of memory ends one variant, and each may set up its devices."""
    command = [sys.executable, "-P", "-m", "t2t_keras.cli", "train", *config.to_flags()]
    command += [f"--plugin={file}" for file in plugins]
    with caught_signals() as signals, subprocess.Popen(command, stdout=2) as process:
        while process.poll() is None and not signals:
            time.sleep(0.1)
        if signals:
            process.terminate()  # It saves and stops.
    if signals:
        raise Interrupted(signals[0])
    return process.returncode


def _report(folders: list[str], page: Path) -> None:
    try:
        print(write_report(read_runs(folders), page))
        log.info(f"Wrote {page}.")
    except UserError as error:
        log.warning(f"The runs are whole, but need `t2t-keras compare` for a report. {error}")
