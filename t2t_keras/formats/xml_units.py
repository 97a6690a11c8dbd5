"""Streaming XML one translation unit at a time, with no outside or nested entities."""

from collections.abc import Collection, Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from t2t_keras.base.errors import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.formats.xml_cleaning import cleaned_xml

_LONGEST_ENTITY = 100
DECLARATION = rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)"""

# A unit, and the attributes of all that surrounds it: inner ones beat outer ones.
Unit = tuple[Element, dict[str, str]]


def read_units(file: DataFile, encoding: str, root: str, tags: Collection[str]) -> Iterator[Unit]:
    """Each element with one of `tags`. Tags lose their namespace prefix."""
    parser = _UnitParser(file, root, tags)
    for piece in cleaned_xml(read_text(file, encoding, DECLARATION)):
        yield from parser.feed(piece)
    yield from parser.feed(b"", is_final=True)


class _UnitParser:
    """Expat never opens a file or a URL by itself, and builds no tree but that of one unit."""

    def __init__(self, file: DataFile, root: str, tags: Collection[str]):
        self._file, self._root, self._tags = file, root, tags
        self._around: list[dict[str, str]] = [{}]
        self._unit: TreeBuilder | None = None
        self._depth = self._unit_start = self._bytes_fed = 0
        self._done: list[Unit] = []
        self._expat = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.EntityDeclHandler = self._check_entity
        parser.SkippedEntityHandler = lambda name, _: self._refuse(
            f"&{name}; is not defined in the file: write the character itself"
        )

    def feed(self, data: bytes, is_final: bool = False) -> list[Unit]:
        try:
            self._expat.Parse(data, is_final)
        except expat.ExpatError as error:
            self._refuse(
                f"this is not valid XML ({expat.ErrorString(error.code)}): mend it, or export the "
                "file again"
            )
        self._bytes_fed += len(data)
        start = self._unit_start if self._unit else self._expat.CurrentByteIndex
        if start >= 0 and self._bytes_fed - start > limits.MAX_UNIT_BYTES:
            self._refuse(f"a unit or tag is over {limits.MAX_UNIT_BYTES >> 20} MB long: split it")
        done, self._done = self._done, []
        return done

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            self._refuse(f"elements are nested over {limits.MAX_NESTING} deep: flatten them")
        if self._depth == 1 and tag != self._root:
            self._refuse(f"the root is <{tag}>, not <{self._root}>: export it as TMX or XLIFF")
        if not self._unit and tag in self._tags:
            self._unit, self._unit_start = TreeBuilder(), self._expat.CurrentByteIndex
            self._expat.CharacterDataHandler = self._unit.data
        if self._unit:
            self._unit.start(tag, attributes)
        else:
            self._around.append(self._around[-1] | attributes)

    def _end(self, name: str) -> None:
        self._depth -= 1
        if not self._unit:
            self._around.pop()
            return
        element = self._unit.end(name.rpartition(":")[2])
        if self._depth < len(self._around):
            self._done.append((element, self._around[-1]))
            self._unit = self._expat.CharacterDataHandler = None

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if is_parameter or value is None or len(value) > _LONGEST_ENTITY or {*value} & {*"&<"}:
            self._refuse(f"the entity {name} is external, nested or long: write its text in place")

    def _refuse(self, cause_and_mend: str) -> NoReturn:
        line = self._expat.CurrentLineNumber
        raise UserError(f"{self._file}, line {line}: {cause_and_mend}.") from None
