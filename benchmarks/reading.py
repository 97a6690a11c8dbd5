"""Time and peak memory of `corpus` on large generated TMX and TSV files.

    python benchmarks/reading.py [--megabytes 100 1000]

The peer is the standard library's bare parser, which only counts units and checks nothing.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[1] / "bin" / "corpus.py"
WORDS = ["the", "of", "council", "über", "größer", "proposal", "Bericht", "Änderung", "member"]
LAYOUTS = {
    "tsv": ("en\tde\n", "{}\t{}\n", ""),
    "tmx": (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx><header srclang="en"/><body>\n',
        '<tu>\n<tuv xml:lang="en"><seg>{}</seg></tuv>\n'
        '<tuv xml:lang="de"><seg>{}</seg></tuv>\n</tu>\n',
        "</body></tmx>\n",
    ),
}
PEERS = {
    "tsv": """
import csv, sys
print(sum(1 for _ in csv.reader(open(sys.argv[1], encoding="utf-8"), delimiter="\\t")))
""",
    "tmx": """
import sys
from xml.etree.ElementTree import iterparse
for event, element in iterparse(sys.argv[1], ("start", "end")):
    if element.tag == "body":
        body = element
    elif element.tag == "tu" and event == "end":
        body.clear()
""",
}


def write_corpus(path: Path, megabytes: int) -> int:
    """Distinct pairs of about Europarl's length. Returns how many."""
    start, unit, end = LAYOUTS[path.suffix[1:]]
    generator = random.Random(1)
    lengths = [generator.randint(4, 40) for _ in range(10_000)]
    texts = [[" ".join(generator.choices(WORDS, k=n)) for _ in range(2)] for n in lengths]
    count = 0
    with path.open("wb") as file:
        file.write(start.encode())
        while file.tell() < megabytes * 10**6:
            for source, target in generator.choices(texts, k=1000):
                count += 1
                file.write(unit.format(f"{source} {count}", f"{target} {count}").encode())
        file.write(end.encode())
    return count


def measure(*arguments: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of a Python process."""
    began = time.monotonic()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *arguments], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed: run it to see why.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, peak_bytes / 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    sizes = parser.parse_args().megabytes
    print("| file | pairs | wall s | CPU s | peak MB | bare parser, CPU s |\n" + "|---" * 6 + "|")
    for kind in LAYOUTS:
        for megabytes in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"corpus.{kind}"
                count = write_corpus(path, megabytes)
                wall, cpu, peak = measure(str(CORPUS), f"--data={path}", "--nopairs")
                _, peer_cpu, _ = measure("-c", PEERS[kind], str(path))
            print(
                f"| {megabytes:,} MB {kind.upper()} | {count:,} | {wall:.1f} | {cpu:.1f} "
                f"| {peak:.0f} | {peer_cpu:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
