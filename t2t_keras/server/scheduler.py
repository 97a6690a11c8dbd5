"""All requests' work, under one set of limits.

Requests take turns at the engines a small batch at a time, and share batches. So a short request
waits for one batch of each long one, and never for the whole of it.
"""

import asyncio
import contextlib
import contextvars
import math
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from t2t_keras.base.stopping import stop_check, stop_if_unwanted
from t2t_keras.config.server import ServerConfig
from t2t_keras.engines.engine import Engine
from t2t_keras.server.errors import QueueFullError, TimedOutError, TooManyTextsError, as_api_error
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.splitting import Hypothesis, Ids

# A batch has fewer pieces the larger the model is, so that a turn takes about the same time.
PIECES_TIMES_PARAMETERS = 4e9
MOST_PIECES, MOST_SENTENCES = 512, 32
REQUESTS_AT_ONCE = 256  # Each has a thread, which mostly waits for its turn at an engine.
DOCUMENTS_AT_ONCE = 4

Result = TypeVar("Result")


@dataclass(eq=False)
class Job:
    """A request's work."""

    deadline: float = math.inf
    has_started: bool = False  # An engine has taken some of it.
    is_over: bool = False  # Nobody waits for it any more.

    def stop_if_over(self) -> None:
        if self.is_over:
            raise TimedOutError(self.has_started)


current_job: contextvars.ContextVar[Job] = contextvars.ContextVar("current_job")


@dataclass(eq=False)
class _Call:
    engine: "ScheduledEngine"
    sources: Sequence[Ids]
    n_best: int
    openings: Sequence[Ids]
    job: Job
    left: list[int]  # The rows that no batch has taken, the shortest last.
    found: dict[int, list[Hypothesis]] = field(default_factory=dict)
    answer: Future[None] = field(default_factory=Future)

    def shares_batch_with(self, other: "_Call") -> bool:
        return self.engine is other.engine and bool(self.openings) == bool(other.openings)

    def fail(self, error: Exception) -> None:
        self.left.clear()
        if not self.answer.done():
            self.answer.set_exception(error)


