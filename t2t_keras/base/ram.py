"""Giving memory back to the system, before the next large piece of work takes its own."""

import contextlib
import ctypes
import gc

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # Options of glibc's `mallopt`.


def keep_freed_memory() -> bool:
    """Have glibc reuse all that is freed, until `release_memory`. False without glibc."""
    try:
        libc = ctypes.CDLL("libc.so.6")
    except OSError:
        return False
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    libc.mallopt(M_ARENA_MAX, 1)  # Only the first arena can hold a block of over 64 MB.
    return True


def release_memory() -> None:
    gc.collect()  # A graph's Python objects refer to each other.
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)  # glibc keeps what is freed unless asked.
