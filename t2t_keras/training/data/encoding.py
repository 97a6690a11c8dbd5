"""From prepared texts to a vocabulary and records, each cached by what it is made from."""

import functools
import hashlib
import itertools
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import cached
from t2t_keras.base.progress import with_progress
from t2t_keras.config.data import DataConfig
from t2t_keras.config.tasks import TASKS
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.texts import Texts
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.runs import RunFolder
from t2t_keras.storage.vocabularies import read_vocabularies, vocabulary_files
from t2t_keras.text.masking import masked_pair
from t2t_keras.text.parsing import Parser
from t2t_keras.training.data.mixture import Mixture, Part
from t2t_keras.training.data.records import MixedRecords, Records, write_records
from t2t_keras.vocabulary.learning import LEARNERS
from t2t_keras.vocabulary.sentence_pieces import SentencePieces
from t2t_keras.vocabulary.trees import TreeVocabulary
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

SAMPLE_PAIRS = 500_000
CACHE_VERSION = 1  # Raise it when the same input should give other pieces or records.
MASKING_VERSION = 2  # And this, when the same pair should get other masks.

log = logging.getLogger(__name__)


def prepare_vocabularies(
    texts: Mixture,
    config: DataConfig,
    given: Sequence[Vocabulary | None] = (None, None),
    tags: Sequence[str] = (),
) -> Vocabularies:
    """Learn one for each side that is not `given` one."""
    learn = functools.partial(_vocabulary, texts, config=config, tags=tags)
    return LEARNERS[config.task].vocabularies(learn, config.vocabulary == "shared", given)


def reused_vocabularies(data: DataConfig) -> Vocabularies:
    """Those of `--vocab_from`. A run has them before its first checkpoint."""
    folder = Path(data.vocab_from).expanduser()
    if RunFolder(folder).exists() and vocabulary_files(folder):
        vocabularies = read_vocabularies(folder)
    else:
        vocabularies = open_model(data.vocab_from, data.cache_dir, "vocab_from").vocabularies
    if isinstance(vocabularies.target, TreeVocabulary) == TASKS[data.task].target_is_text:
        raise UserError(
            f"--vocab_from={data.vocab_from} has no vocabulary for {data.task}: give another model."
        )
    return vocabularies


def _vocabulary(
    texts: Mixture, sides: tuple[int, ...], config: DataConfig, tags: Sequence[str]
) -> Vocabulary:
    def learn(folder: Path) -> None:
        log.info(f"Learning a vocabulary from {min(texts.count, SAMPLE_PAIRS):,} pairs.")
        pairs = as_seen(texts.sample(SAMPLE_PAIRS, config.data_seed), config, source=None)
        learned = LEARNERS[config.task].pieces(pairs, sides, config.vocab_size, tags)
        (folder / "model").write_bytes(learned.model)

    sample = config.data_seed if texts.count > SAMPLE_PAIRS else None
    key = [CACHE_VERSION, texts.digest, config.task, sides, config.vocab_size, sample, *tags]
    key += _masking(config)
    folder = cached(config.cache_dir, "vocabularies", key, learn)
    vocabulary = SentencePieces((folder / "model").read_bytes())
    if vocabulary.size < config.vocab_size:
        log.info(
            f"The corpus is too small for --vocab_size={config.vocab_size}, "
            f"so the vocabulary shrinks to {vocabulary.size:,} tokens."
        )
    return vocabulary


def as_seen(pairs: Iterable[Pair], config: DataConfig, source: Vocabulary | None) -> Iterable[Pair]:
    """The pairs as training shows them. What `source` has not learned gets a mask too."""
    if not (config.train_with_masks and TASKS[config.task].target_is_text):
        return pairs
    parse = Parser(source.unlearned) if source else Parser()
    return (Pair(*masked_pair(*pair, parse)) for pair in pairs)


def _masking(config: DataConfig) -> list[str | int]:
    """For a cache key."""
    return ["masked", MASKING_VERSION] if config.train_with_masks else []


def prepare_records(texts: Texts, vocabularies: Vocabularies, config: DataConfig) -> Records:
    def encode(folder: Path) -> None:
        seen = as_seen(texts.train(), config, vocabularies.source)
        pairs = with_progress(seen, "Encoding", texts.count)
        write_records(folder, pairs, vocabularies, config.max_length)

    models = [hashlib.sha256(vocabulary.model).hexdigest() for vocabulary in vocabularies]
    key = [CACHE_VERSION, texts.digest, models, config.max_length] + _masking(config)
    key += vocabularies.source.prefix_ids
    records = Records(cached(config.cache_dir, "records", key, encode))
    limit = f"--max_length={config.max_length}"
    if not len(records):
        raise UserError(f"All {texts.count:,} training pairs are longer than {limit}: raise it.")
    if records.counts.too_long:
        log.info(f"Dropped {records.counts.too_long:,} pairs with a side longer than {limit}.")
    return records


def prepare_mixture(
    mixture: Mixture, vocabularies: Vocabularies, config: DataConfig, prefixes: Sequence[str]
) -> MixedRecords:
    """`prefixes` has one for each direction, unless the vocabulary knows the only one."""

    def records_of(part: Part) -> Records:
        source = vocabularies.source
        if prefixes and prefixes[part.direction]:
            source = source.with_prefix(prefixes[part.direction])
        if part.tag:
            source = source.with_longer_prefix(part.tag)
        return prepare_records(part.texts, vocabularies._replace(source=source), config)

    groups = itertools.groupby(mixture.parts, lambda part: part.group)
    mixed = MixedRecords([list(map(records_of, parts)) for _, parts in groups], mixture.weights)
    if mixture.weights:
        taken = (f"{n:,} of {size:,}" for n, size in zip(mixed.taken, mixed.sizes, strict=True))
        log.info(f"An epoch takes these pairs of each set: {', '.join(taken)}.")
    return mixed
