"""The translation data sets of TensorFlow Datasets (TFDS), such as WMT14."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator
from unicodedata import normalize

import tensorflow as tf
import tensorflow_datasets as tfds

from t2t_keras.base import files
from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.corpus.datasets.direction import choose_direction
from t2t_keras.corpus.datasets.tfds_download import prepare, quietly
from t2t_keras.corpus.pairs import Corpus, Pair, Reader

EXAMPLE = "tfds:wmt14_translate/de-en"


def open_tfds(config: DataConfig) -> Corpus:
    """Has TFDS download and prepare the data set, unless it has done so before."""
    with quietly():
        builder = _find_builder(config)
        source_lang, target_lang = choose_direction(config, _languages(builder, config))
        if not builder.is_prepared():
            prepare(builder, _title(builder), config.cache_dir)
    if builder.info.file_format != tfds.core.FileFormat.TFRECORD:
        raise UserError(
            f"{builder.data_dir} is not in TFRecord files: set TFDS_DATA_DIR to another folder."
        )
    splits = builder.info.splits
    if "train" not in splits:
        raise UserError(
            f"--dataset={config.dataset} has no training split, only {', '.join(splits)}: "
            f"give one that has, such as {EXAMPLE}."
        )

    def reader(split: str) -> Reader | None:
        if split not in splits or not splits[split].num_examples:
            return None
        paths = [os.fspath(path) for path in splits[split].filepaths]
        return lambda dropped: _read(paths, source_lang, target_lang, dropped)

    sizes = sorted(
        (str(name), split.num_examples, int(split.num_bytes)) for name, split in splits.items()
    )
    return Corpus(
        name=f"{_title(builder)} ({source_lang}-{target_lang}, {config.dataset})",
        fingerprint=f"tfds {builder.info.full_name} {source_lang} {target_lang} {sizes}",
        train=reader("train") or (lambda dropped: iter(())),
        dev=reader("validation"),
        test=reader("test"),
        languages=(source_lang, target_lang),
    )


def _find_builder(config: DataConfig) -> tfds.core.DatasetBuilder:
    name, _, variant = config.dataset.removeprefix("tfds:").partition("/")
    known = tfds.list_builders(with_community_datasets=False)  # Their list is in the cloud.
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        raise UserError(
            f"--dataset={config.dataset} is not in TensorFlow Datasets: "
            + (f"did you mean {close[0]}?" if close else f"give one that is, such as {EXAMPLE}.")
        )
    data_dir = os.environ.get("TFDS_DATA_DIR") or files.cache_root(config.cache_dir) / "tfds"
    try:
        builder_class = tfds.builder_cls(name)
        variants = list(builder_class.builder_configs)
        # With no config TFDS takes the first, which for WMT14 is gigabytes of Czech.
        if variant not in variants if variant else len(variants) > 1:
            raise UserError(_unknown_config(config, name, variants))
        return builder_class(data_dir=os.path.expanduser(data_dir), config=variant or None)
    except UserError:
        raise
    except Exception as error:  # Each builder is other code, with needs of its own.
        raise UserError(
            f"TensorFlow Datasets cannot open {name} ({' '.join(str(error).split())[:200]}): "
            f"give another data set, such as {EXAMPLE}."
        ) from error


def _unknown_config(config: DataConfig, name: str, variants: list[str]) -> str:
    if not variants:
        return f"--dataset={config.dataset} takes no config: give --dataset=tfds:{name}."
    listed = ", ".join(variants[:12]) + (", ..." if len(variants) > 12 else "")
    return (
        f"--dataset={config.dataset} needs a config of {name} after the slash: give one of "
        f"{listed}. --source_lang and --target_lang set the direction."
    )


def _languages(builder: tfds.core.DatasetBuilder, config: DataConfig) -> list[str]:
    """With the data set's own source language first."""
    features = builder.info.features
    if not isinstance(features, tfds.features.Translation):
        raise UserError(
            f"--dataset={config.dataset} is not a translation data set of sentence pairs: "
            f"give one that is, such as {EXAMPLE}."
        )
    own_source = (builder.info.supervised_keys or [None])[0]
    return sorted(features.languages, key=lambda language: language != own_source)


def _title(builder: tfds.core.DatasetBuilder) -> str:
    wmt = re.fullmatch(r"(wmt\d+)_translate", builder.name)
    return wmt[1].upper() if wmt else builder.name


def _read(
    paths: list[str], source_lang: str, target_lang: str, dropped: Counter[str]
) -> Iterator[Pair]:
    """Without tf.data, which would start TensorFlow's runtime before a strategy has set it up."""
    for path in paths:
        try:
            with quietly():
                records = tf.compat.v1.io.tf_record_iterator(path)
            for record in records:
                sides = tf.train.Example.FromString(record).features.feature
                source = _text(sides[source_lang])
                target = _text(sides[target_lang])
                if source and target:
                    yield Pair(source, target)
                else:
                    dropped["with a blank side"] += 1
        except (tf.errors.DataLossError, tf.errors.NotFoundError) as error:
            raise UserError(
                f"{path} is damaged or missing: delete its folder, and it is prepared again."
            ) from error


def _text(feature: tf.train.Feature) -> str:
    return normalize("NFC", feature.bytes_list.value[0].decode().strip())
