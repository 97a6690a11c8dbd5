"""Giving up soon, and with advice, when a download cannot start."""

import threading
from concurrent.futures import Future

from t2t_keras.base.errors import UserError

ANSWER_SECONDS = 8.0  # For a server's first answer.
STALL_SECONDS = 60.0  # For the next bytes of a download under way.


def check_host(url: str) -> None:
    """Raise an OSError unless the server answers soon. Downloaders retry a dead one for minutes.

    A socket's timeout would not do: it leaves out the name lookup, and starts anew for each of
    a host's addresses.
    """
    import requests  # Late, as it loads slowly.

    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(requests.head(url, timeout=ANSWER_SECONDS * 2))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()  # A daemon does not hold up the exit.
    response = answer.result(ANSWER_SECONDS)
    if response.status_code in (502, 503, 504):  # A proxy that has no way out.
        raise requests.HTTPError(f"HTTP {response.status_code} {response.reason}")


def fetch_error(name: str, url: str, error: BaseException) -> UserError:
    # HTTP libraries wrap the plain reason, such as "Connection refused", several times.
    while cause := error.__cause__ or error.__context__:
        error = cause
    reason = getattr(error, "strerror", None) or " ".join(str(error).split()) or "no answer"
    return UserError(
        f"{name} could not be fetched from {url} ({reason}): check the network, "
        "or give local data with --train_data=SOURCE_FILE,TARGET_FILE."
    )
