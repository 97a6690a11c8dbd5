"""From prepared texts to a vocabulary and records, each cached by what it is made from."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from t2t_keras.config import DataConfig
from t2t_keras.corpus.texts import Texts
from t2t_keras.data.records import Records, write_records
from t2t_keras.data.sentence_pieces import SentencePieces, learn_vocabulary
from t2t_keras.data.tree_vocabulary import TreeVocabulary, WordVocabulary, learn_tree_vocabulary
from t2t_keras.data.vocabulary import Vocabularies, Vocabulary
from t2t_keras.errors import UserError
from t2t_keras.files import cached
from t2t_keras.progress import with_progress

SAMPLE_PAIRS = 500_000
CACHE_VERSION = 1  # Raise it when the same input should give other pieces or records.

log = logging.getLogger(__name__)


def prepare_vocabularies(
    texts: Texts, config: DataConfig, seed: int, given: Sequence[Vocabulary | None] = (None, None)
) -> Vocabularies:
    """Learn one for each side that is not `given` one."""
    if config.task == "parsing":
        model = _vocabulary(texts, (0,), config, seed).model
        return Vocabularies(WordVocabulary(model), TreeVocabulary(model))
    if config.vocabulary == "shared" and not any(given):
        shared = _vocabulary(texts, (0, 1), config, seed)
        return Vocabularies(shared, shared)
    return Vocabularies(*(given[n] or _vocabulary(texts, (n,), config, seed) for n in (0, 1)))


def _vocabulary(texts: Texts, sides: tuple[int, ...], config: DataConfig, seed: int) -> Vocabulary:
    def learn(folder: Path) -> None:
        log.info(f"Learning a vocabulary from {min(texts.count, SAMPLE_PAIRS):,} pairs.")
        pairs, size = texts.sample(SAMPLE_PAIRS, seed), config.vocab_size
        if config.task == "parsing":
            learned = learn_tree_vocabulary(pairs, size)
        else:
            learned = learn_vocabulary((pair[side] for pair in pairs for side in sides), size)
        (folder / "model").write_bytes(learned.model)

    sample = seed if texts.count > SAMPLE_PAIRS else None
    key = [CACHE_VERSION, texts.digest, config.task, sides, config.vocab_size, sample]
    folder = cached(config.cache_dir, "vocabularies", key, learn)
    vocabulary = SentencePieces((folder / "model").read_bytes())
    if vocabulary.size < config.vocab_size:
        log.info(
            f"The corpus is too small for --vocab_size={config.vocab_size}, "
            f"so the vocabulary shrinks to {vocabulary.size:,} pieces."
        )
    return vocabulary


def prepare_records(texts: Texts, vocabularies: Vocabularies, config: DataConfig) -> Records:
    def encode(folder: Path) -> None:
        pairs = with_progress(texts.train(), "Encoding", texts.count)
        write_records(folder, pairs, vocabularies, config.max_length)

    models = [hashlib.sha256(vocabulary.model).hexdigest() for vocabulary in vocabularies]
    key = [CACHE_VERSION, texts.digest, models, config.max_length]
    records = Records(cached(config.cache_dir, "records", key, encode))
    limit = f"--max_length={config.max_length}"
    if not len(records):
        raise UserError(f"All {texts.count:,} training pairs are longer than {limit}: raise it.")
    if records.counts.too_long:
        log.info(f"Dropped {records.counts.too_long:,} pairs with a side longer than {limit}.")
    return records
