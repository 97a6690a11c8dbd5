"""A run's text: the training pairs in the cache, and the dev and test sets."""

import functools
import hashlib
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cached
from t2t_keras.config.data import DataConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus import checks
from t2t_keras.corpus.changes import reading_changes
from t2t_keras.corpus.datasets.by_name import open_dataset
from t2t_keras.corpus.holdout import LARGEST_SHARE, among, hold_out, hold_out_files
from t2t_keras.corpus.locating import locate
from t2t_keras.corpus.pairs import Corpus, Pair, Reader
from t2t_keras.corpus.reading import count_by_file, fingerprint, read_pairs, sides_of
from t2t_keras.corpus.spool import Spool, text_hashes, write_spool
from t2t_keras.formats.sides import Sides

SPOOL_VERSION = 2  # Raise it when the spool's layout changes.
READING_VERSION = 3  # Raise it when a file may give other pairs, and say how in changes.py.
HELD_PAIRS, HELD_FILES = "held out", "whole files held out"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Texts:
    name: str  # For model cards: no folders.
    languages: tuple[str, str]
    count: int  # Of training pairs.
    digest: str  # Of the training pairs in their order, and of nothing else.
    dev: list[Pair] = field(repr=False)
    test: list[Pair] = field(repr=False)
    spool: Spool = field(repr=False)
    kept: np.ndarray = field(repr=False)  # Which pairs of the spool are training pairs.
    reading_changes: str = ""  # What the last READING_VERSION read otherwise in such files.
    # Both sides of the dev and test sets, which `--test_on_dev` does not change.
    unseen: frozenset[str] = field(default=frozenset(), repr=False)
    is_dev_like_training: bool = False  # Its pairs were drawn from among the training pairs.

    def train(self) -> Iterator[Pair]:
        return self.spool.pairs(self.kept)

    def sample(self, size: int, seed: int) -> Iterator[Pair]:
        """A uniform sample of the training pairs, or all of them, in their order."""
        return self.spool.pairs(_subset(self.kept, size, seed))

    def holding(self, sentences: Collection[str]) -> np.ndarray:
        """Which pairs of the spool have one of these on either side."""
        hashes = text_hashes(sentences)
        source, target = (among(self.spool.column(f"{x}_hash"), hashes) for x in Pair._fields)
        return source | target

    def without(self, dropped: np.ndarray) -> "Texts":
        kept = self.kept & ~dropped
        return replace(self, kept=kept, count=int(kept.sum()), digest=_digest(self.spool, kept))


