"""Choosing which way a model translates."""

import dataclasses

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.directions import best_directions, describe
from t2t_keras.text.languages import Language
from t2t_keras.vocabulary.mapped_pieces import MappedPieces


def directions_of(info: ModelInfo) -> list[Direction]:
    return list(map(Direction.stored_as, info.directions)) or [info.direction]


def with_direction(
    model: TrainedModel, source_lang: str = "", target_lang: str = ""
) -> TrainedModel:
    """The model in the one direction of its own that these languages pick."""
    info, wanted = model.info, Direction(source_lang, target_lang)
    fitting = best_directions(directions_of(info), wanted)
    if len(fitting) != 1:
        flags = {"--source_lang": source_lang, "--target_lang": target_lang}
        asked = " ".join(f"{flag}={language}" for flag, language in flags.items() if language)
        cause = "has several directions" if fitting else f"cannot translate with {asked}"
        raise UserError(
            f"The model {cause}: give --source_lang and --target_lang for "
            f"{describe(fitting or directions_of(info))}"
            f"{'' if fitting else _suggestion(directions_of(info), wanted)}."
        )
    (source, target), vocabularies = fitting[0], model.vocabularies
    key, kept = fitting[0].key, {}
    if prefix := info.directions.get(key):
        vocabularies = vocabularies._replace(source=vocabularies.source.with_prefix(prefix))
        # Only that vocabulary's file holds a prefix. For another, an export has to name it.
        kept = {} if isinstance(vocabularies.source, MappedPieces) else {key: prefix}
    info = dataclasses.replace(
        info, source_lang=source or source_lang, target_lang=target or target_lang, directions=kept
    )
    return dataclasses.replace(model, info=info, vocabularies=vocabularies)


def _suggestion(offered: list[Direction], wanted: Direction) -> str:
    """OPUS-MT has a model for most pairs. A language that was not given is the model's own."""

    sources = {each.source for each in offered}
    source = Language.of(wanted.source or (sources.pop() if len(sources) == 1 else "")).code
    target = Language.of(wanted.target or offered[0].target).code
    if source == target:  # One language was given, and it asks for the way back.
        source, target = (Language.of(each).code for each in offered[0].reverse)
    model = f"hf://Helsinki-NLP/opus-mt-{Direction(source, target).name}"
    return f", or try the model {model}" if source and target else ""


def with_directions(
    model: TrainedModel, source_lang: str = "", target_lang: str = ""
) -> TrainedModel:
    """The model in all the directions that these languages leave open."""
    fitting = best_directions(directions_of(model.info), Direction(source_lang, target_lang))
    if len(fitting) < 2:
        return with_direction(model, source_lang, target_lang)
    kept = {each.key: model.info.directions[each.key] for each in fitting}
    return dataclasses.replace(model, info=dataclasses.replace(model.info, directions=kept))


def in_each_direction(model: TrainedModel) -> dict[str, TrainedModel]:
    """By names such as en-de."""
    return {each.name: with_direction(model, *each) for each in directions_of(model.info)}
