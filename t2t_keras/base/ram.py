"""Giving memory back to the system, before the next large piece of work takes its own."""

import contextlib
import ctypes
import gc


def release_memory() -> None:
    gc.collect()  # A graph's Python objects refer to each other.
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)  # glibc keeps what is freed unless asked.