def prepare_texts(
    config: DataConfig, seed: int, corpus: Corpus | None = None, by_file: bool = False
) -> Texts:
    """Read the corpus unless the cache has it, choose the three splits, and report on them.

    With `by_file`, a split that has to be held out is whole files, where some are small enough.
    """
    sides = sides_of(config.train_data, config)
    corpus = corpus or _open_corpus(config, sides)
    # These are small, so their faults show before the long work.
    splits = {
        "test": _read_split("test", config.test_data, corpus.test, sides),
        "dev": _read_split("dev", config.dev_data, corpus.dev, sides),
    }
    spool = _spool(corpus, config.cache_dir)
    leaks = checks.leaks(spool, splits["dev"] + splits["test"])
    missing = [split for split, pairs in splits.items() if not pairs]
    kept = np.ones(spool.count, bool)
    file_sizes = count_by_file(config.train_data, sides) if by_file and missing else []
    origins = {}
    for split in missing:
        size = min(config.holdout_pairs, spool.count // LARGEST_SHARE)
        held, origins[split] = _hold_out(split, spool, kept & ~leaks, size, file_sizes)
        kept &= ~held
        # By hash, so that the order of the files does not show and any part is a fair sample.
        splits[split] = sorted(spool.pairs(held), key=lambda x: (text_hashes([x.source])[0], x))
    dropped = spool.dropped + _drop(spool, kept, leaks, config, seed)
    digest, dev, test = _digest(spool, kept), splits["dev"], splits["test"]
    count, changes = int(kept.sum()), reading_changes(config.train_data + config.dev_data, config)
    texts = Texts(corpus.name, corpus.languages, count, digest, dev, test, spool, kept, changes)
    _report(texts, origins, dropped, config.task)
    unseen = frozenset(text for pair in dev + test for text in pair)
    return replace(
        texts,
        test=dev if config.test_on_dev else test,
        unseen=unseen,
        is_dev_like_training=origins.get("dev") == HELD_PAIRS,
    )


def further_texts(
    config: DataConfig,
    seed: int,
    unseen: Collection[str],
    first: Texts,
    corpus: Corpus | None = None,
    may_be_empty: bool = False,
) -> Texts:
    """A set for training alone, in the direction of `first` and without the `unseen` sentences."""
    if not corpus:
        sides = Sides(config)
        sides.languages = list(first.languages)
        corpus = _open_corpus(config, sides)
        corpus = replace(corpus, fingerprint=corpus.fingerprint + repr(first.languages))
    spool = _spool(corpus, config.cache_dir, may_be_empty)
    whole = Texts(corpus.name, first.languages, 0, "", [], [], spool, np.ones(spool.count, bool))
    leaks = whole.holding(unseen)
    kept = ~leaks
    if not (kept.any() or may_be_empty):
        raise UserError(f"{corpus.name} has only dev and test sentences: leave it out.")
    dropped = spool.dropped + Counter({"in the dev or test set": int(leaks.sum())})
    dropped += _drop(spool, kept, leaks, config, seed)
    texts = whole.without(~kept)
    why = f" Dropped: {checks.describe_dropped(dropped)}." * bool(dropped)
    log.info(f"{texts.name}: {texts.count:,} training pairs.{why}")
    return texts


def texts_of(given: Iterable[tuple[str, str]], cache_dir: str) -> Texts:
    """Pairs in memory, of which none is held out or dropped."""
    pairs = []
    for pair in given:
        match pair:
            case (str(source), str(target)):
                pairs.append(Pair(source, target))
            case _:
                raise UserError(f"{pair!r:.60} is not a pair: give two strings, (source, target).")
    digest = hashlib.sha256(repr(pairs).encode()).hexdigest()
    corpus = Corpus("the list of pairs", digest, lambda dropped: iter(pairs))
    spool = _spool(corpus, cache_dir)
    return Texts(
        corpus.name, ("", ""), len(pairs), digest, [], [], spool, np.ones(len(pairs), bool)
    )


def _digest(spool: Spool, kept: np.ndarray) -> str:
    return hashlib.sha256(spool.pair_hashes()[kept].astype("<u8", copy=False).data).hexdigest()


def _open_corpus(config: DataConfig, sides: Sides) -> Corpus:
    if not config.train_data:
        if not config.dataset:
            raise UserError(
                "There is nothing to train on: give --train_data=SOURCE_FILE,TARGET_FILE, "
                "one bilingual file, or --dataset."
            )

        return open_dataset(config)
    files = dict.fromkeys(file.path for part in locate(config.train_data, config) for file in part)
    folders = [Path(value).expanduser().resolve() for value in config.train_data]
    names = [path.name for path in (folders if all(map(Path.is_dir, folders)) else files)]
    name = ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
    reader = functools.partial(read_pairs, config.train_data, config, sides=sides)
    source_lang, target_lang = sides.languages
    return Corpus(
        name, fingerprint(config.train_data, config), reader, languages=(source_lang, target_lang)
    )


def _read_split(split: str, data: Sequence[str], own: Reader | None, sides: Sides) -> list[Pair]:
    """The flag's pairs, else the data set's. Empty if there are neither."""
    reader = functools.partial(read_pairs, data, sides.config, sides=sides) if data else own
    if reader is None:
        return []
    dropped: Counter[str] = Counter()
    pairs = list(reader(dropped))
    if not pairs:
        origin = f"--{split}_data={data[0]}" if data else f"The data set's {split} split"
        raise checks.no_pairs(origin, dropped)
    if dropped:
        log.info(f"Dropped from the {split} set: {checks.describe_dropped(dropped)}.")
    return pairs


def _spool(corpus: Corpus, cache_dir: str, may_be_empty: bool = False) -> Spool:
    is_new = False

    def build(folder: Path) -> None:
        nonlocal is_new
        is_new = True
        write_spool(folder, corpus.train, f"Reading {corpus.name}")

    key = [SPOOL_VERSION, READING_VERSION, corpus.fingerprint]
    spool = Spool.load(cached(cache_dir, "texts", key, build))
    for warning in [] if is_new else spool.warnings:
        log.warning(warning)
    if not (spool.count or may_be_empty):
        raise checks.no_pairs(corpus.name, spool.dropped)
    return spool


def _hold_out(
    split: str, spool: Spool, free: np.ndarray, size: int, file_sizes: Sequence[int]
) -> tuple[np.ndarray, str]:
    """Which pairs make up the split, and how they were chosen."""
    sources = spool.column("source_hash")
    if len(file_sizes) > 1:
        held = hold_out_files(sources, free, size, file_sizes)
        if held.sum() > size / 2:
            return held, HELD_FILES
    held = hold_out(sources, free, size)
    if not held.any():
        raise UserError(
            f"{spool.count:,} pairs are too few, or too alike, to hold out a {split} set (it takes "
            f"at most 1 in {LARGEST_SHARE}): give --dev_data and --test_data, or more pairs."
        )
    return held, HELD_PAIRS


def _drop(
    spool: Spool, kept: np.ndarray, leaks: np.ndarray, config: DataConfig, seed: int
) -> Counter[str]:
    """Clear in `kept` what the flags drop, and count it."""
    unwanted = {}
    if config.drop_duplicates:
        unwanted["--drop_duplicates"] = checks.duplicates(spool)
    if config.drop_copies:
        unwanted["--drop_copies"] = checks.copies(spool)
    if config.drop_leaks:
        unwanted["--drop_leaks"] = leaks
    if ratio := config.max_length_ratio:
        unwanted[f"--max_length_ratio={ratio:g}"] = checks.lopsided(spool, ratio)
    dropped: Counter[str] = Counter()
    for flag, mask in unwanted.items():
        dropped[f"by {flag}"] = count = int((kept & mask).sum())
        kept &= ~mask
        if not kept.any():
            raise UserError(f"{flag} drops all {count:,} training pairs that are left: remove it.")
    if config.max_examples:
        chosen = _subset(kept, config.max_examples, seed)
        dropped["by --max_examples"] = int(kept.sum() - chosen.sum())
        kept &= chosen
    return dropped


def _subset(kept: np.ndarray, size: int, seed: int) -> np.ndarray:
    count = int(kept.sum())
    if size >= count:
        return kept
    chosen = np.zeros(count, bool)
    chosen[:size] = True
    # The legacy generator, because only its stream is fixed across NumPy versions.
    np.random.RandomState(seed % 2**32).shuffle(chosen)
    subset = np.zeros_like(kept)
    subset[kept] = chosen
    return subset


def _report(texts: Texts, origins: dict[str, str], dropped: Counter[str], task: str) -> None:
    splits = {"dev": texts.dev, "test": texts.test}
    sizes = [
        f"{len(pairs):,} {split}" + (f" ({origins[split]})" if split in origins else "")
        for split, pairs in splits.items()
    ]
    log.info(f"{texts.name}: {texts.count:,} training pairs, {', '.join(sizes)}.")
    if dropped.total():
        log.info(f"Dropped: {checks.describe_dropped(dropped)}.")
    ratio = checks.EXTREME_RATIO
    doubtful = {
        "duplicates (--drop_duplicates)": checks.duplicates(texts.spool),
        "with equal sides (--drop_copies)": checks.copies(texts.spool),
    }
    if TASKS[task].target_is_text:
        doubtful[f"of very unequal length (--max_length_ratio={ratio})"] = checks.lopsided(
            texts.spool, ratio
        )
    counts = Counter({kind: int((mask & texts.kept).sum()) for kind, mask in doubtful.items()})
    if counts.total():
        log.info(f"Kept, unless you add the option: {checks.describe_dropped(counts)}.")
    for split, pairs in splits.items():
        if seen := checks.leaked(texts.spool, texts.kept, pairs):
            log.warning(checks.describe_leak(split, seen, pairs))
