"""The full report on a corpus, for the `corpus` command."""

import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from t2t_keras.config.data import ReadConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus import checks
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.reading import read_pairs, sides_of
from t2t_keras.corpus.spool import Spool, write_spool

log = logging.getLogger(__name__)


def check_corpus(
    data: Sequence[str],
    held_data: Mapping[str, Sequence[str]],
    config: ReadConfig,
    show: Callable[[Pair], object],
) -> None:
    """Pass each pair to `show`, then log the report. `held_data` is by the name of its split."""
    sides = sides_of(data, config)
    held = {
        split: list(read_pairs(files, config, Counter(), sides))
        for split, files in held_data.items()
        if files
    }

    def shown(dropped: Counter[str]) -> Iterator[Pair]:
        for pair in read_pairs(data, config, dropped, sides):
            show(pair)
            yield pair

    with tempfile.TemporaryDirectory() as folder:  # For lengths and hashes only, never text.
        write_spool(Path(folder), shown, "Reading", with_text=False)
        spool = Spool.load(Path(folder))
        if not spool.count:
            raise checks.no_pairs(data[0], spool.dropped)
        _log_counts(spool, config.task)
        for split, pairs in held.items():
            if seen := checks.leaked(spool, np.ones(spool.count, bool), pairs):
                log.warning(checks.describe_leak(split, seen, pairs))
            else:
                log.info(f"None of {len(pairs):,} {split} sentences is in the training data.")


def _log_counts(spool: Spool, task: str) -> None:
    why = f": {checks.describe_dropped(spool.dropped)}" if spool.dropped else ""
    pairs = "pair" if spool.count == 1 else "pairs"
    log.info(f"{spool.count:,} {pairs} read, {spool.dropped.total():,} dropped{why}.")
    headings = [f"{share}%" if share < 100 else "max" for share in checks.PERCENTILES]
    log.info("Characters" + "".join(f"{heading:>8}" for heading in headings))
    for side in Pair._fields:
        lengths = checks.length_percentiles(spool, side)
        log.info(f"  {side}  " + "".join(f"{length:>8,}" for length in lengths))
    ratio = checks.EXTREME_RATIO
    doubts = (
        ("Duplicates", "--drop_duplicates", checks.duplicates(spool)),
        ("Equal sides", "--drop_copies", checks.copies(spool)),
        (
            f"Length ratio over {ratio}",
            f"--max_length_ratio={ratio}",
            checks.lopsided(spool, ratio),
        ),
    )
    # A tree is always far longer than its words.
    for kind, flag, mask in doubts if TASKS[task].target_is_text else doubts[:1]:
        advice = f", the first at pair {mask.argmax() + 1}; train drops them with {flag}"
        log.info(f"{kind}: {mask.sum():,}{advice if mask.any() else ''}.")
