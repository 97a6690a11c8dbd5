"""What a careful person checks before training. Each check is a mask over a spool's pairs."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.corpus.holdout import among
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.spool import Spool, text_hashes

EXTREME_RATIO = 3
PERCENTILES = (5, 50, 95, 99, 100)


def duplicates(spool: Spool) -> np.ndarray:
    """Pairs that equal an earlier one."""
    hashes = spool.pair_hashes()
    order = np.argsort(hashes, kind="stable")
    hashes.sort()
    repeated = np.zeros(spool.count, bool)
    repeated[order[1:]] = hashes[1:] == hashes[:-1]
    return repeated


def copies(spool: Spool) -> np.ndarray:
    """Pairs whose sides are equal."""
    return spool.column("source_hash") == spool.column("target_hash")


def lopsided(spool: Spool, ratio: float) -> np.ndarray:
    """Pairs with one side over `ratio` times as long as the other, in characters."""
    source, target = spool.column("source_length"), spool.column("target_length")
    return (source > target * ratio) | (target > source * ratio)


def leaks(spool: Spool, held: Iterable[Pair]) -> np.ndarray:
    """Pairs whose source is also a source of `held`."""
    return among(spool.column("source_hash"), text_hashes(pair.source for pair in held))


def leaked(spool: Spool, kept: np.ndarray, held: list[Pair]) -> list[Pair]:
    """The pairs of `held` whose source is also that of a `kept` pair."""
    hashes = text_hashes(pair.source for pair in held)
    sources = spool.column("source_hash")
    seen = among(hashes, sources[kept & among(sources, hashes)])
    return [pair for pair, is_seen in zip(held, seen, strict=True) if is_seen]


def length_percentiles(spool: Spool, side: str) -> list[int]:
    lengths = spool.column(f"{side}_length")
    return [int(length) for length in np.percentile(lengths, PERCENTILES, method="inverted_cdf")]


def describe_dropped(dropped: Counter[str]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common() if count)


def no_pairs(origin: str, dropped: Counter[str]) -> UserError:
    why = f" (dropped: {describe_dropped(dropped)})" if dropped else ""
    return UserError(f"{origin} has no pairs{why}: give files with text on both sides.")


def describe_leak(split: str, seen: list[Pair], held: list[Pair]) -> str:
    return (
        f"{len(seen):,} of {len(held):,} {split} sentences are in the training data, such as "
        f"{seen[0].source[:60]!r}, which inflates the score: train with --drop_leaks."
    )
