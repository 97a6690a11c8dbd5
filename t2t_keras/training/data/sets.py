"""From the data flags to all the sets that a run trains on."""

import dataclasses
import functools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.run import RunConfig
from t2t_keras.corpus import augmenting
from t2t_keras.corpus.multilingual import data_by_direction, languages_of_files
from t2t_keras.corpus.pairs import Corpus, Pair
from t2t_keras.corpus.texts import Texts, further_texts, prepare_texts
from t2t_keras.storage.runs import RunFolder
from t2t_keras.training.data.filtering import without_worst
from t2t_keras.training.data.mixture import Mixture, Part
from t2t_keras.training.data.other_models import Helper
from t2t_keras.training.data.synthetic import translated_corpus

BACK_TAG = ">>back<<"  # So the model tells made-up sources from real ones (Caswell et al. 2019).
AUGMENTING_SAMPLE = 200_000

log = logging.getLogger(__name__)

Plan = dict[int, DataConfig]  # For one direction, the flags that read each of its groups.


def gather(config: RunConfig, folder: RunFolder, by_file: bool) -> Mixture:
    """With `by_file`, the dev and test sets that it holds out are whole files."""
    data, seed = config.data, config.data.data_seed
    plans = _plans(data)
    held = [_first_set(next(iter(plan.values())), seed, folder, by_file) for plan in plans]
    unseen = set().union(*(texts.unseen for texts in held))
    parts = []
    for direction, (first, plan) in enumerate(zip(held, plans, strict=True)):
        if len(held) > 1:  # One direction's dev sentences may be another's training pairs.
            first = _without_held_out(first, unseen)
        sets = [first, *(further_texts(each, seed, unseen, first) for each in [*plan.values()][1:])]
        if data.drop_worst:
            scorer = Helper("scorer", _direction(first, data), data, folder)
            sets = [without_worst(texts, scorer, data.drop_worst) for texts in sets]
        parts += [Part(texts, direction, group) for texts, group in zip(sets, plan, strict=True)]
        parts += _synthetic_parts(data, folder, first, direction, unseen)
    _require_every_weight(parts, data)
    name = _name(parts, data)
    if data.augment:
        copies = [_varied(part, data, seed, unseen) for part in parts if not part.tag]
        parts += [part for part in copies if part.texts.count]
    return Mixture(name, sorted(parts, key=lambda part: part.group), held, data.weights)


def tags_of(data: DataConfig) -> list[str]:
    """Those that a new vocabulary needs pieces for."""
    languages = dict.fromkeys(language_tags(data).values())
    return [*languages, *[BACK_TAG] * bool(data.back_translator)]


def language_tags(data: DataConfig) -> dict[str, str]:
    """As `ModelInfo.directions`. A tag names the language to write (Johnson et al. 2017)."""
    return {each.key: f">>{each.target}<<" for each in data.directions}


def _plans(data: DataConfig) -> list[Plan]:
    groups = [data.train_data]
    if data.given_sets > 1:
        groups = [(value,) for value in data.train_data]
    if not data.directions:
        return [{n: _reading(data, train_data=each) for n, each in enumerate(groups)}]
    by_direction = functools.partial(
        data_by_direction, config=_reading(data), directions=data.directions
    )
    train = list(map(by_direction, groups))
    dev, test = by_direction(data.dev_data), by_direction(data.test_data)
    plans = []
    for direction in data.directions:
        flags = dict(zip(("source_lang", "target_lang"), direction, strict=True))
        own = _reading(data, **flags, dev_data=dev[direction], test_data=test[direction])
        plans.append(
            {
                n: _reading(own, train_data=each[direction])
                for n, each in enumerate(train)
                if each[direction] or not data.train_data
            }
        )
        if not plans[-1]:
            raise UserError(
                f"No --train_data has pairs for {direction.name}: add some, or take it out of "
                "--language_pairs."
            )
    return plans


def _reading(data: DataConfig, **flags: Any) -> DataConfig:
    return dataclasses.replace(data, train_weights=(), language_pairs=(), **flags)


def _first_set(data: DataConfig, seed: int, folder: RunFolder, by_file: bool) -> Texts:
    """It gives the dev and test sets. With no other data, it is the teacher's."""
    if data.train_data or data.dataset or not data.teacher:
        return prepare_texts(data, seed, by_file=by_file)
    teacher = Helper("teacher", data.direction, data, folder)
    corpus = translated_corpus(teacher, data.source_text, (), is_back=False)
    return prepare_texts(dataclasses.replace(data, drop_leaks=True), seed, corpus)


def _without_held_out(texts: Texts, unseen: set[str]) -> Texts:
    kept = texts.without(texts.holding(unseen))
    if count := texts.count - kept.count:
        log.info(
            f"Dropped {count:,} pairs of {texts.name} whose source or target is also in a dev or "
            "test set."
        )
    return kept


def _direction(texts: Texts, data: DataConfig) -> Direction:
    """Where no flag gives the languages, the files' names keep a helper from running backwards."""
    if all(texts.languages):
        return Direction(*texts.languages)
    source, target = next(iter(languages_of_files(data).values()), ("", ""))
    return Direction(texts.languages[0] or source, texts.languages[1] or target)


def _synthetic_parts(
    data: DataConfig, folder: RunFolder, first: Texts, direction: int, unseen: set[str]
) -> Iterator[Part]:
    whole, group = dataclasses.replace(data, max_examples=None), data.given_sets
    if data.teacher and (data.train_data or data.dataset):
        teacher = Helper("teacher", _direction(first, data), data, folder)
        corpus = translated_corpus(teacher, data.source_text, unseen, is_back=False)
        yield Part(further_texts(whole, 0, unseen, first, corpus), direction, group)
    if data.back_translator:
        helper = Helper("back_translator", _direction(first, data).reverse, data, folder)
        corpus = translated_corpus(helper, data.target_text, unseen, is_back=True)
        texts = further_texts(whole, 0, unseen, first, corpus)
        yield Part(texts, direction, group + bool(data.teacher), BACK_TAG)


def _varied(part: Part, data: DataConfig, seed: int, unseen: set[str]) -> Part:
    """They have the weight of the set that they vary."""
    texts = part.texts

    def read(_: object) -> Iterator[Pair]:
        sample = list(texts.sample(AUGMENTING_SAMPLE, seed))
        return augmenting.augmented(texts.train(), sample, seed)

    key = repr(("varied", augmenting.VERSION, texts.digest, seed))
    corpus = Corpus(f"Varied copies of {texts.name}", key, read)
    plain = DataConfig(cache_dir=data.cache_dir)  # A name and its copy are no fault here.
    return part._replace(texts=further_texts(plain, seed, unseen, texts, corpus, may_be_empty=True))


def _name(parts: list[Part], data: DataConfig) -> str:
    names = [part.texts.name for part in parts]
    if data.directions and data.train_data:  # As they were given, and not for each direction.
        files = (Path(file).name for value in data.train_data for file in value.split(","))
        made = (part.texts.name for part in parts if part.group >= data.given_sets)
        names = [", ".join(dict.fromkeys(files)), *made]
    return "; ".join([*dict.fromkeys(names), *["varied copies"] * data.augment])


def _require_every_weight(parts: list[Part], data: DataConfig) -> None:
    for group in set(range(len(data.weights))) - {part.group for part in parts}:
        raise UserError(
            f"--train_data={data.train_data[group]} has no pairs for --language_pairs: remove it "
            "and its weight."
        )
