"""Kills a run with SIGKILL at random moments, and compares its end with an unbroken run's."""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import command
import numpy as np
from trainer import Trainer

from t2t_keras.files import PARTIAL
from t2t_keras.storage.runs import RunFolder

STEPS = 400
MISSED = "nothing: it had ended"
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
        trainer = start(unbroken)
        imported = trainer.wait_for("training pairs") - 1  # Until about then nothing is written.
        first, last = (trainer.wait_for(f"^step {step}  ") for step in (1, STEPS))
        total = trainer.wait_for("^Test BLEU")
        trainer.process.wait()

        draw, rows = random.Random(flags.seed), []
        for moment in sorted(draw.uniform(imported, total) for _ in range(flags.kills)):
            # The same point of the run, less the steps that are already saved.
            delay = max(moment - (last - first) * saved_step(broken) / STEPS, 0.1)
            rows.append([str(len(rows) + 1), f"{delay:.1f}", *kill_after(delay, broken)])
        trainer = start(broken)
        trainer.wait_for("^Test BLEU")
        trainer.process.wait()

        command.print_table(["kill", "seconds after the start", "during", "saved step"], rows)
        equal = compare(RunFolder(unbroken / "run"), RunFolder(broken / "run"))
    hits = sum(row[2] != MISSED for row in rows)
    print(f"\n{hits} of {flags.kills} kills hit a run. Others miss if the machine speeds up.")
    for what, same in equal.items():
        print(f"{what}: {'equal to' if same else 'DIFFERENT from'} the unbroken run's")
    sys.exit(not all(equal.values()))


def start(folder: Path) -> Trainer:
    folder.mkdir(exist_ok=True)
    places = {"model_dir": "run", "export_dir": "export", "cache_dir": "cache"}
    return Trainer([*FLAGS, *(f"--{k}={folder / v}" for k, v in places.items())], folder / "log")


def saved_step(folder: Path) -> int:
    return max(RunFolder(folder / "run").checkpoints.steps(), default=0)


def kill_after(seconds: float, folder: Path) -> list[str]:
    trainer = start(folder)
    with contextlib.suppress(subprocess.TimeoutExpired):
        trainer.process.wait(seconds)
        trainer.wait_for("^Test BLEU")  # Raises if it ended in an error.
        return [MISSED, str(saved_step(folder))]
    trainer.process.kill()
    trainer.process.wait()
    return [phase(folder), str(saved_step(folder))]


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
