"""Opening the model that `--init_from` names, and checking that it suits the run."""

import dataclasses
import logging
from collections import Counter
from pathlib import Path

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import DataConfig
from t2t_keras.config.direction import Direction
from t2t_keras.config.run import RunConfig, default_export_dir
from t2t_keras.corpus.multilingual import languages_of_files
from t2t_keras.corpus.reading import sides_of
from t2t_keras.pretrained.loading import open_model
from t2t_keras.storage.directions import directions_of, with_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.directions import best_directions
from t2t_keras.training.data.mixture import Mixture
from t2t_keras.training.data.sets import language_tags
from t2t_keras.vocabulary.vocabulary import Vocabularies

SPELLED_PAIRS = 50_000  # A sample of this size shows what the pieces cannot spell.
SHOWN_CHARACTERS = 12

log = logging.getLogger(__name__)


def open_parent(config: RunConfig) -> TrainedModel:
    """The parent in the run's direction."""
    data = config.data
    parent = open_model(config.init_from, data.cache_dir, "init_from")
    if parent.ctranslate2:
        raise UserError(
            f"--init_from={config.init_from} is a CTranslate2 export, whose weights may be "
            "quantised: give its run or its SavedModel."
        )
    if parent.info.task != data.task:
        raise UserError(
            f"{config.init_from} is a model for {parent.info.task}: give "
            f"--task={parent.info.task}, or remove --init_from."
        )
    _refuse_overwriting(config)
    # A model of ours may be taught other languages. A published one has the directions it lists.
    if data.directions:
        parent = _with_language_pairs(parent, data)
    elif config.prefix:
        parent = with_direction(parent, *_direction_of_data(data), config.prefix)
    elif parent.info.directions:
        parent = with_direction(parent, *_wanted_direction(data, directions_of(parent.info)))
    return parent


def _with_language_pairs(parent: TrainedModel, data: DataConfig) -> TrainedModel:
    """A direction keeps the parent's prefix for it, and gets a tag if the parent has none."""
    info, directions = parent.info, language_tags(data)
    # A parent of one direction has its prefix, if any, in its vocabulary.
    known = {own: info.directions.get(own.key, "") for own in directions_of(info) if own[1]}
    target_of: dict[str, str] = {}
    for key, wanted in zip(directions, data.directions, strict=True):
        if parent.is_published and info.directions:
            with_direction(parent, *wanted)  # It refuses one that the parent lacks.
        for own in best_directions(list(known), wanted)[:1]:
            # Of pt_BR and pt_PT only the first takes that of pt, or they could not be told apart.
            if target_of.setdefault(known[own], wanted[1]) == wanted[1]:
                directions[key] = known[own]
    return dataclasses.replace(parent, info=dataclasses.replace(info, directions=directions))


def _wanted_direction(data: DataConfig, offered: list[Direction]) -> Direction:
    """That of the flags. Where they leave several, that of the data, turned if it has to be."""
    asked = data.direction
    if len(best_directions(offered, asked)) < 2 or not data.train_data:
        return asked
    found = _direction_of_data(data)
    is_unstated = not languages_of_files(data) and not any(asked)
    can_turn = is_unstated and best_directions(offered, found.reverse)
    return found.reverse if can_turn and not best_directions(offered, found) else found


def _direction_of_data(data: DataConfig) -> Direction:
    """That of the flags, and of the training data where they name no language."""
    if not data.train_data:
        return data.direction
    named = next(iter(languages_of_files(data).values()), None)
    source, target = named or sides_of(data.train_data, data).languages
    return Direction(data.source_lang or source, data.target_lang or target)


def _refuse_overwriting(config: RunConfig) -> None:
    parent = Path(config.init_from).expanduser().resolve()
    if config.model_dir and Path(config.model_dir).resolve() == parent:
        raise UserError(f"--model_dir={config.model_dir} is the base model's folder: give another.")
    # A new version there takes the parent's place, for `translate` and for a server.
    exports = parent.parent if parent.name.isdecimal() else parent
    is_default = Path(config.export_dir) == default_export_dir(config.model_dir)
    is_unasked = config.export and is_default and "export_dir" not in config.given
    if is_unasked and Path(config.export_dir).resolve() == exports:
        raise UserError(
            f"This run would export into {config.export_dir}, where it replaces its base model: "
            f"give another --model_dir, or --export_dir={config.export_dir} if you want that."
        )


def report_unspellable(texts: Mixture, vocabularies: Vocabularies) -> None:
    pairs = list(texts.sample(SPELLED_PAIRS, seed=0))
    for side, name in enumerate(("sources", "targets")):
        if lost := Counter(vocabularies[side].unspellable(pair[side] for pair in pairs)):
            listed = [f"{each} ({count:,})" for each, count in lost.most_common(SHOWN_CHARACTERS)]
            more = f" and {len(lost) - len(listed)} more" * (len(lost) > len(listed))
            log.warning(
                f"The vocabulary cannot spell these characters in {len(pairs):,} {name}, so "
                f"the model never {('reads', 'writes')[side]} them: {', '.join(listed)}{more}. "
                "A translation has one only where it is copied from the source, or where the "
                "language's spelling shows which letter the model meant."
            )