class Scheduler:
    def __init__(self, config: ServerConfig) -> None:
        self.config, self.waiting_texts = config, 0
        self.workers, self._busy_workers = 1, 0
        self.faults = 0  # Jobs that failed by the server's own fault.
        self._calls: deque[_Call] = deque()
        self._lock = threading.Lock()
        self._requests = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        self._documents = ThreadPoolExecutor(DOCUMENTS_AT_ONCE)

    def check_count(self, texts: int) -> None:
        if texts > self.config.max_batch_size:
            raise TooManyTextsError(texts, self.config.max_batch_size)

    async def run(self, work: Callable[[], Result], texts: int) -> Result:
        async with self.admitted(texts) as job:
            return await self.in_thread(job, work)

    @contextlib.asynccontextmanager
    async def admitted(self, texts: int) -> AsyncIterator[Job]:
        """Within the limits on a request's size, on the queue and on time."""
        self.check_count(texts)
        if self.waiting_texts >= self.config.max_queue_size:
            raise QueueFullError(self.waiting_texts)
        job = Job(time.monotonic() + self.config.timeout_seconds)
        self.waiting_texts += texts or 1
        try:
            async with asyncio.timeout(self.config.timeout_seconds):
                yield job
        except TimeoutError:
            raise TimedOutError(job.has_started) from None
        finally:
            self.waiting_texts -= texts or 1

    async def in_thread(self, job: Job, work: Callable[[], Result]) -> Result:
        """Once nobody awaits it, it ends after the batch that is under way."""
        return await self._run(job, work, self._requests)

    async def run_document(self, work: Callable[[], Result]) -> Result:
        """With no limit on its time."""
        return await self._run(Job(), work, self._documents)

    async def _run(self, job: Job, work: Callable[[], Result], pool: ThreadPoolExecutor) -> Result:
        def run() -> Result:
            current_job.set(job)
            stop_check.set(job.stop_if_over)
            try:
                return work()
            except BaseException as cause:  # A panic in a Rust library is no `Exception`.
                error = as_api_error(cause)
                self.faults += error.status == 500
                raise error from None

        try:
            return await asyncio.get_running_loop().run_in_executor(
                pool, contextvars.Context().run, run
            )
        finally:
            job.is_over = True

    def search(
        self,
        engine: "ScheduledEngine",
        sources: Sequence[Ids],
        n_best: int,
        openings: Sequence[Ids],
    ) -> list[list[Hypothesis]]:
        rows = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        call = _Call(engine, sources, n_best, openings, current_job.get(Job()), rows)
        with self._lock:
            self._calls.append(call)
            for _ in range(min(self.workers - self._busy_workers, len(sources))):
                self._busy_workers += 1
                threading.Thread(target=self._work).start()
        call.answer.result()
        return [call.found[row] for row in range(len(sources))]

    def _work(self) -> None:
        while batch := self._next_batch():
            self._search(batch)

    def _search(self, batch: list[tuple[_Call, int]]) -> None:
        """If it fails, each row goes alone, so that only the call at fault fails."""
        engine, n_best = batch[0][0].engine.engine, max(call.n_best for call, _ in batch)
        sources = [call.sources[row] for call, row in batch]
        openings = [call.openings[row] for call, row in batch if call.openings]
        try:
            results = list(zip(batch, engine.search(sources, n_best, openings), strict=True))
        except Exception as error:
            if len(batch) == 1:
                with self._lock:
                    batch[0][0].fail(error)
            for call, row in batch:
                if not call.answer.done():
                    self._search([(call, row)])
            return
        with self._lock:
            for (call, row), hypotheses in results:
                call.found[row] = hypotheses[: call.n_best]
                if len(call.found) == len(call.sources) and not call.answer.done():
                    call.answer.set_result(None)

    def _next_batch(self) -> list[tuple[_Call, int]]:
        """From the call that has waited longest, and the next ones for the same engine."""
        batch: list[tuple[_Call, int]] = []
        pieces = 0
        with self._lock:
            for call in list(self._calls):
                if call.job.is_over:
                    call.fail(TimedOutError(call.job.has_started))
                if batch and call.left and not call.shares_batch_with(batch[0][0]):
                    continue
                self._calls.remove(call)
                while call.left and pieces < call.engine.pieces and len(batch) < MOST_SENTENCES:
                    batch.append((call, row := call.left.pop()))
                    pieces += len(call.sources[row]) + 1
                    call.job.has_started = True
                if call.left:  # One with more to do goes to the back.
                    self._calls.append(call)
                if pieces >= call.engine.pieces or len(batch) == MOST_SENTENCES:
                    break
            self._busy_workers -= not batch
        return batch


class ScheduledEngine:
    """An engine whose searches wait for their turn."""

    def __init__(self, engine: Engine, scheduler: Scheduler, parameters: int) -> None:
        self.engine, self.scheduler, self.parameters = engine, scheduler, parameters
        self.pieces = min(MOST_PIECES, PIECES_TIMES_PARAMETERS / parameters)  # In a batch.
        self.sampler, self.score, self.workers = engine.sampler, engine.score, engine.workers
        scheduler.workers = max(scheduler.workers, engine.workers)

    def with_settings_of(self, trained: TrainedModel) -> "ScheduledEngine":
        return type(self)(self.engine.with_settings_of(trained), self.scheduler, self.parameters)

    def search(
        self, sources: Sequence[Ids], n_best: int, openings: Sequence[Ids] = ()
    ) -> list[list[Hypothesis]]:
        return self.scheduler.search(self, sources, n_best, openings) if sources else []

    def align(self, pairs: Sequence[tuple[Ids, Ids]], all_layers: bool = False) -> list[np.ndarray]:
        stop_if_unwanted()
        return self.engine.align(pairs, all_layers)
