"""Lets long-lived workers take turns, so that a drift in the machine's speed hits them alike."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any


@dataclass(frozen=True)
class Side:
    """A module that calls `worker.serve`, with its interpreter and its job."""

    name: str
    module: str
    job: dict[str, Any]
    python: Path = Path(sys.executable)
    environment: dict[str, str] = field(default_factory=dict)
    folder: Path = Path(__file__).parent  # Where the module is.


@dataclass(frozen=True)
class Turn:
    tokens: int
    rounds: int  # Updates, or passes over the text.
    seconds: float

    @property
    def speed(self) -> float:
        return self.tokens / self.seconds


class Worker:
    """A side's process. Outside its turns it is stopped: no thread of it spins or reads ahead."""

    def __init__(self, side: Side, log: IO[str]) -> None:
        self.name, self.log = side.name, log
        self.process = subprocess.Popen(
            [str(side.python), "-m", side.module],
            cwd=side.folder,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"} | side.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # The system ends a stopped group whose parent has died.
            process_group=0,
        )
        self.send(side.job)

    def send(self, message: object) -> None:
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # `run` reports a worker that has died.
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def run(self, seconds: float, rounds: int = 1) -> Turn:
        """Work for at least this long and this many rounds."""
        assert self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        self.send([seconds, rounds])
        answer = self.process.stdout.readline()
        if not answer:
            self.log.seek(0)
            raise RuntimeError(f"{self.name} stopped with:\n{self.log.read()[-4000:]}")
        self.process.send_signal(signal.SIGSTOP)
        return Turn(**json.loads(answer))


@contextlib.contextmanager
def started(side: Side) -> Iterator[Worker]:
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        worker = Worker(side, log)
        try:
            yield worker
        finally:
            worker.process.kill()
            worker.process.communicate()


def take_turns(
    sides: Sequence[Side], turns: int, seconds: float, warm_up_rounds: int, rounds: int = 1
) -> dict[str, list[Turn]]:
    """Each side's turns by its name, without the warm-up."""
    results: dict[str, list[Turn]] = {side.name: [] for side in sides}
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(started(side)) for side in sides]
        for worker in workers:
            print(f"Warming up {worker.name}", file=sys.stderr)
            worker.run(0, warm_up_rounds)
        for number in range(1, turns + 1):
            for worker in workers:
                results[worker.name].append(worker.run(seconds, rounds))
            speeds = ", ".join(f"{name} {done[-1].speed:,.0f}" for name, done in results.items())
            print(f"Turn {number} of {turns}: {speeds}", file=sys.stderr)
            workers.reverse()  # So that a steady drift favours nobody.
    return results


def median_speed(turns: Sequence[Turn]) -> float:
    return statistics.median(turn.speed for turn in turns)


def ratios(turns: Sequence[Turn], peer_turns: Sequence[Turn]) -> list[float]:
    return [turn.speed / peer.speed for turn, peer in zip(turns, peer_turns, strict=True)]


def describe_ratio(turns: Sequence[Turn], peer_turns: Sequence[Turn]) -> str:
    """The median of the turns' ratios, then the lowest and the highest."""
    each = ratios(turns, peer_turns)
    return f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})"
