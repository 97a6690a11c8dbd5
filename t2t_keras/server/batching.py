"""Requests that arrive while the model is busy share its next run. None waits for company."""

import asyncio
import itertools
import time
from dataclasses import dataclass

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.errors import ApiError
from t2t_keras.server.opening import Answering, Outputs
from t2t_keras.server.sharing import is_abandoned

# Requests are joined up to here, so a large one runs alone and its timeout is its own.
JOINED_TEXTS, JOINED_BYTES = 64, 16_384


@dataclass(eq=False)
class Request:
    signature: str
    texts: list[bytes]
    deadline: float
    answer: asyncio.Future[Outputs]


class Batcher:
    """Lives in the event loop, so it needs no lock. Only the model runs in threads."""

    def __init__(self, servable: Answering, config: ServerConfig) -> None:
        self.servable, self.config = servable, config
        self.waiting: list[Request] = []
        self.workers: set[asyncio.Task[None]] = set()

    def submit(self, signature: str, texts: list[bytes]) -> asyncio.Future[Outputs]:
        config = self.config
        if len(texts) > config.max_batch_size:
            raise ApiError(
                f"Task size {len(texts)} is larger than maximum input batch size "
                f"{config.max_batch_size}: send fewer texts at once, or raise --max_batch_size."
            )
        queued = sum(len(request.texts) or 1 for request in self.waiting)
        if queued >= config.max_queue_size:
            raise ApiError(
                f"The batch scheduling queue is full, with {queued} texts: try again later, "
                "or raise --max_queue_size.",
                503,
            )
        answer = asyncio.get_running_loop().create_future()
        deadline = time.monotonic() + config.timeout_seconds
        self.waiting.append(Request(signature, texts, deadline, answer))
        self.workers = {worker for worker in self.workers if not worker.done()}
        if len(self.workers) < self.servable.workers:
            self.workers.add(asyncio.create_task(self._work()))
        return answer

    async def close(self) -> None:
        """Answer all that was submitted, and then free the model."""
        await asyncio.gather(*self.workers)
        await asyncio.to_thread(self.servable.close)

    async def _work(self) -> None:
        while batch := self._next_batch():
            await self._run(batch)

    def _next_batch(self) -> list[Request]:
        """The oldest request, and the later ones for its signature that fit."""
        self.waiting = [request for request in self.waiting if not request.answer.cancelled()]
        batch: list[Request] = []
        texts = size = 0
        for request in self.waiting:
            own_size = sum(map(len, request.texts))
            fits = texts + len(request.texts) <= JOINED_TEXTS and size + own_size <= JOINED_BYTES
            if not batch or fits and request.signature == batch[0].signature:
                batch.append(request)
                texts, size = texts + len(request.texts), size + own_size
            if texts >= JOINED_TEXTS:
                break
        self.waiting = [request for request in self.waiting if request not in batch]
        return batch

    async def _run(self, batch: list[Request]) -> None:
        try:
            answers = await asyncio.to_thread(self._answers, batch)
        except Exception as error:
            if len(batch) > 1:  # One at a time, so that only the request at fault fails.
                for request in batch:
                    await self._run([request])
            elif not batch[0].answer.done():
                batch[0].answer.set_exception(error)
            return
        for request, outputs in zip(batch, answers, strict=True):
            if not request.answer.done():
                request.answer.set_result(outputs)

    def _answers(self, batch: list[Request]) -> list[Outputs]:
        seconds = batch[0].deadline - time.monotonic()
        if seconds <= 0:
            raise ApiError("Run() timeout exceeded while waiting in batching queue", 429)
        texts = [text for request in batch for text in request.texts]
        is_abandoned.set(lambda: all(request.answer.done() for request in batch))
        outputs = self.servable.run(batch[0].signature, texts, seconds)
        if len(batch) == 1:
            return [outputs]
        if any(array.shape[:1] != (len(texts),) for array in outputs.values()):
            raise ValueError("These outputs have no row for each text.")
        ends = itertools.accumulate((len(request.texts) for request in batch), initial=0)
        return [
            {name: array[start:end] for name, array in outputs.items()}
            for start, end in itertools.pairwise(ends)
        ]
