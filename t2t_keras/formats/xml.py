"""What the XML formats share: a safe parser that streams, and text that XML can hold."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NoReturn

from lxml import etree

from t2t_keras.base.errors import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.charsets import read_text
from t2t_keras.formats.document import Source
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.tags import UNWRITABLE

Element = Any
_XML = "http://www.w3.org/XML/1998/namespace"
SPACE, LANG = f"{{{_XML}}}space", f"{{{_XML}}}lang"
DECLARATION = rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)"""
_LONGEST_ENTITY = 100
# With these the parser opens no other file, and no address.
_SAFE: dict[str, Any] = {"resolve_entities": "internal", "no_network": True, "strip_cdata": False}
# In Word, 0B and 0C are breaks, and 1E is a hyphen that never breaks. The others show nothing.
_SHOWN_AS = bytes.maketrans(b"\x0b\x0c\x1e", b"  -")
_UNSEEN = bytes(set(range(1, 32)) - set(b"\t\n\r\x0b\x0c\x1e"))
# References to those, and to the halves of a surrogate pair. In CDATA they are only text.
_SUSPECT = (
    rb"&#(?:x0*(?:1?[\da-f]|d[89a-f][\da-f]{2}|fff[ef])|0*(?:[1-3]?\d|5[5-7]\d{3}|6553[45]));"
)
_REFERENCES = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|((?:" + _SUSPECT + rb")+)", re.I | re.S)


def parse(data: bytes, source: Source, part: str) -> Element:
    """One part of an archive, whole."""
    try:
        return etree.fromstring(data, etree.XMLParser(**_SAFE))
    except etree.XMLSyntaxError as error:
        cause = f"this is not valid XML ({error.msg.partition(', line')[0]}): save the file again"
        raise source.fault(f"{part} line {error.lineno}", cause) from None


def stream(file: DataFile, encoding: str, root: str, tags: Collection[str]) -> Iterator[Element]:
    """Each element with one of `tags`, in bounded memory. It keeps only its ancestors."""
    return Parser(file, root).elements(read_text(file, encoding, DECLARATION), tags)


class Parser:
    """Reads a file of translation units, and holds it to the limits on entities, depth and size."""

    def __init__(
        self, file: DataFile, root_name: str, keeps_tree: bool = False, keeps_entities: bool = False
    ) -> None:
        self.root: Element = None
        self._file, self._root_name, self._keeps_tree = file, root_name, keeps_tree
        self._parser = etree.XMLPullParser(
            ("start", "end"),
            encoding="utf-8",
            remove_comments=not keeps_tree,
            remove_pis=not keeps_tree,
            huge_tree=True,  # Trados embeds the whole original document as one text.
            **(_SAFE | {"resolve_entities": False} if keeps_entities else _SAFE),
        )
        self._unit: Element = None  # The one that is being read.
        self._last: Element = None  # The last one met that is inside no unit.
        self._depth = self._bytes_held = 0
        self._line = 1

    def elements(self, pieces: Iterable[str], tags: Collection[str]) -> Iterator[Element]:
        """Each outermost element with one of `tags`, once it is whole."""
        for data in _cleaned(pieces):
            yield from self._feed(data, tags)
        yield from self._feed(None, tags)

    def _feed(self, data: bytes | None, tags: Collection[str]) -> list[Element]:
        fault = None
        try:
            if data is None:
                self._parser.close()
            else:
                self._parser.feed(data)
        except etree.XMLSyntaxError as error:
            fault = error
        # Our own checks come first, as they name the cause better than the parser does.
        whole = list(self._whole_elements(tags))
        for entry in self._parser.feed_error_log.filter_from_errors():
            self._refuse_invalid(entry.message, entry.line)
        if fault:
            self._refuse_invalid(fault.msg, fault.lineno)
        self._bytes_held += len(data or b"")
        limit = limits.MAX_DOCUMENT_BYTES if self._unit is None else limits.MAX_UNIT_BYTES
        if self._bytes_held > limit:
            self._refuse(f"a unit or tag is over {limit >> 20} MB long: split it")
        return whole

    def _whole_elements(self, tags: Collection[str]) -> Iterator[Element]:
        if self.root is not None and not self._keeps_tree:
            self._drop_finished()
        for event, element in self._parser.read_events():
            self._depth += 1 if event == "start" else -1
            if self._depth > limits.MAX_NESTING:
                self._refuse(f"elements are nested over {limits.MAX_NESTING} deep: flatten them")
            if self.root is None:
                self._check_root(element)
            if element is self._unit:
                self._unit = None
                yield element
            elif self._unit is None:
                self._last, self._bytes_held, self._line = element, 0, element.sourceline
                if event == "start" and name_of(element) in tags:
                    self._unit = element

    def _drop_finished(self) -> None:
        """All but the path to the last element that was met, where the parser goes on."""
        element = self._last
        while (parent := element.getparent()) is not None:
            del parent[: parent.index(element)]
            element = parent

    def _check_root(self, root: Element) -> None:
        self.root = root
        doctype = root.getroottree().docinfo.internalDTD
        for entity in () if doctype is None else doctype.iterentities():
            text = entity.content or ""
            if entity.system_url or len(text) > _LONGEST_ENTITY or re.search("[&<]", text):
                self._refuse(
                    f"the entity {entity.name} is external, nested or long: write its text in place"
                )
        if (name := name_of(root)) != self._root_name:
            self._refuse(f"the root is <{name}>, not <{self._root_name}>: give another file")

    def _refuse_invalid(self, message: str, line: int) -> NoReturn:
        self._line = max(line, 1)
        if entity := re.match("Entity '(.*)' not defined", message):
            if self.root is None:
                self._refuse(f"the entity {entity[1]} is external, nested or long: remove it")
            self._refuse(f"&{entity[1]}; is not defined in the file: write the character itself")
        cause = " ".join(message.split())
        self._refuse(f"this is not valid XML ({cause}): fix it, or export the file again")

    def _refuse(self, cause_and_fix: str) -> NoReturn:
        raise UserError(f"{self._file}, line {self._line}: {cause_and_fix}.")


