"""Reading a test set for a model, and running the model on it."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.base.progress import with_progress
from t2t_keras.config.data import DataConfig, ReadConfig
from t2t_keras.corpus import checks
from t2t_keras.corpus.datasets.by_name import open_dataset
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.storage.runs import Outputs
from t2t_keras.storage.trained import ModelInfo
from t2t_keras.translation.translator import Translator

log = logging.getLogger(__name__)


def reading_for(info: ModelInfo, **settings: Any) -> ReadConfig:
    """The model's task and languages, under other fields of `ReadConfig`."""
    if settings.setdefault("task", info.task) != info.task:
        raise UserError(f"The model is for {info.task}: remove --task={settings['task']}.")
    return ReadConfig(
        **{"source_lang": info.source_lang, "target_lang": info.target_lang} | settings
    )


def read_test_set(data: Sequence[str], reading: ReadConfig) -> list[Pair]:
    dropped: Counter[str] = Counter()
    pairs = list(read_pairs(data, reading, dropped))
    if not pairs:
        raise checks.no_pairs(f"--test_data={data[0]}", dropped)
    if dropped:
        log.info(f"Dropped from the test set: {checks.describe_dropped(dropped)}.")
    return pairs


def read_test_split(config: DataConfig) -> list[Pair]:
    """That of `config.dataset`."""
    corpus = open_dataset(config)
    if not (pairs := list(corpus.test(Counter())) if corpus.test else []):
        raise UserError(f"--dataset={config.dataset} has no test split: give --test_data.")
    log.info(f"{corpus.name}: {len(pairs):,} test pairs, {' to '.join(corpus.languages)}.")
    return pairs


def run_test_set(translator: Translator, pairs: Sequence[Pair], warn: bool = False) -> Outputs:
    sources, references = map(list, zip(*pairs, strict=True))
    results = with_progress(translator.stream(sources, warn=warn), "Scoring", len(pairs), "lines")
    return Outputs(sources, references, [best.text for best, *_ in results])
