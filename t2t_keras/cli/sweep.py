"""`sweep`"""

import functools
import json
import logging
import re
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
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
from t2t_keras.experiments.systems import SEED_SUFFIX, as_json, systems_of
from t2t_keras.training.settings import refuse_urls
from t2t_keras.training.signals import Interrupted, caught_signals

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SweepFlags(Options):
    """Sweeping"""

    only: tuple[str, ...] = option((), "Train only this variant. Repeatable.")
    dry_run: bool = option(
        False, "Check the options and count each variant's parameters, without training."
    )
    seeds: tuple[str, ...] = option(
        (), "Train each variant with each of these seeds, such as 1,2,3, and compare the means."
    )
    json: bool = option(
        False, "Print the scores and significance tests as JSON, in place of tables."
    )

    @property
    def seed_numbers(self) -> list[int]:
        words = [word.strip() for value in self.seeds for word in value.split(",")]
        if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
            raise UserError(
                f"--seeds={','.join(self.seeds)} is not allowed: give whole numbers, such as 1,2,3."
            )
        return list(dict.fromkeys(map(int, words)))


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
    if flags.seeds and "seed" in given.values:
        raise UserError("--seeds replaces --seed: remove one of them.")
    sections = {name: each for name, each in sections.items() if name in (flags.only or sections)}
    variants = {
        name: functools.partial(_config, base, section, given, folder.expanduser() / name)
        for name, section in _with_seeds(sections, flags.seed_numbers).items()
    }
    # A plug-in only adds names, so every variant gets all that are named anywhere.
    lines = [line for part in (shared, *sections.values()) for line in part if _names_plugin(line)]
    plugins = [*parse_runs(lines, PLUGIN_FLAGS).build(PluginFlags).plugin]
    plugins += given.build(PluginFlags).plugin
    if flags.dry_run:
        load_plugins(Given({"plugin": plugins}, [], set()))
        parameters = {name: planned_parameters(make()) for name, make in variants.items()}
        table = markdown_table(
            ["variant", "parameters"], [(n, f"{p:,}") for n, p in parameters.items()]
        )
        print(json.dumps({"parameters": parameters}) if flags.json else table)
        return 0
    try:
        train_one = functools.partial(_train_in_own_process, plugins=plugins)
        finished, failed = run_sweep(variants, train_one)
    except Interrupted as stop:
        return 128 + stop.signal_number
    if finished:
        load_plugins(Given({"plugin": plugins}, [], set()))  # One of them may be a metric.
        _report(finished, failed, folder.expanduser() / "report.html", flags.json)
    if failed:
        raise UserError(f"{', '.join(failed)} failed: fix what is named above, and run it again.")
    return 0


def _with_seeds(sections: dict[str, list[Run]], seeds: Collection[int]) -> dict[str, list[Run]]:
    """Seed by seed, so that a sweep that is stopped early has some runs of every variant."""
    if not seeds:
        return sections
    # A variant such as [base_seed_2] is one seed already.
    single = {name: section for name, section in sections.items() if SEED_SUFFIX.search(name)}
    seeded: dict[str, list[Run]] = {
        f"{name}_seed_{seed}": [*section, (None, [f"--seed={seed}"])]
        for seed in seeds
        for name, section in sections.items()
        if name not in single
    }
    return seeded | single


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


def _report(folders: list[str], failed: list[str], page: Path, is_json: bool) -> None:
    try:
        runs = read_runs(folders)
        systems = systems_of(runs)
        markdown = write_report(runs, systems, page)
    except UserError as error:
        message = f"The runs are complete, but need `t2t-keras compare` for a report. {error}"
        if is_json:  # A program waits for the output.
            raise UserError(message) from None
        log.warning(message)
        return
    print(json.dumps(as_json(systems) | {"failed": failed}) if is_json else markdown)
    log.info(f"Wrote {page}.")
