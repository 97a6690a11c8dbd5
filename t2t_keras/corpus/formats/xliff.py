"""XLIFF 1.2 and 2."""

import functools
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from t2t_keras.corpus.formats.xml_units import read_units, text_of
from t2t_keras.corpus.sides import Sides
from t2t_keras.corpus.unpacking import DataFile

_UNTRANSLATED = ("new", "needs-translation", "initial")
_ACCEPTED = ("translated", "final", "signed-off", "reviewed")


def read(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    is_reversed = functools.lru_cache(functools.partial(sides.is_reversed, file))
    for unit, around in read_units(file, sides.config.encoding, "xliff", ("trans-unit", "segment")):
        source, target = unit.find("source"), unit.find("target")
        if source is None or target is None:
            dropped["untranslated"] += 1
        elif reason := _reason_to_drop(target, around | unit.attrib):
            dropped[reason] += 1
        else:
            pair = text_of(source), text_of(target)
            turn = is_reversed(
                around.get("source-language") or around.get("srcLang", ""),
                around.get("target-language")
                or around.get("trgLang")
                or target.get("xml:lang", ""),
            )
            yield (pair[1], pair[0]) if turn else pair


def _reason_to_drop(target: Element, attributes: dict[str, str]) -> str | None:
    state = target.get("state") or attributes.get("state", "")
    if attributes.get("translate") == "no" or "domain-header" in attributes.get("restype", ""):
        return "not to be translated"
    if state in _UNTRANSLATED:
        return "untranslated"
    if state.startswith("needs-"):
        return "fuzzy"
    if target.get("state-qualifier") == "fuzzy-match" and state not in _ACCEPTED:
        return "fuzzy"
    return None
