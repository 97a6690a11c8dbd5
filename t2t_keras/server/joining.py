"""Short requests that wait with the same settings are translated in one call.

With a thread each, they would spend more time in handing Python's lock around than in their work.
A request that finds the model free starts at once.
"""

import asyncio
import functools
import itertools
import weakref
from collections.abc import Callable, Hashable, Sized
from typing import Any, TypeVar

from t2t_keras.server.scheduler import Job, ScheduledEngine

CHARACTERS_PER_PIECE = 4

Text = TypeVar("Text", bound=Sized)
Result = TypeVar("Result")
Work = Callable[[list[Text]], list[Result]]  # It gives a result for each text.


class _Group:
    answers: asyncio.Task[dict[Job, list[Any]]]

    def __init__(self) -> None:
        self.texts: dict[Job, list[Any]] = {}  # Of the requests that still wait for it.
        self.characters, self.is_open, self.job = 0, True, Job()


class _Queue:
    """The groups of one set of settings."""

    def __init__(self, groups_at_once: int) -> None:
        self.turns = asyncio.Semaphore(groups_at_once)
        self.last: _Group | None = None


class Joiner:
    """A group is about one batch, so that none holds up its requests for long."""

    def __init__(self, engine: ScheduledEngine) -> None:
        self.scheduler, self.most_characters = (
            engine.scheduler,
            CHARACTERS_PER_PIECE * engine.pieces,
        )
        # Two, so that the engine has work while one is in Python. More only make them smaller.
        self.groups_at_once = max(2, engine.workers)
        self._queues = weakref.WeakValueDictionary[Hashable, _Queue]()

    async def run(
        self, settings: Hashable, work: Work[Text, Result], texts: list[Text]
    ) -> list[Result]:
        """As `Scheduler.run`. Equal `settings` promise that `work` is the same."""
        characters = sum(len(text) + 1 for text in texts)
        async with self.scheduler.admitted(len(texts)) as job:
            if characters <= self.most_characters:
                group = self._open_group(settings, work)
                group.texts[job] = texts
                group.characters += characters
                if job in (answers := await _answers(group, job)):
                    return answers[job]
            return await self.scheduler.in_thread(job, functools.partial(work, texts))

    def _open_group(self, settings: Hashable, work: Work[Any, Any]) -> _Group:
        queue = self._queues.setdefault(settings, _Queue(self.groups_at_once))
        group = queue.last
        if not (group and group.is_open and group.characters < self.most_characters):
            group = queue.last = _Group()
            group.answers = asyncio.create_task(self._run_group(queue, group, work))
        return group

    async def _run_group(
        self, queue: _Queue, group: _Group, work: Work[Any, Any]
    ) -> dict[Job, list[Any]]:
        async with queue.turns:
            group.is_open, asked = False, dict(group.texts)
            joined = functools.partial(work, [text for own in asked.values() for text in own])
            try:
                results = iter(await self.scheduler.in_thread(group.job, joined))
            except Exception:
                if len(asked) == 1:
                    raise
                return {}  # Each request then runs alone, so that only the one at fault fails.
        return {job: list(itertools.islice(results, len(own))) for job, own in asked.items()}


async def _answers(group: _Group, job: Job) -> dict[Job, list[Any]]:
    """The group's work ends when the last of its requests has gone."""
    try:
        return await asyncio.shield(group.answers)
    finally:
        job.has_started = group.job.has_started
        del group.texts[job]
        if not group.texts:
            group.is_open = False
            group.answers.cancel()
