"""Finding where two sides slip out of step, from the lengths of their sentences alone.

A translation is about as long as its source. After a slip, it is about as long as a neighbour of
its source instead, and always the same neighbour.
"""

from array import array
from typing import NamedTuple

import numpy as np

MAX_SHIFT = 12
_BLOCK, _OVERLAP = 50_000, 1_000
_WORST_MISFIT = 0.5  # Of log lengths: one wild pair must not outweigh many good ones.
_MARGIN = 0.05  # A shift must fit this much better a line, so that chance never adds up.
_EVIDENCE = 5.0  # Summed over lines: some 30 lines of news give it.


Lengths = tuple["array[int]", "array[int]"]  # Of each source and each target, in characters.


class Slip(NamedTuple):
    line: int  # From 1.
    shift: int  # The translation of source line n is target line n + shift.


def find_slip(source_lengths: "array[int]", target_lengths: "array[int]") -> Slip | None:
    """The first lasting slip, if there is one."""
    if len(source_lengths) * _WORST_MISFIT <= _EVIDENCE:
        return None
    surplus = len(target_lengths) - len(source_lengths)
    shifts = {*range(-MAX_SHIFT, MAX_SHIFT + 1), surplus} - {0}
    sources, targets = np.asarray(source_lengths), np.asarray(target_lengths)
    count = min(len(sources), len(targets))
    for start in range(0, count, _BLOCK):
        lines = np.arange(start, min(start + _BLOCK + _OVERLAP, count))
        source = _log(sources[lines])
        target = _log(targets[lines])
        usual = np.sort(target - source)[len(lines) // 2]  # np.median is slow for a small file.
        misfit = _misfit(target, source + usual)
        if not _first_good_run(misfit - _MARGIN):  # Not even a perfect shift would gain enough.
            continue
        found = []
        for shift in sorted(shifts):
            shifted = _log(targets.take(lines + shift, mode="clip"))
            gains = misfit - _misfit(shifted, source + usual) - _MARGIN
            if run := _first_good_run(gains):
                found.append((run[1], Slip(start + run[0] + 1, shift)))
        if found:
            return min(found)[1]
    return None


def _log(lengths: np.ndarray) -> np.ndarray:
    return np.log(lengths.astype(np.float32) + 5)  # Short sentences vary most; 5 calms them.


def _misfit(lengths: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.minimum(np.abs(lengths - expected), _WORST_MISFIT)


def _first_good_run(gains: np.ndarray) -> tuple[int, int] | None:
    """The start and end of the first stretch whose gains add up to enough evidence."""
    totals = np.concatenate([[0], np.cumsum(gains)])
    enough = totals - np.minimum.accumulate(totals) > _EVIDENCE
    if not enough.any():
        return None
    end = int(enough.argmax())
    return int(totals[:end].argmin()), end
