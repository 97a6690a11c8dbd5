"""Kills a run with SIGKILL at random moments, and compares its end with an unbroken run's."""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import command
import numpy as np
from trainer import Trainer

from t2t_keras.base.files import PARTIAL
from t2t_keras.storage.runs import RunFolder

STEPS = 400
FLAGS = [
    "--flagfile=quickstart",
    "--num_layers=1",
    "--dropout=0.1",
    f"--train_steps={STEPS}",
    "--log_steps=1",
    "--checkpoint_steps=2",  # So that many kills hit a save.
    "--average_checkpoints=3",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=command.positive, default=20)
    parser.add_argument("--seed", type=int, default=1)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, broken = Path(scratch, "unbroken"), Path(scratch, "broken")
        finish(unbroken)
        rows = []
        for line, seconds in moments(flags.kills, random.Random(flags.seed), broken):
            trainer = start(broken)
            trainer.wait_for(line)
            time.sleep(seconds)
            trainer.process.kill()
            if trainer.process.wait() != -signal.SIGKILL:
                raise RuntimeError(f"The run ended before kill {len(rows) + 1}.")
            when = f"{seconds:.2f} s after '{line.strip()}'"
            rows.append([str(len(rows) + 1), when, phase(broken), str(saved_step(broken))])
        finish(broken)

        command.print_table(["kill", "when", "during", "saved step"], rows)
        equal = compare(RunFolder(unbroken / "run"), RunFolder(broken / "run"))
    print()
    for what, same in equal.items():
        print(f"{what}: {'equal to' if same else 'DIFFERENT from'} the unbroken run's")
    sys.exit(not all(equal.values()))


def start(folder: Path) -> Trainer:
    folder.mkdir(exist_ok=True)
    places = {"model_dir": "run", "export_dir": "export", "cache_dir": "cache"}
    return Trainer([*FLAGS, *(f"--{k}={folder / v}" for k, v in places.items())], folder / "log")


def saved_step(folder: Path) -> int:
    return max(RunFolder(folder / "run").checkpoints.steps(), default=0)


def finish(folder: Path) -> None:
    trainer = start(folder)
    trainer.wait_for("^Test BLEU")
    trainer.process.wait()


def moments(kills: int, draw: random.Random, folder: Path) -> Iterator[tuple[str, float]]:
    """A line of the log and a delay after it. By the clock alone, a fast run would escape."""
    early = kills // 5
    for number in range(early):
        yield "training pairs", draw.uniform(0, 0.5 + number)
    for step in sorted(draw.randint(1, STEPS * 3 // 4) for _ in range(kills - early - 1)):
        yield f"step {max(step, saved_step(folder) + 1)}  ", draw.uniform(0, 0.1)
    yield "Testing the", draw.uniform(0, 3)


def phase(folder: Path) -> str:
    log = (folder / "log").read_text()
    if "Testing the" in log:
        return "the export" if any(folder.glob(f"export/.*{PARTIAL}")) else "the final test"
    if "\nstep " in log:
        return "a save" if any(folder.glob(f"run/checkpoints/.*{PARTIAL}")) else "training"
    if "parameters in" in log:
        return "compiling"
    return "data preparation" if (folder / "cache").exists() and not saved_step(folder) else "start"


def compare(*runs: RunFolder) -> dict[str, bool]:
    def same(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> bool:
        return all(first[name].tobytes() == second[name].tobytes() for name in first)

    def rows(run: RunFolder) -> list[tuple[object, ...]]:
        parsed = map(json.loads, run.metrics.read_text().splitlines())
        return [tuple(map(row.get, ("step", "loss", "dev_bleu", "test_bleu"))) for row in parsed]

    return {
        "Final weights, bit for bit": same(*(run.trained_model().weights for run in runs)),
        "Optimiser, bit for bit": same(*(run.checkpoints.newest().optimizer for run in runs)),
        "Rows of metrics.jsonl": rows(runs[0]) == rows(runs[1]),
    }


if __name__ == "__main__":
    command.run(main)
