"""How long work learns that nobody waits for it any more."""

import contextvars
from collections.abc import Callable

# Whoever starts the work sets a function here that raises once its result is not wanted.
stop_check: contextvars.ContextVar[Callable[[], None]] = contextvars.ContextVar("stop_check")


def stop_if_unwanted() -> None:
    if check := stop_check.get(None):
        check()
