"""Choosing which way a model translates."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from t2t_keras.data.mapped_pieces import MappedPieces
from t2t_keras.errors import UserError
from t2t_keras.storage.trained import ModelInfo, TrainedModel

Direction = tuple[str, str]  # Source and target language. "" is any, or one that is not known.


def directions_of(info: ModelInfo) -> list[Direction]:
    listed = [key.partition(">")[::2] for key in info.directions]
    return listed or [(info.source_lang, info.target_lang)]


def with_direction(
    model: TrainedModel, source_lang: str = "", target_lang: str = ""
) -> TrainedModel:
    """The model in the one direction of its own that these languages pick."""
    info, wanted = model.info, (source_lang, target_lang)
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
    key, kept = f"{source}>{target}", {}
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
    from t2t_keras.text.languages import language_of

    codes = []
    for asked, own in zip(wanted, map(set, zip(*offered, strict=True)), strict=True):
        language = language_of(asked or (own.pop() if len(own) == 1 else ""))
        codes.append(language.code if language else "")
    if codes[0] == codes[1] and not all(wanted):  # It asks for the way back.
        codes[wanted.index("")] = offered[0][not wanted.index("")]
    if not all(codes) or codes[0] == codes[1]:
        return ""
    return f", or try the model hf://Helsinki-NLP/opus-mt-{'-'.join(codes)}"


def with_directions(
    model: TrainedModel, source_lang: str = "", target_lang: str = ""
) -> TrainedModel:
    """The model in all the directions that these languages leave open."""
    fitting = best_directions(directions_of(model.info), (source_lang, target_lang))
    if len(fitting) < 2:
        return with_direction(model, source_lang, target_lang)
    kept = {key: model.info.directions[key] for key in map(">".join, fitting)}
    return dataclasses.replace(model, info=dataclasses.replace(model.info, directions=kept))


def in_each_direction(model: TrainedModel) -> dict[str, TrainedModel]:
    """By names such as en-de."""
    return {"-".join(each): with_direction(model, *each) for each in directions_of(model.info)}


def best_directions(directions: list[Direction], wanted: Direction) -> list[Direction]:
    """Those that fit the wanted languages best: de-DE finds de, and zh_TW finds cmn_Hant."""
    fits = {each: list(map(_fit, wanted, each)) for each in directions}
    scores = {each: sum(fit) for each, fit in fits.items() if all(fit)}
    return [each for each, score in scores.items() if score == max(scores.values())]


def describe(directions: Iterable[Direction]) -> str:
    """Such as "en to de, fr or ro". Sources with the same targets are named together."""
    targets, sources = defaultdict(list), defaultdict(list)
    for source, target in directions:
        targets[source].append(target)
    for source, own in targets.items():
        sources[_either(own)].append(source)
    return "; ".join(f"{_either(own)} to {listed}" for listed, own in sources.items())


def _either(languages: list[str]) -> str:
    *others, last = (language or "any language" for language in languages)
    return f"{', '.join(others)} or {last}" if others else last


def _fit(wanted: str, offered: str) -> int:
    if not wanted or not offered:
        return 1
    if wanted == offered:
        return 8
    # Late, as the tables of languages take longer to load than a sentence to translate.
    from t2t_keras.text.languages import closeness, written_language

    # The script counts for more than the region.
    return closeness(wanted, offered) + 3 * (written_language(wanted) == written_language(offered))
