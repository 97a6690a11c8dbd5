"""Giving up soon, and with advice, when a download cannot start."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from t2t_keras.errors import UserError

Result = TypeVar("Result")
ANSWER_SECONDS = 8.0  # For a server's first answer.
STALL_SECONDS = 60.0  # For the next bytes of a download under way.


def await_answer(request: Callable[[], Result]) -> Result:
    """What `request` returns, or TimeoutError.

    A socket's timeout would not do: it leaves out the name lookup, and starts anew for each of
    a host's addresses.
    """
    answer: Future[Result] = Future()

    def ask() -> None:
        try:
            answer.set_result(request())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()  # A daemon does not hold up the exit.
    return answer.result(ANSWER_SECONDS)


def fetch_error(name: str, url: str, error: BaseException) -> UserError:
    # HTTP libraries wrap the plain reason, such as "Connection refused", several times.
    while cause := error.__cause__ or error.__context__:
        error = cause
    reason = getattr(error, "strerror", None) or " ".join(str(error).split()) or "no answer"
    return UserError(
        f"{name} could not be fetched from {url} ({reason}): check the network, "
        "or give local data with --train_data=SOURCE_FILE,TARGET_FILE."
    )
