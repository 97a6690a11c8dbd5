"""Time and peak memory of `corpus` on large generated files, and on thousands of small ones.

    python benchmarks/reading.py [--megabytes 100 1000] [--files 5000]

The peer is the standard library's bare parser, which only counts units and checks nothing.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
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
    "po": ('msgid ""\nmsgstr "Language: de\\n"\n\n', 'msgid "{}"\nmsgstr "{}"\n\n', ""),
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


def random_texts(generator: random.Random, count: int) -> list[list[str]]:
    """Pairs of about Europarl's length."""
    lengths = [generator.randint(4, 40) for _ in range(count)]
    return [[" ".join(generator.choices(WORDS, k=n)) for _ in range(2)] for n in lengths]


def write_corpus(path: Path, megabytes: int) -> int:
    """Distinct pairs. Returns how many."""
    start, unit, end = LAYOUTS[path.suffix[1:]]
    generator = random.Random(1)
    texts = random_texts(generator, 10_000)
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


def compare_small_files(files: int, pairs_a_file: int = 20) -> None:
    """The same pairs in one file, in a folder of many, and in a zip of that folder."""
    print(f"\n| CPU s | one file | {files:,} files | their zip |\n" + "|---" * 4 + "|")
    texts = random_texts(random.Random(1), files * pairs_a_file)
    for kind, (start, unit, end) in LAYOUTS.items():
        units = [unit.format(*pair) for pair in texts]
        with tempfile.TemporaryDirectory() as temporary:
            whole, folder, packed = (Path(temporary, x) for x in (f"all.{kind}", "all", "all.zip"))
            whole.write_text(start + "".join(units) + end, encoding="utf-8")
            folder.mkdir()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for number in range(files):
                    path = folder / f"{number}.{kind}"
                    path.write_text(start + "".join(units[number::files]) + end, encoding="utf-8")
                    archive.write(path, path.name)
            runs = [
                measure(str(CORPUS), f"--data={x}", "--nopairs") for x in (whole, folder, packed)
            ]
        print(f"| {kind.upper()} | {' | '.join(f'{cpu:.1f}' for _, cpu, _ in runs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--files", type=int, default=5000)
    arguments = parser.parse_args()
    print("| file | pairs | wall s | CPU s | peak MB | bare parser, CPU s |\n" + "|---" * 6 + "|")
    for kind in PEERS:
        for megabytes in arguments.megabytes:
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
    compare_small_files(arguments.files)


if __name__ == "__main__":
    main()
