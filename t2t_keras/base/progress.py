"""Progress on stderr: a bar in a terminal, plain lines in a log file, and no chatter."""

import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES = 30

log = logging.getLogger(__name__)


def with_progress(
    items: Iterable[Item], title: str, total: int | None = None, unit: str = "pairs"
) -> Iterator[Item]:
    """Yield `items`, and show how far they are once that has taken a while."""
    if sys.stderr.isatty():
        yield from tqdm(items, title, total, leave=False, unit=f" {unit}", unit_scale=True, delay=1)
        return
    shown = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            log.info(f"{title}: {count:,}{f' of {total:,}' if total else ''} {unit}")


@contextlib.contextmanager
def without_native_notices() -> Iterator[None]:
    """For code that writes to stderr whatever its log level, such as TensorFlow as it loads.

    Descriptor 2 belongs to the whole process. So a thread, as in the server, leaves it alone.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stderr = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
