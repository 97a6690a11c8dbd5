"""The worker's end of `turns.py`. It runs in the peers' environments too, so it needs nothing."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

Job = dict[str, Any]


def serve(work: Callable[[Job], Iterator[int]]) -> None:
    """Time `work`, which yields the count of tokens each time that it has finished a round."""
    # What a library prints must not get between the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    counts = work(json.loads(sys.stdin.readline()))
    for request in sys.stdin:
        least_seconds, least_rounds = json.loads(request)
        tokens, rounds, seconds, start = 0, 0, 0.0, time.perf_counter()
        while seconds < least_seconds or rounds < least_rounds:
            tokens += next(counts)
            rounds += 1
            seconds = time.perf_counter() - start
        answer = {"tokens": tokens, "rounds": rounds, "seconds": seconds}
        print(json.dumps(answer), file=answers, flush=True)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
