import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from t2t_keras.server.errors import ApiError
from t2t_keras.server.sharing import MOST_SENTENCES, SharedEngine, is_abandoned
from t2t_keras.text.splitting import Hypothesis
from tests.export.served import wait_until


class Held:
    """An engine that copies, once it is let."""

    def __init__(self):
        self.batches, self.may_go = [], threading.Event()

    def search(self, sources, n_best):
        self.batches.append([ids[0] for ids in sources])
        self.may_go.wait()
        return [[Hypothesis(ids, 0.0)] * n_best for ids in sources]


def test_short_calls_share_a_batch_and_do_not_wait_for_long_ones():
    engine = Held()
    shared, calls = SharedEngine(engine, 1, 1), [[[1]] * 500, [[2]] * 500, [[3]], [[4]]]
    with ThreadPoolExecutor(4) as pool:
        answers = []
        for count, sources in enumerate(calls, 1):
            answers.append(pool.submit(shared.search, sources, count))
            wait_until(lambda count=count: engine.batches and len(shared._calls) == count)
        engine.may_go.set()
    assert engine.batches[3][:2] == [3, 4]
    for count, (sources, answer) in enumerate(zip(calls, answers, strict=True), 1):
        assert answer.result() == [[(ids, 0.0)] * count for ids in sources]


def test_work_stops_after_the_batch_during_which_its_client_went():
    engine = Held()
    engine.may_go.set()
    token = is_abandoned.set(lambda: bool(engine.batches))
    with pytest.raises(ApiError):
        SharedEngine(engine, 1, 1).search([[1]] * 500, 1)
    is_abandoned.reset(token)
    assert list(map(len, engine.batches)) == [MOST_SENTENCES]
