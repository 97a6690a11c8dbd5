import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.errors import QueueFullError, TimedOutError
from t2t_keras.server.scheduler import MOST_SENTENCES, ScheduledEngine, Scheduler
from t2t_keras.text.splitting import Hypothesis
from tests.export.served import wait_until


class Held:
    """An engine that copies, once it is let."""

    workers, sampler, score = 1, None, None

    def __init__(self):
        self.batches, self.may_go = [], threading.Event()

    def search(self, sources, n_best, openings=()):
        self.batches.append([ids[0] for ids in sources])
        self.may_go.wait()
        return [[Hypothesis(ids, 0.0)] * n_best for ids in sources]


def test_short_calls_share_a_batch_of_their_engine_and_do_not_wait_for_long_ones():
    scheduler, held = Scheduler(ServerConfig()), Held()
    one, other = (ScheduledEngine(held, scheduler, 1) for _ in range(2))
    calls = [(one, [[1]] * 500), (one, [[2]] * 500), (one, [[3]]), (other, [[4]]), (one, [[5]])]
    with ThreadPoolExecutor(5) as pool:
        answers = []
        for count, (engine, sources) in enumerate(calls, 1):
            answers.append(pool.submit(engine.search, sources, count))
            wait_until(lambda count=count: held.batches and len(scheduler._calls) == count)
        held.may_go.set()
    assert held.batches[3][:2] == [3, 5] and held.batches[4] == [4]
    for count, ((_, sources), answer) in enumerate(zip(calls, answers, strict=True), 1):
        assert answer.result() == [[(ids, 0.0)] * count for ids in sources]


def test_the_limits_count_all_requests_and_late_work_stops_after_its_batch():
    scheduler, held = Scheduler(ServerConfig(max_queue_size=600, timeout_seconds=1)), Held()
    engine = ScheduledEngine(held, scheduler, 1)

    async def ask_all():
        asked = []
        for _ in range(3):
            work = scheduler.run(lambda: engine.search([[1]] * 500, 1), 500)
            asked.append(asyncio.create_task(work))
            await asyncio.to_thread(wait_until, lambda: held.batches)
        return await asyncio.gather(*asked, return_exceptions=True)

    running, waiting, refused = asyncio.run(ask_all())
    held.may_go.set()
    assert isinstance(running, TimedOutError) and running.has_started
    assert isinstance(waiting, TimedOutError) and not waiting.has_started
    assert isinstance(refused, QueueFullError)
    wait_until(lambda: not scheduler._busy_workers)
    assert list(map(len, held.batches)) == [MOST_SENTENCES] and scheduler.waiting_texts == 0


def test_an_engines_error_reaches_its_caller_and_the_next_call_is_served():
    held = Held()
    held.may_go.set()
    engine = ScheduledEngine(held, Scheduler(ServerConfig()), 1)
    with pytest.raises(IndexError):
        engine.search([[]], 1)
    assert engine.search([[7]], 1) == [[([7], 0.0)]]


def test_a_failing_row_fails_only_its_own_call():
    class Picky(Held):
        def search(self, sources, n_best, openings=()):
            found = super().search(sources, n_best)
            if [13] in sources:
                raise RuntimeError("Unlucky.")
            return found

    scheduler, picky = Scheduler(ServerConfig()), Picky()
    engine = ScheduledEngine(picky, scheduler, 1)
    with ThreadPoolExecutor(4) as pool:
        pool.submit(engine.search, [[1]], 1)
        wait_until(lambda: picky.batches)
        good, bad, other = (pool.submit(engine.search, [[n], [n + 9]], 1) for n in (2, 13, 3))
        wait_until(lambda: len(scheduler._calls) == 3)
        picky.may_go.set()
    assert len(picky.batches[1]) == 6 and isinstance(bad.exception(), RuntimeError)
    assert good.result() == [[([2], 0.0)], [([11], 0.0)]]
    assert other.result() == [[([3], 0.0)], [([12], 0.0)]]
