"""`serve` under load on loopback: one client, and then many while a new version lands.

A tenth of the requests are malformed. A good one is right if it equals what `translate` gives.
"""

import argparse
import asyncio
import contextlib
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import command
import numpy as np
import psutil

from t2t_keras.config import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.errors import UserError
from t2t_keras.storage.exports import find_export

BIN = Path(__file__).resolve().parents[1] / "bin"
SENTENCES = 2000
MALFORMED = (b"", b"{", b"[1]", b'{"instances": []}', b'{"instances": [1]}', b'{"inputs": {}}')


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)  # Of good requests.
    malformed: int = 0
    wrong: int = 0


class Client:
    """One connection that stays open. A library's client would cost the server a core."""

    def __init__(self, port: int, expected: dict[str, str], seed: int) -> None:
        self.port, self.expected, self.random = port, expected, random.Random(seed)

    async def run(self, until: float, tally: Tally) -> None:
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        sources = list(self.expected)
        while (start := time.monotonic()) < until:
            if self.random.random() < 0.1:
                status, answer = await self.post(self.random.choice(MALFORMED))
                tally.malformed += 1
                tally.wrong += status != 400 or "error" not in answer
                continue
            source = self.random.choice(sources)
            status, answer = await self.post(json.dumps({"instances": [source]}).encode())
            tally.latencies.append(time.monotonic() - start)
            rows = answer["predictions"] if status == 200 else []
            tally.wrong += [row["translation"] for row in rows] != [self.expected[source]]
        self.writer.close()

    async def post(self, body: bytes) -> tuple[int, dict]:
        head = f"POST /v1/models/load:predict HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}"
        self.writer.write(head.encode() + b"\r\n\r\n" + body)
        headers = await self.reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", headers)[1])
        return int(headers.split()[1]), json.loads(await self.reader.readexactly(length))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", default=BIN.parent / "saved_models" / "tatoeba_en_de")
    parser.add_argument("--data", required=True, help="Pairs, of which 2,000 sources are sent.")
    parser.add_argument("--clients", type=command.positive, default=32)
    parser.add_argument("--seconds", type=command.positive, default=60)
    flags = parser.parse_args()
    if not (export := find_export(Path(flags.model_dir))):
        raise UserError(f"{flags.model_dir} holds no export: give another --model_dir.")
    expected = translations(export, flags.data)

    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder, "load")
        for name in ("1", "coming"):
            shutil.copytree(export, base / name)
        with serving(base) as (server, port):
            memory: list[float] = []

            async def load(clients: int, seconds: float, landing: bool = False) -> list[str]:
                tally, start = Tally(), time.monotonic()
                runs = (
                    Client(port, expected, n).run(start + seconds, tally) for n in range(clients)
                )
                work = asyncio.gather(*runs)
                while landing and not work.done():
                    memory.append(psutil.Process(server.pid).memory_info().rss / 1e6)
                    if time.monotonic() > start + seconds / 2 and (base / "coming").exists():
                        (base / "coming").rename(base / "2")
                    await asyncio.sleep(1)
                await work
                return describe(clients, seconds, tally)

            # The single client goes before and after, as the machine's speed drifts.
            rows = [
                asyncio.run(load(1, flags.seconds / 4)),
                asyncio.run(load(flags.clients, flags.seconds, landing=True)),
                asyncio.run(load(1, flags.seconds / 4)),
            ]
            server.terminate()
            took_over = "Version 2 has taken over" in server.stderr.read()

    header = ["clients", "good", "malformed", "wrong", "sentences a second", "median", "99th"]
    command.print_table(header, rows)
    single = (float(rows[0][4]) + float(rows[2][4])) / 2
    print(f"\n{float(rows[1][4]) / single:.1f} times a single client's sentences a second.")
    print(f"The new version {'took' if took_over else 'did NOT take'} over.")
    shown = [*memory[: -1 : max(1, len(memory) // 12)], memory[-1]]
    print("The server's memory in MB, evenly over the run:", *(f"{each:.0f}" for each in shown))
    sys.exit(not took_over or any(row[3] != "0" for row in rows))


def translations(export: Path, data: str) -> dict[str, str]:
    sources = sorted({pair.source for pair in read_pairs([data], ReadConfig(), Counter())})
    sources = random.Random(0).sample(sources, min(SENTENCES, len(sources)))
    translate = [sys.executable, BIN / "translate.py", f"--model_dir={export}", "--noprotect"]
    lines = subprocess.check_output(translate, input="\n".join(sources), encoding="utf-8")
    return dict(zip(sources, lines.split("\n")[:-1], strict=True))


@contextlib.contextmanager
def serving(base: Path) -> Iterator[tuple[subprocess.Popen[str], int]]:
    serve = [sys.executable, BIN / "serve.py", f"--model_dir={base}", "--port=0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = (re.search(r"The page: .*:(\d+)/", line) for line in server.stderr)
            yield server, int(next(filter(None, ports))[1])
        finally:
            server.kill()


def describe(clients: int, seconds: float, tally: Tally) -> list[str]:
    counts = (clients, len(tally.latencies), tally.malformed, tally.wrong)
    latencies = (f"{1000 * each:.0f} ms" for each in np.percentile(tally.latencies, [50, 99]))
    return [*map(str, counts), f"{len(tally.latencies) / seconds:.1f}", *latencies]


if __name__ == "__main__":
    command.run(main)
