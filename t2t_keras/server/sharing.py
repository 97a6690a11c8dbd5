"""One engine for many requests. They take turns, a small batch at a time, and share batches."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from t2t_keras.engines.engine import Engine, Sampler
from t2t_keras.server.errors import ApiError
from t2t_keras.text.splitting import Hypothesis, Ids

# A batch has fewer pieces the larger the model is, so that a turn takes about the same time.
PIECES_TIMES_PARAMETERS = 4e9
MOST_PIECES, MOST_SENTENCES = 512, 32

# Whoever starts some work says here how to tell that nobody waits for it any more.
is_abandoned: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned", default=lambda: False)


@dataclass(eq=False)
class _Call:
    sources: Sequence[Ids]
    n_best: int
    is_abandoned: Callable[[], bool]
    left: list[int]  # The rows that no batch has taken, the shortest last.
    found: dict[int, list[Hypothesis]] = field(default_factory=dict)
    answer: Future[None] = field(default_factory=Future)


class SharedEngine:
    """A short request waits for one batch of each long one, and never for the whole of it."""

    def __init__(self, engine: Engine, workers: int, parameters: int) -> None:
        self.engine, self._idle_workers = engine, workers
        self.batch_pieces = min(MOST_PIECES, PIECES_TIMES_PARAMETERS / parameters)
        self._calls: deque[_Call] = deque()
        self._lock = threading.Lock()

    def search(self, sources: Sequence[Ids], n_best: int) -> list[list[Hypothesis]]:
        if not sources:
            return []
        rows = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        call = _Call(sources, n_best, is_abandoned.get(), rows)
        with self._lock:
            self._calls.append(call)
            for _ in range(min(self._idle_workers, len(sources))):
                self._idle_workers -= 1
                threading.Thread(target=self._work).start()
        call.answer.result()
        return [call.found[row] for row in range(len(sources))]

    def sampler(self, temperature: float, top_p: float, seed: int) -> Sampler:
        return self.engine.sampler(temperature, top_p, seed)

    def score(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[float]:
        return self.engine.score(pairs)

    def align(self, pairs: Sequence[tuple[Ids, Ids]]) -> list[np.ndarray]:
        if is_abandoned.get()():
            raise given_up()
        return self.engine.align(pairs)

    def _work(self) -> None:
        while batch := self._next_batch():
            try:
                n_best = max(call.n_best for call, _ in batch)
                results = self.engine.search([call.sources[row] for call, row in batch], n_best)
            except Exception as error:
                with self._lock:
                    for call, _ in batch:
                        _fail(call, error)
                continue
            with self._lock:
                for (call, row), hypotheses in zip(batch, results, strict=True):
                    call.found[row] = hypotheses[: call.n_best]
                    if len(call.found) == len(call.sources) and not call.answer.done():
                        call.answer.set_result(None)

    def _next_batch(self) -> list[tuple[_Call, int]]:
        """From the calls that have waited longest. One with more to do goes to the back."""
        batch: list[tuple[_Call, int]] = []
        pieces = 0
        with self._lock:
            while self._calls and pieces < self.batch_pieces and len(batch) < MOST_SENTENCES:
                call = self._calls.popleft()
                if call.is_abandoned():
                    _fail(call, given_up())
                while call.left and pieces < self.batch_pieces and len(batch) < MOST_SENTENCES:
                    batch.append((call, row := call.left.pop()))
                    pieces += len(call.sources[row]) + 1
                if call.left:
                    self._calls.append(call)
            self._idle_workers += not batch
        return batch


def given_up() -> ApiError:
    return ApiError("Timed out waiting for notification", 504)


def _fail(call: _Call, error: Exception) -> None:
    call.left.clear()
    if not call.answer.done():
        call.answer.set_exception(error)
