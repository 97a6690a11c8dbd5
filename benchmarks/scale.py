"""Time to the first step, peak memory and time to resume, at two sizes of corpus.

Each corpus repeats the given one, with the number of the copy in front of each sentence.
"""

import argparse
import itertools
import json
import tempfile
from collections import Counter
from pathlib import Path

import command
from trainer import Trainer

from t2t_keras.cli.console import import_tensorflow_quietly
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.storage.checkpoints import STATE
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.data.records import Records

A_STEP = r"^step [\d,]+  loss"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train_data", required=True, help="SOURCE_FILE,TARGET_FILE")
    parser.add_argument("--pairs", type=command.positive, nargs="+", default=[450_000, 4_500_000])
    flags = parser.parse_args()
    pairs, rows = list(read_pairs([flags.train_data], ReadConfig(), Counter())), []
    for count in flags.pairs:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(pairs, count, Path(folder)))
    header = ["pairs", "to the first step", "peak memory", "to resume late in an epoch"]
    command.print_table(header, rows)


def measure(pairs: list[Pair], count: int, folder: Path) -> list[str]:
    for side, name in enumerate(("source", "target")):
        lines = (f"{copy} {pair[side]}\n" for copy in itertools.count() for pair in pairs)
        with (folder / name).open("w", encoding="utf-8") as file:
            file.writelines(itertools.islice(lines, count))
    flags = [
        "--flagfile=multi30k_adam",
        f"--train_data={folder / 'source'},{folder / 'target'}",
        f"--model_dir={folder / 'run'}",
        f"--cache_dir={folder / 'cache'}",
        "--log_steps=10",
    ]
    trainer = Trainer(flags, folder / "log")
    first_step = trainer.wait_for(A_STEP)
    trainer.wait_for("^step 20  ")
    peak = trainer.stop()

    move_late_into_the_epoch(folder)
    trainer = Trainer(flags, folder / "log")
    resuming = trainer.wait_for(A_STEP)
    peak = max(peak, trainer.stop())
    return [f"{count:,}", f"{first_step:.0f} s", f"{peak:.2f} GB", f"{resuming:.0f} s"]


def move_late_into_the_epoch(folder: Path) -> None:
    """Training would take hours to get there, so the checkpoint's place in the data is edited."""
    import_tensorflow_quietly()
    from t2t_keras.training.data.updates import BLOCK_PAIRS

    run = RunFolder(folder / "run")
    records = Records(next(folder.glob("cache/records/*/counts.json")).parent)
    blocks = -(-len(records) // BLOCK_PAIRS)
    updates = sum(records.counts.target_tokens) / blocks / run.info().settings.training.batch_tokens
    path = run.checkpoints.path(run.checkpoints.steps()[-1]) / STATE
    place = [0, blocks - 1, int(0.95 * updates)]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"place": place}))


if __name__ == "__main__":
    command.run(main)
