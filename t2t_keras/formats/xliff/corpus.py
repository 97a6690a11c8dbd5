"""A file's finished translations as pairs, in bounded memory."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

from t2t_keras.formats import xml
from t2t_keras.formats.inline import text_of
from t2t_keras.formats.sides import Sides
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xliff.parts import ELEMENTS, parts_in
from t2t_keras.formats.xml import children


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    is_reversed = functools.lru_cache(functools.partial(sides.is_reversed, file))
    elements = xml.stream(file, sides.config.encoding, "xliff", ELEMENTS)
    stored: dict[str, str] = {}
    for part in parts_in(elements, stored, dropped):
        if part.objection:
            dropped[part.objection] += 1
            continue
        get = part.attributes.get
        source, target = text_of(part.source, stored), text_of(part.target, stored)
        turn = is_reversed(
            get("source-language") or get("srcLang", ""),
            get("target-language")
            or get("trgLang")
            or children(part.unit, "target")[0].get(xml.LANG, ""),
        )
        yield (target, source) if turn else (source, target)


def declared_languages(file: DataFile, encoding: str) -> tuple[str, str]:
    """Of the source and the target, as far as the start of the file names them."""
    head = file.head().decode("latin-1")
    source = re.search(r"""\b(?:source-language|srcLang)\s*=\s*["']([\w-]+)""", head)
    target = re.search(r"""\b(?:target-language|trgLang)\s*=\s*["']([\w-]+)""", head)
    return source[1] if source else "", target[1] if target else ""
