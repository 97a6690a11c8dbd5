"""`serve` under load on loopback: many clients, a new version midway, and then long documents.

The clients use all three protocols, and a tenth of their requests are malformed. A good one is
right if it equals what `translate` gives. With --commit, that commit's server takes turns with
ours and gets the same requests. Its answers are not checked, as its own `translate` may differ.
"""

import argparse
import asyncio
import contextlib
import json
import os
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
from typing import Any

import command
import numpy as np
import psutil
import requests
from environments import ROOT

from t2t_keras import Translator
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.storage.exports import find_export

SENTENCES = 2000
MALFORMED = (b"", b"{", b"[1]", b'{"instances": []}', b'{"instances": [1]}', b'{"inputs": {}}')
V1, DEEPL, LIBRE = "/v1/models/load:predict", "/v2/translate", "/translate"

Expected = dict[str, dict[str, list[str]]]  # By route and source: the best, and its near-ties.
NEAR_TIE = 0.05  # In int8, a score moves by about this much with the sentence's batch.


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)  # Of good requests.
    malformed: int = 0
    wrong: list[str] = field(default_factory=list)
    near_ties: int = 0
    seconds: float = 0.0


class Client:
    """One connection that stays open. A library's client would cost the server a core."""

    def __init__(self, port: int, expected: Expected, seed: int) -> None:
        self.port, self.expected, self.random = port, expected, random.Random(seed)

    async def run(self, until: float, tally: Tally) -> None:
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        routes, sources = list(self.expected), list(self.expected[V1])
        while (start := time.monotonic()) < until:
            route, source = self.random.choice(routes), self.random.choice(sources)
            if self.random.random() < 0.1:
                status, answer = await self.post(route, self.random.choice(MALFORMED))
                tally.malformed += 1
                if status != 400 or not answer.keys() & {"error", "message"}:
                    tally.wrong.append(f"{route} gave {status} for a malformed request: {answer}")
                continue
            text = await self.translate(route, source)
            tally.latencies.append(time.monotonic() - start)
            if text not in (right := self.expected[route][source]):
                tally.wrong.append(f"{route} gave {text!r} for {source!r}, and not {right[0]!r}")
            tally.near_ties += text in self.expected[route][source][1:]
        self.writer.close()

    async def translate(self, route: str, text: str) -> str | None:
        bodies = {
            V1: {"instances": [text]},
            DEEPL: {"text": [text], "target_lang": "DE"},
            LIBRE: {"q": text, "source": "en", "target": "de"},
        }
        status, answer = await self.post(route, json.dumps(bodies[route]).encode())
        if status != 200 or route == LIBRE:
            return answer.get("translatedText")
        (row,) = answer["predictions" if route == V1 else "translations"]
        return row["translation" if route == V1 else "text"]

    async def post(self, route: str, body: bytes) -> tuple[int, dict[str, Any]]:
        head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        self.writer.write(head.encode() + b"\r\n\r\n" + body)
        headers = await self.reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", headers)[1])
        return int(headers.split()[1]), json.loads(await self.reader.readexactly(length))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model_dir", default=ROOT / "saved_models" / "en_de")
    parser.add_argument("--data", required=True, help="Pairs, of which 2,000 sources are sent.")
    parser.add_argument("--engine", default="ctranslate2")
    parser.add_argument("--commit", help="An earlier one to compare with.")
    parser.add_argument("--clients", type=command.positive, default=32)
    parser.add_argument("--seconds", type=command.positive, default=30, help="Of each side.")
    flags = parser.parse_args()
    if not (export := find_export(Path(flags.model_dir))):
        raise UserError(f"{flags.model_dir} holds no export: give another --model_dir.")
    every = sorted({pair.source for pair in read_pairs([flags.data], ReadConfig(), Counter())})
    sources = random.Random(0).sample(every, min(SENTENCES, len(every)))

    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        sides = {"now": (ROOT, [f"--engine={flags.engine}"])}
        expected = translations(export, sources, flags.engine)
        if flags.commit:
            archive = subprocess.check_output(
                ["git", "archive", flags.commit, "t2t_keras"], cwd=ROOT
            )
            subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
            sides[flags.commit] = Path(scratch), [f"--engine={flags.engine}"]
        bases = {name: Path(scratch, name, "load") for name in sides}
        servers = {n: stack.enter_context(serving(export, bases[n], *sides[n])) for n in sides}
        tallies, memory = {name: Tally() for name in sides}, dict.fromkeys(sides, 0)
        for turn, name in enumerate([*sides, *reversed(sides)]):
            process, port = servers[name]
            if turn >= len(sides):
                (bases[name] / "coming").rename(bases[name] / "2")
            work = load(port, expected, flags.clients, flags.seconds / 2, tallies[name], process)
            memory[name] = max(memory[name], asyncio.run(work))
            # So that it does not load its new version in the other's turn.
            while turn >= len(sides) and not has_version_2(port):
                time.sleep(0.2)
        rows = [describe(name, tally, memory[name]) for name, tally in tallies.items()]
        process, port = servers["now"]
        documents = [upload(port, every[half::2][:20_000]) for half in (0, 1)]
        short = Tally()
        peak = asyncio.run(load(port, expected, 1, flags.seconds / 2, short, process))
        rows.append(describe("now, one client beside two documents", short, peak))
        assert all(status() == "translating" for status in documents), "Give more --data."

    header = ["server", "good", "malformed", "wrong", "near-ties"]
    header += ["sentences a second", "median", "99th", "MB"]
    command.print_table(header, rows)
    sys.exit("\n".join(tallies["now"].wrong + short.wrong) or 0)


