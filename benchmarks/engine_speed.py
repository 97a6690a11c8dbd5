"""The seconds that `translate` takes on the CTranslate2 engine, beside peers' own scripts.

Each side is a whole process, with the same weights, text and beam, and a warm cache. Ours has
its defaults. The peers have theirs, with all cores and batches of 32 that are sorted by length.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import command
from environments import ROOT, peer_python
from trainer import MAXRSS_BYTES

from t2t_keras.evaluation.scores import bleu
from t2t_keras.formats.lines import read_sentences

OURS = "t2t-keras"
T2T_KERAS = [sys.executable, "-m", "t2t_keras.cli"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", required=True, help="A run, an export or hf://OWNER/NAME.")
    parser.add_argument("--beside", help="Another model on our engine, in place of the peers.")
    parser.add_argument("--notransformers", action="store_true", help="Leave out that peer.")
    parser.add_argument("--source_lang", default="")
    parser.add_argument("--target_lang", default="")
    parser.add_argument("--test_data", required=True, help="SOURCE_FILE,TARGET_FILE")
    parser.add_argument("--lines", type=command.positive, help="The first so many. All by default.")
    parser.add_argument("--turns", type=command.positive, default=5, help="Turns of each side.")
    flags = parser.parse_args()
    sources, references = (
        list(itertools.islice(read_sentences(name), flags.lines))
        for name in flags.test_data.split(",")
    )
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "sources.txt")
        text.write_text("".join(f"{line}\n" for line in sources), encoding="utf-8")
        sides = commands(flags, Path(folder), text)
        timings: dict[str, list[Timing]] = {name: [] for name in sides}
        for turn in range(flags.turns):
            # In turn from either end, so that a steady drift favours nobody.
            for name in list(sides)[:: -1 if turn % 2 else 1]:
                timings[name].append(timed(sides[name]))
                print(f"Turn {turn + 1}: {name} {timings[name][-1].seconds:.2f} s", file=sys.stderr)
    command.print_table(
        [f"{len(sources):,} lines", "seconds", "times ours (range)", "peak MB", "BLEU"],
        [row(name, own, timings[OURS], references) for name, own in timings.items()],
    )


def commands(flags: argparse.Namespace, scratch: Path, text: Path) -> dict[str, list[str]]:
    languages = [f"--source_lang={flags.source_lang}", f"--target_lang={flags.target_lang}"]
    model = [f"--model_dir={flags.model_dir}", *languages]
    sides = {OURS: our_command(model, text)}
    if flags.beside:
        return sides | {
            flags.beside: our_command([f"--model_dir={flags.beside}", *languages], text)
        }

    export = [*T2T_KERAS, "export", *model, "--format=ctranslate2", f"--export_dir={scratch}"]
    folder = subprocess.check_output(export, text=True).strip()
    info = json.loads(Path(folder, "assets.extra", "config.json").read_text(encoding="utf-8"))
    job = info["decoding"] | {"folder": folder, "text": str(text), "prefix": []}
    for path in sorted(Path(folder).glob("*pieces.json"))[:1]:
        stored = json.loads(path.read_text(encoding="utf-8"))
        job["prefix"] = [stored["pieces"][each] for each in stored["prefix"]]
    peers = {"CTranslate2": "ctranslate2"}
    if flags.model_dir.startswith("hf://") and not flags.notransformers:
        job["name"] = flags.model_dir.removeprefix("hf://")
        peers["transformers"] = "transformers"
    scripts = ROOT / "benchmarks" / "peers"
    return sides | {
        name: [str(peer_python(peer)), str(scripts / f"{peer}_script.py"), json.dumps(job)]
        for name, peer in peers.items()
    }


def our_command(model: list[str], text: Path) -> list[str]:
    translate = [*T2T_KERAS, "translate", *model, "--engine=ctranslate2"]
    subprocess.run(translate, input=b"Warm the cache.\n", stdout=subprocess.DEVNULL, check=True)
    return [*translate, f"--input={text}"]


def timed(arguments: list[str]) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout
        lines = process.stdout.read().split("\n")[:-1]
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return Timing(time.perf_counter() - start, usage.ru_maxrss * MAXRSS_BYTES / 1e6, lines)


def row(name: str, own: list[Timing], ours: list[Timing], references: list[str]) -> list[str]:
    ratios = [theirs.seconds / our.seconds for theirs, our in zip(own, ours, strict=True)]
    return [
        name,
        f"{statistics.median(each.seconds for each in own):.2f}",
        f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{max(each.megabytes for each in own):,.0f}",
        f"{bleu(own[0].lines, [references]):.2f}",
    ]


if __name__ == "__main__":
    command.run(main)
