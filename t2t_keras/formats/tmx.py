"""TMX translation memories."""

import functools
import importlib.metadata
from collections import Counter
from collections.abc import Iterable, Iterator

from lxml import etree
from lxml.builder import E

from t2t_keras.base.errors import UserError
from t2t_keras.config.direction import Direction
from t2t_keras.formats.inline import text_of
from t2t_keras.formats.sides import SIDES, Sides, listed
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xml import LANG, Element, name_of, stream
from t2t_keras.text.languages import Language, closeness


def pairs(file: DataFile, sides: Sides, dropped: Counter[str]) -> Iterator[tuple[str, str]]:
    header_source = ""
    seen: dict[str, None] = {}
    left_open = [side for side in (0, 1) if not sides.languages[side]]

    @functools.lru_cache(maxsize=1024)  # Nearly all units have the same languages.
    def places(labels: tuple[str, ...], declared_source: str) -> tuple[int, int] | None:
        seen.update(dict.fromkeys(labels))
        if len(labels) < 2:
            return None
        if not all(sides.languages):
            _settle(file, labels, declared_source, sides)
        if left_open and len(_distinct(seen)) > 2:
            flags = " and ".join(f"--{SIDES[side]}_lang" for side in left_open)
            raise UserError(f"{file} has the languages {listed(list(seen))}: give {flags}.")
        source, target = sides.find(file, labels, 0), sides.find(file, labels, 1)
        if source is None or target is None:
            return None
        sides.check_different(file, source, target)
        return source, target

    for unit in stream(file, sides.config.encoding, "tmx", ("header", "tu")):
        if name_of(unit) == "header":
            header_source = unit.get("srclang", "")
            continue
        segments: dict[str, Element] = {}  # Of two in one language, the first counts.
        for variant in unit.findall("{*}tuv"):
            if (segment := variant.find("{*}seg")) is not None:
                segments.setdefault(variant.get(LANG) or variant.get("lang", ""), segment)
        own_source = unit.get("srclang", "").removeprefix("*all*")
        if found := places(tuple(segments), own_source or header_source):
            both = list(segments.values())
            yield text_of(both[found[0]]), text_of(both[found[1]])
        else:
            dropped["untranslated"] += 1
    for side, language in enumerate(sides.languages):
        if seen and language and not any(closeness(language, label) for label in seen):
            raise sides.lacks(file, list(seen), side)


def written(pairs: Iterable[tuple[Direction, str, str]]) -> bytes:
    """TMX 1.4. Placeholders and tags are plain text in it, so they are read back as they were."""
    body, sources = E.body(), set()
    for direction, *texts in pairs:
        sides = zip(direction, texts, strict=True)
        variants = (E.tuv({LANG: language}, E.seg(text)) for language, text in sides)
        body.append(E.tu(*variants, srclang=direction.source))
        sources.add(direction.source)
    header = {
        "creationtool": "t2t-keras",
        "creationtoolversion": importlib.metadata.version("t2t-keras"),
        "segtype": "block",
        "o-tmf": "t2t-keras",
        "adminlang": "en",
        "srclang": sources.pop() if len(sources) == 1 else "*all*",
        "datatype": "plaintext",
    }
    root = E.tmx(E.header(header), body, version="1.4")
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _settle(file: DataFile, labels: tuple[str, ...], declared_source: str, sides: Sides) -> None:
    """Fill in the languages that no flag gave: by `srclang`, else by the order in a unit."""
    if len(labels) == 2:
        ordered = sorted(labels, key=lambda label: -closeness(declared_source or "?", label))
        source, target = sides.find(file, ordered, 0), sides.find(file, ordered, 1)
        if source is not None or target is not None or not any(sides.languages):
            is_guess = not any(sides.languages) and not closeness(declared_source, ordered[0])
            first, second = reversed(ordered) if source == 1 or target == 0 else ordered
            sides.settle(file, first, second, is_guess)
    else:
        flags = [f"--{SIDES[side]}_lang" for side in (0, 1) if not sides.languages[side]]
        raise UserError(f"{file} has the languages {listed(labels)}: give {' and '.join(flags)}.")


def _distinct(labels: dict[str, None]) -> set[str]:
    return {Language.of(label).code or label for label in labels}
