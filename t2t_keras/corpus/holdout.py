"""Setting a dev or test set aside, by a hash of the source.

A split by position is skewed where a file is sorted, and a split by line leaks where a source has
several translations.
"""

import numpy as np

LARGEST_SHARE = 20  # A split takes at most one pair in this many.
_COMMON = 20  # A source with more pairs, such as "(Applause)", would swamp a split.
_CANDIDATES_PER_PAIR = 100


def hold_out(source_hashes: np.ndarray, free: np.ndarray, size: int) -> np.ndarray:
    """A mask of up to `size` of the `free` pairs: whole sources, those of the lowest hashes."""
    hashes = source_hashes[free]
    if not size or not len(hashes):
        return np.zeros_like(free)
    last = min(size * _CANDIDATES_PER_PAIR, len(hashes) - 1)
    hashes.partition(last)
    sources, counts = np.unique(hashes[hashes <= hashes[last]], return_counts=True)
    chosen = []
    for index in np.argsort(counts > _COMMON, kind="stable"):
        if counts[index] <= size:
            chosen.append(index)
            size -= counts[index]
        if not size:
            break
    return among(source_hashes, sources[chosen])


def among(hashes: np.ndarray, few: np.ndarray) -> np.ndarray:
    """`np.isin`, without the several copies of `hashes` that it makes."""
    found = np.zeros(len(hashes), bool)
    few = np.sort(few)
    for start in range(0, len(hashes) if len(few) else 0, 2**18):
        block = hashes[start : start + 2**18]
        found[start : start + 2**18] = few.take(np.searchsorted(few, block), mode="clip") == block
    return found
