"""A file's finished translations as pairs, in bounded memory."""

import functools
from collections import Counter
from collections.abc import Iterator

from t2t_keras.formats import xml
from t2t_keras.formats.qt import messages
from t2t_keras.formats.qt.numerus import plurals_of, singular_and_plural
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile

Pair = tuple[str, str]


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, ...]]:
    is_reversed = functools.cache(functools.partial(sides.is_reversed, file))
    for (source_lang, target_lang), pair, comment in _finished(
        file, sides.config.encoding, dropped
    ):
        turn = is_reversed(source_lang, sides.languages_by_path.get(file, target_lang))
        yield *(reversed(pair) if turn else pair), comment


def declared_languages(file: DataFile, encoding: str) -> Pair | None:
    """Of the source and the target. None for a file with no translation."""
    return next((languages for languages, *_ in _finished(file, encoding, Counter())), None)


def _finished(
    file: DataFile, encoding: str, dropped: Counter[str]
) -> Iterator[tuple[Pair, Pair, str]]:
    """Each finished pair, between the file's languages and its comment."""
    for message in xml.stream(file, encoding, "TS", ("message",)):
        root = message.getroottree().getroot()
        languages = root.get("sourcelanguage", ""), root.get("language", "")
        source = _longest(messages.text_in(message, "source"))
        targets = list(map(_longest, messages.texts_of(message)))
        comment = messages.text_in(message, "comment")
        if messages.is_obsolete(message):
            dropped["obsolete"] += 1
        elif not source or not any(targets):
            dropped["untranslated"] += 1
        elif messages.kind_of(message) == "unfinished":
            dropped["fuzzy"] += 1
        elif messages.is_plural(message):
            found = plurals_of(languages[1]).pairs(*singular_and_plural(source), targets, dropped)
            yield from ((languages, pair, comment) for pair in found)
        else:
            yield languages, (source, targets[0]), comment


def _longest(variants: str) -> str:
    return variants.partition(messages.VARIANT_END)[0]
