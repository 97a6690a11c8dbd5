"""The data of `train` for Keras's own `fit`: its pairs, its vocabulary and its batches."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.run import RunConfig
from t2t_keras.config.training import TrainingConfig
from t2t_keras.corpus.pairs import Pair
from t2t_keras.corpus.texts import texts_of
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.data.encoding import (
    prepare_mixture,
    prepare_vocabularies,
    reused_vocabularies,
)
from t2t_keras.training.data.mixture import Mixture, Part
from t2t_keras.training.data.resegmenting import check_subword_dropout
from t2t_keras.training.data.sets import gather
from t2t_keras.training.data.updates import Place, Update, Updates
from t2t_keras.vocabulary.vocabulary import Vocabularies, Vocabulary

# A config, a value of --train_data such as "train.en,train.de", or (source, target) pairs.
# Keywords beside it are fields of `DataConfig`.
Data = DataConfig | str | Path | Iterable[tuple[str, str]]
Batch = tuple[dict[str, np.ndarray], np.ndarray]  # The model's inputs, and the labels.

SPLITS = ("train", "dev", "test")
# These keep what another model answered in a run's folder, or give a model its directions.
ONLY_IN_RUNS = ("scorer", "teacher", "back_translator", "language_pairs")


def make_vocabulary(data: Data, **settings: Any) -> Vocabulary | Vocabularies:
    """The one that `train` learns from the training pairs, or one for each side."""
    config, texts = _open(data, "train", settings)
    if config.vocab_from:
        return reused_vocabularies(config).one_or_both
    return prepare_vocabularies(texts, config).one_or_both


def load_pairs(data: Data, split: str = "train", **settings: Any) -> list[Pair]:
    """One split as text, in memory."""
    _, texts = _open(data, split, settings)
    return [pair for part in texts.parts for pair in part.texts.train()]


def make_dataset(
    data: Data,
    vocabulary: Vocabulary | Vocabularies,
    split: str = "train",
    *,
    batch_tokens: int = 2048,
    batch_sentences: int | None = None,
    batching: str = "bucket",
    subword_dropout: float = 0.0,
    seed: int = 1,
    **settings: Any,
) -> tf.data.Dataset:
    """An epoch of ({"source": ids, "target": ids}, labels) for a `Transformer`, batched by length.

    All are int32 [rows, length], padded with the vocabulary's `pad_id`, and "target" is the labels
    behind the start piece. Each pass over "train" is the next epoch, in a new order. "dev" and
    "test" are held out as `train` holds them out, and are the same on each pass. Pairs that are
    given as a list are used whole.
    """
    is_training, vocabularies = split == "train", Vocabularies.of(vocabulary)
    training = TrainingConfig(
        batch_tokens=batch_tokens,
        batch_sentences=batch_sentences,
        batching=batching,
        subword_dropout=subword_dropout if is_training else 0,
        seed=seed,
    )
    check_subword_dropout(training, vocabularies)
    config, texts = _open(data, split, settings)
    updates = Updates(prepare_mixture(texts, vocabularies, config, ()), training, vocabularies)
    steps = updates.in_an_epoch()
    epochs = itertools.count() if is_training else itertools.repeat(0)

    def batches(epoch: int) -> Iterator[Batch]:
        for update, _ in itertools.islice(updates.starting_at(Place(epoch)), steps):
            # Empty rows keep training's shapes few, but a metric would count them.
            update = update if is_training else _without_empty_rows(update)
            yield _for_keras(update, vocabularies, is_packed=batching != "bucket")

    signature = tf.nest.map_structure(
        lambda _: tf.TensorSpec([None, None], tf.int32), next(batches(0))
    )
    dataset = tf.data.Dataset.from_generator(
        lambda: batches(next(epochs)), output_signature=signature
    )
    return dataset.apply(tf.data.experimental.assert_cardinality(steps))


def _without_empty_rows(update: Update) -> Update:
    is_used = update["target_segments"][:, 0] > 0
    return {name: array[is_used] for name, array in update.items()}


def _for_keras(update: Update, vocabularies: Vocabularies, is_packed: bool) -> Batch:
    """The decoder reads the target shifted right, behind the start piece."""
    source, target = vocabularies
    is_source, is_target = update["source_segments"] > 0, update["target_segments"] > 0
    is_later = update["target_positions"] > 0
    shifted = np.where(is_later, np.roll(update["target"], 1, axis=1), target.start_id)
    inputs = {
        "source": np.where(is_source, update["source"], source.pad_id),
        "target": np.where(is_target, shifted, target.pad_id),
    }
    labels = np.where(is_target, update["target"], target.pad_id)
    return (update | inputs if is_packed else inputs), labels


def _open(data: Data, split: str, settings: dict[str, Any]) -> tuple[DataConfig, Mixture]:
    """The mixture's training pairs are those of `split`."""
    if split not in SPLITS:
        raise UserError(f"There is no split {split!r}: give one of {', '.join(SPLITS)}.")
    for name in settings.keys() - DataConfig().to_dict().keys():
        raise UserError(f"{name} is no setting for the data: give a field of DataConfig.")
    if isinstance(data, str | Path):
        data = DataConfig(train_data=(str(data),))
    config = dataclasses.replace(data if isinstance(data, DataConfig) else DataConfig(), **settings)
    for name in ONLY_IN_RUNS:
        if getattr(config, name):
            raise UserError(
                f"{name} works only in t2t_keras.train: remove it, or use that function."
            )
    if isinstance(data, DataConfig):
        whole = gather(RunConfig(data=config), RunFolder(""), by_file=False)
        if split == "train":
            return config, whole
        data = whole.dev if split == "dev" else whole.test
    texts = texts_of(data, config.cache_dir)
    return config, Mixture(texts.name, [Part(texts)], [texts])
