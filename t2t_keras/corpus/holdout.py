"""Setting a dev or test set aside, by a hash of the source.

A split by position is skewed where a file is sorted, and a split by line leaks where a source has
several translations.
"""

from collections.abc import Sequence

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


def hold_out_files(
    source_hashes: np.ndarray, free: np.ndarray, size: int, file_sizes: Sequence[int]
) -> np.ndarray:
    """A mask of up to `size` of the `free` pairs: whole files, but for sources that others have.

    A file's sentences share their subject and terms, so only a file that training never saw shows
    what fine-tuning does to other text.
    """
    files = np.repeat(np.arange(len(file_sizes)), file_sizes)
    by_source = np.unique(np.stack([source_hashes, files.astype(np.uint64)]), axis=1)[0]
    is_own = free & ~among(source_hashes, by_source[1:][by_source[1:] == by_source[:-1]])
    sizes = np.bincount(files[is_own], minlength=len(file_sizes))
    # By content, so that neither the names nor the order of the files count.
    ranks = np.zeros(len(file_sizes), np.uint64)
    np.bitwise_xor.at(ranks, files, source_hashes)
    chosen = []
    for file in np.argsort(ranks, kind="stable"):
        if sizes[file] <= size:
            chosen.append(file)
            size -= sizes[file]
    return is_own & np.isin(files, chosen)


def among(hashes: np.ndarray, few: np.ndarray) -> np.ndarray:
    """`np.isin`, without the several copies of `hashes` that it makes."""
    found = np.zeros(len(hashes), bool)
    few = np.sort(few)
    for start in range(0, len(hashes) if len(few) else 0, 2**18):
        block = hashes[start : start + 2**18]
        found[start : start + 2**18] = few.take(np.searchsorted(few, block), mode="clip") == block
    return found