def _cleaned(pieces: Iterable[str]) -> Iterator[bytes]:
    """The pieces in UTF-8, without the characters that XML forbids and tools write all the same."""
    rest = b""
    for piece in pieces:
        data = rest + piece.replace("\ufffe", "").replace("\uffff", "").encode()
        end = data.rfind(b">") + 1 or len(data)  # So that no reference is cut in two.
        data, rest = data[:end], data[end:]
        if b"&#" in data:
            data = _REFERENCES.sub(_allowed_references, data)
        yield data.translate(_SHOWN_AS, _UNSEEN)
    yield rest.translate(_SHOWN_AS, _UNSEEN)


def _allowed_references(found: re.Match[bytes]) -> bytes:
    if not found[1]:
        return found[0]
    numbers = re.findall(rb"#([xX]?)0*(\w+)", found[1])
    text = "".join(chr(int(digits, 16 if is_hex else 10)) for is_hex, digits in numbers)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = text.encode().translate(_SHOWN_AS, _UNSEEN).decode()
    return "".join(f"&#{ord(x)};" for x in text if x not in "\0\ufffe\uffff").encode()


def name_of(element: Element) -> str:
    """Without its namespace. "" for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element, *names: str) -> list[Element]:
    return [child for child in element if name_of(child) in names]


def attributes_of(element: Element) -> dict[str, str]:
    """By their names as the file writes them, such as mq:status."""
    found = {}
    for name, value in element.items():
        if name.startswith("{"):
            namespace, _, name = name[1:].partition("}")
            prefixes = (key for key, each in element.nsmap.items() if key and each == namespace)
            name = f"{next(prefixes, 'xml')}:{name}"
        found[name] = value
    return found


def beside(element: Element, name: str, **attributes: str) -> Element:
    """A new element in the same namespace."""
    return element.makeelement(element.tag.removesuffix(name_of(element)) + name, attributes)


def add_text(element: Element, text: str) -> None:
    text = UNWRITABLE.sub("", text)
    if len(element):
        element[-1].tail = (element[-1].tail or "") + text
    else:
        element.text = (element.text or "") + text
