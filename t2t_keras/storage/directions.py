"""Choosing which way a model translates."""

import dataclasses

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.storage.trained import ModelInfo, TrainedModel
from t2t_keras.text.directions import best_directions, describe, is_translation
from t2t_keras.text.languages import Language
from t2t_keras.vocabulary.mapped_pieces import MappedPieces

T5_LENGTH = 512  # What T5 read in one piece for its other tasks, such as summaries.


def directions_of(info: ModelInfo) -> list[Direction]:
    return list(map(Direction.stored_as, info.directions)) or [info.direction]


def with_direction(
    model: TrainedModel, source_lang: str = "", target_lang: str = "", prefix: str = ""
) -> TrainedModel:
    """The model in the one direction of its own that these languages pick, or under a prefix."""
    info, wanted = model.info, Direction(source_lang, target_lang)
    if prefix:
        return _with_prefix(model, wanted, prefix)
    if info.needs_prefix:
        raise UserError(
            "The model names no task and no languages: give the text that goes before each input, "
            'such as --prefix="translate English to German: " --target_lang=de, or --prefix=" " '
            "if it takes none."
        )
    is_exact = wanted.key in info.directions
    fitting = [wanted] if is_exact else best_directions(directions_of(info), wanted)
    # A published model reads all its source languages alike, so none has to be chosen.
    is_any_source = model.is_published and len({each.target for each in fitting}) == 1
    if len(fitting) != 1 and not is_any_source:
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
    if own := info.directions.get(key):
        vocabularies = vocabularies._replace(source=vocabularies.source.with_prefix(own))
        # Only that vocabulary's file holds a prefix. For another, an export has to name it.
        kept = {} if isinstance(vocabularies.source, MappedPieces) else {key: own}
    if len(fitting) > 1:
        source = source_lang
    info = dataclasses.replace(
        info, source_lang=source or source_lang, target_lang=target or target_lang, directions=kept
    )
    return dataclasses.replace(model, info=info, vocabularies=vocabularies)


def _with_prefix(model: TrainedModel, wanted: Direction, prefix: str) -> TrainedModel:
    """It takes the place of the model's own. The languages say whether it asks for translation."""
    info, source = model.info, model.vocabularies.source
    if not isinstance(source, MappedPieces):
        raise UserError("--prefix is for a published model, or one fine-tuned from it: remove it.")
    own_ids, source = source.prefix_ids, source.with_prefix(prefix)
    known = {key: own for key, own in info.directions.items() if own.strip() == prefix.strip()}
    if known or (own_ids and own_ids == source.prefix_ids):  # The model knows its languages.
        info = dataclasses.replace(info, directions=known)
        return with_direction(dataclasses.replace(model, info=info), *wanted)
    if source.unknown_id in source.prefix_ids:
        letters = " ".join(dict.fromkeys(source.unspellable([prefix])))
        raise UserError(f"The model has no token for {letters} in --prefix: write it without them.")
    max_length = T5_LENGTH if model.is_published and not is_translation(wanted) else info.max_length
    if len(source.prefix_ids) > max_length // 2:
        raise UserError(f"--prefix has more than {max_length // 2} tokens: shorten it.")
    info = dataclasses.replace(
        info,
        source_lang=wanted.source,
        target_lang=wanted.target,
        directions={},
        prefix=prefix,
        needs_prefix=False,
        max_length=max_length,
    )
    vocabularies = model.vocabularies._replace(source=source)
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
    model: TrainedModel, source_lang: str = "", target_lang: str = "", prefix: str = ""
) -> TrainedModel:
    """The model in all the directions that these languages leave open."""
    fitting = best_directions(directions_of(model.info), Direction(source_lang, target_lang))
    if prefix or len(fitting) < 2:
        return with_direction(model, source_lang, target_lang, prefix)
    kept = {each.key: model.info.directions[each.key] for each in fitting}
    return dataclasses.replace(model, info=dataclasses.replace(model.info, directions=kept))


def in_each_direction(model: TrainedModel) -> dict[str, TrainedModel]:
    """By names such as en-de."""
    return {each.name: with_direction(model, *each) for each in directions_of(model.info)}
