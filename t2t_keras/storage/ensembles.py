"""Which models can translate together."""

import dataclasses
import itertools
from collections.abc import Mapping

from t2t_keras.base.errors import UserError
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.text.directions import best_directions, describe


def ensemble(members: Mapping[str, TrainedModel]) -> TrainedModel:
    """Of models by their names, each in one direction. It has the first one's settings."""
    for pair in itertools.permutations(members.items(), 2):
        _check_pair(*pair[0], *pair[1])
    first, *others = members.values()
    # A model that was trained on plain files may not know its languages.
    infos = [each.info for each in members.values()]
    info = dataclasses.replace(
        first.info,
        max_length=min(each.max_length for each in infos),
        source_lang=next((each.source_lang for each in infos if each.source_lang), ""),
        target_lang=next((each.target_lang for each in infos if each.target_lang), ""),
    )
    return dataclasses.replace(first, info=info, others=tuple(others))


def _check_pair(name: str, model: TrainedModel, other_name: str, other: TrainedModel) -> None:
    if model.ctranslate2:
        raise UserError(
            f"{name} is a CTranslate2 export, which cannot be in an ensemble: give its run or its "
            "SavedModel."
        )
    if model.info.task != other.info.task:
        raise UserError(
            f"{name} is for {model.info.task} and {other_name} for {other.info.task}: give an "
            "ensemble models for one task."
        )
    if not best_directions([model.info.direction], other.info.direction):
        raise UserError(
            f"{name} translates {describe([model.info.direction])} and {other_name} "
            f"{describe([other.info.direction])}: give an ensemble models of one direction."
        )
    for own, others in zip(model.vocabularies, other.vocabularies, strict=True):
        if own.pieces != others.pieces:
            raise UserError(
                f"{name} and {other_name} have different vocabularies, and an ensemble needs one: "
                f"train the second with --vocab_from={name}."
            )
        if own.prefix_ids != others.prefix_ids:
            raise UserError(
                f"{name} and {other_name} read a different language tag or prefix before each "
                "text: give an ensemble models that were trained with the same."
            )