async def load(
    port: int,
    expected: Expected,
    clients: int,
    seconds: float,
    tally: Tally,
    server: psutil.Process,
) -> int:
    """The server's peak memory."""
    start, peak, seed = time.monotonic(), 0, len(tally.latencies)
    runs = (Client(port, expected, seed + n).run(start + seconds, tally) for n in range(clients))
    work = asyncio.gather(*runs)
    while not (await asyncio.wait([work], timeout=0.25))[0]:
        peak = max(peak, server.memory_info().rss)
    await work
    tally.seconds += time.monotonic() - start
    return peak


def translations(export: Path, sources: list[str], engine: str) -> Expected:
    def by(**settings: bool) -> dict[str, list[str]]:
        ranked = Translator.load(export, engine=engine, **settings).n_best(sources)
        close = ([t.text for t in own if t.score >= own[0].score - NEAR_TIE] for own in ranked)
        return dict(zip(sources, close, strict=True))

    protected = dict.fromkeys((DEEPL, LIBRE), by(split_sentences=True))
    return {V1: by(protect=False)} | protected


@contextlib.contextmanager
def serving(
    export: Path, base: Path, code: Path, flags: list[str]
) -> Iterator[tuple[psutil.Process, int]]:
    for name in ("1", "coming"):
        shutil.copytree(export, base / name)
    serve = [
        sys.executable,
        "-P",
        "-m",
        "t2t_keras.cli",
        "serve",
        f"--model_dir={base}",
        "--port=0",
    ]
    log, environment = base.with_name("log"), os.environ | {"PYTHONPATH": str(code)}
    with (
        log.open("w") as file,
        subprocess.Popen([*serve, *flags], stderr=file, env=environment) as server,
    ):
        try:
            while not (found := re.search(r"The page: .*:(\d+)/", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            yield psutil.Process(server.pid), int(found[1])
        finally:
            server.terminate()


def has_version_2(port: int) -> bool:
    return requests.get(f"http://127.0.0.1:{port}/v1/models/load/versions/2/metadata").ok


def upload(port: int, lines: list[str]) -> Any:
    """Gives what asks for its status."""
    url, file = f"http://127.0.0.1:{port}/v2/document", ("long.txt", "\n".join(lines))
    handle = requests.post(url, {"target_lang": "DE"}, files={"file": file}).json()
    return lambda: requests.post(f"{url}/{handle['document_id']}", handle).json()["status"]


def describe(name: str, tally: Tally, memory: int) -> list[str]:
    counts = [f"{each:,}" for each in (len(tally.latencies), tally.malformed)]
    counts += [str(len(tally.wrong)), str(tally.near_ties)] if name.startswith("now") else ["", ""]
    latencies = (f"{1000 * each:.0f} ms" for each in np.percentile(tally.latencies, [50, 99]))
    return [
        name,
        *counts,
        f"{len(tally.latencies) / tally.seconds:.0f}",
        *latencies,
        f"{memory / 1e6:.0f}",
    ]


if __name__ == "__main__":
    command.run(main)
