import asyncio

import pytest
import tensorflow as tf

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.batching import JOINED_BYTES, Batcher
from t2t_keras.server.errors import ApiError
from t2t_keras.server.servable import Servable
from tests.export.served import save_toy


@pytest.fixture(scope="module")
def servable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    save_toy(folder)
    return Servable(folder)


def at_once(servable, requests, **limits):
    """For each, its outputs as lists, or the status of its error."""

    async def ask(batcher, signature, texts):
        try:
            outputs = await batcher.submit(signature, [text.encode() for text in texts])
            return {name: array.tolist() for name, array in outputs.items()}
        except ApiError as error:
            return error.status

    async def ask_all():
        batcher = Batcher(servable, ServerConfig(**limits))
        return await asyncio.gather(*(ask(batcher, *request) for request in requests))

    return asyncio.run(ask_all())


def test_waiting_requests_share_a_run_and_get_their_own_rows(servable):
    requests = [("size", ["a", "b"]), ("one", ["c"]), ("size", []), ("size", ["d"])]
    assert at_once(servable, requests) == [
        {"x": [b"a", b"b"], "size": [3, 3]},
        {"x": [b"C"]},
        {"x": [], "size": []},
        {"x": [b"d"], "size": [3]},
    ]


def test_a_large_request_runs_alone(servable):
    requests = [("size", ["a"]), ("size", ["b" * JOINED_BYTES]), ("size", ["c"])]
    assert [answer["size"] for answer in at_once(servable, requests)] == [[2], [1], [2]]


def test_one_failing_request_fails_no_other(servable):
    requests = [("picky", [text]) for text in ("a", "bad", "c")]
    assert at_once(servable, requests) == [{"x": [b"A"]}, 400, {"x": [b"C"]}]


def test_outputs_without_a_row_for_each_text_are_not_shared(servable):
    assert at_once(servable, [("scalar", ["a"]), ("scalar", ["b", "c"])]) == [{"x": 1}, {"x": 2}]


def test_a_full_queue_is_a_503(servable):
    answers = at_once(servable, [("one", ["a"])] * 3, max_queue_size=2)
    assert answers == [{"x": [b"A"]}, {"x": [b"A"]}, 503]


def test_time_used_up_in_the_queue_is_a_429(servable):
    requests = [("endless", ["endless"] * 64)] * 3
    assert at_once(servable, requests, timeout_seconds=1)[::2] == [504, 429]


@pytest.mark.parametrize(
    ("kind", "status"),
    {
        "InvalidArgument": 400,
        "FailedPrecondition": 400,
        "OutOfRange": 400,
        "NotFound": 404,
        "ResourceExhausted": 429,
        "Unimplemented": 501,
        "Unavailable": 503,
        "DeadlineExceeded": 504,
        "Internal": 500,
        "Unknown": 500,
        "DataLoss": 500,
    }.items(),
)
def test_an_error_of_the_graph_keeps_its_message_and_sets_the_status(
    servable, monkeypatch, kind, status
):
    def fail(*arguments, **options):
        raise getattr(tf.errors, f"{kind}Error")(None, None, "The cause.")

    monkeypatch.setattr(servable.session, "run", fail)
    with pytest.raises(ApiError, match="^The cause.$") as caught:
        servable.run("one", [b"a"])
    assert caught.value.status == status
