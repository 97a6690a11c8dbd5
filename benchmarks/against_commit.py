"""This checkout's speed of training and decoding, in turns with that of an earlier commit.

Both train the same shape on the same batches. Each exports the same weights with its own code,
and the SavedModels then translate the same sentences.
"""

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import command
import decoding_speed
import training_speed
from environments import ROOT
from turns import Side, describe_ratio, median_speed, take_turns

from t2t_keras.cli.console import import_tensorflow_quietly

TURN_SECONDS = 1
Contest = tuple[str, list[Side]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--model_dir", default=str(ROOT / "saved_models" / "en_de"))
    parser.add_argument("--only", choices=("training", "decoding"))
    parser.add_argument("--turns", type=command.positive, default=15, help="Turns of each side.")
    command.add_data_flag(parser)
    flags = parser.parse_args()
    import_tensorflow_quietly()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(
            ["git", "archive", flags.commit, "t2t_keras", "benchmarks"], cwd=ROOT
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        paths = {"now": {"PYTHONPATH": str(ROOT)}, flags.commit: {"PYTHONPATH": folder}}
        contests = []
        if flags.only != "decoding":
            contests += training(paths, flags.data)
        if flags.only != "training":
            contests += decoding(paths, flags.model_dir, flags.data, Path(folder))
        for name, sides in contests:
            now, then = take_turns(sides, flags.turns, TURN_SECONDS, warm_up_rounds=2).values()
            speeds = (f"{median_speed(turns):,.0f}" for turns in (now, then))
            rows.append([name, *speeds, describe_ratio(now, then)])
    command.print_table(["tokens a second", *paths, "ratio (range)"], rows)


def training(paths: dict[str, dict[str, str]], data: str | None) -> Iterator[Contest]:
    from t2t_keras.training.hardware import cpu_has_bfloat16

    workload = training_speed.prepare_workload(training_speed.SHAPES["multi30k"], data)
    for dtype in ["float32", "bfloat16"][: 1 + cpu_has_bfloat16()]:
        job = workload.our_job | {
            "architecture": changed_fields(workload.architecture),
            "config": {
                "training": changed_fields(workload.config.training),
                "hardware": {"precision": training_speed.PRECISIONS[dtype]},
            },
        }
        # Each commit's own script, as it names that commit's modules.
        sides = [
            Side(
                name,
                "our_training",
                job,
                environment=path,
                folder=Path(path["PYTHONPATH"], "benchmarks"),
            )
            for name, path in paths.items()
        ]
        yield f"training, {dtype}", sides


def decoding(
    paths: dict[str, dict[str, str]], model_dir: str, data: str | None, scratch: Path
) -> Iterator[Contest]:
    for name, path in paths.items():
        export = ["export", f"--model_dir={model_dir}", f"--export_dir={scratch / name}"]
        program = [sys.executable, "-P", "-m", "t2t_keras.cli", *export]
        subprocess.run(program, env=os.environ | path, check=True, stdout=sys.stderr)
    pieces = str(sorted(scratch.glob("now/1/assets.extra/*sentencepiece.model"))[-1])
    for case in decoding_speed.trained_cases(model_dir, data)[1]:
        batches = case.batches[:: 4 if len(case.batches[0]) > 1 else 2]  # For short turns.
        job = {"batches": batches, "fixed_steps": None, "target_vocabulary": pieces}
        jobs = {name: job | {"folder": str(scratch / name / "1")} for name in paths}
        yield f"decoding, {case.name}", [Side(name, "our_decoding", jobs[name]) for name in paths]


def changed_fields(config: Any) -> dict[str, Any]:
    """Without those at their default, some of which the earlier commit does not know."""
    values = ((field, getattr(config, field.name)) for field in dataclasses.fields(config))
    return {
        field.name: changed_fields(value) if dataclasses.is_dataclass(value) else value
        for field, value in values
        if value != field.default
    }


if __name__ == "__main__":
    command.run(main)
