"""What XLIFF and Word's files share: a safe parser, and text that XML can hold."""

from typing import Any

from lxml import etree

from t2t_keras.formats.document import Source
from t2t_keras.text.tags import UNWRITABLE

Element = Any
SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def parse(data: bytes, source: Source, part: str = "", encoding: str | None = None) -> Element:
    """It opens no other file, and no address."""
    parser = etree.XMLParser(
        encoding=encoding, resolve_entities="internal", no_network=True, strip_cdata=False
    )
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        cause = f"this is not valid XML ({error.msg.partition(', line')[0]}): save the file again"
        raise source.fault(f"{part} line {error.lineno}".strip(), cause) from None


def name_of(element: Element) -> str:
    """Without its namespace. "" for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element, *names: str) -> list[Element]:
    return [child for child in element if name_of(child) in names]


def beside(element: Element, name: str, **attributes: str) -> Element:
    """A new element in the same namespace."""
    return element.makeelement(element.tag.removesuffix(name_of(element)) + name, attributes)


def emptied(element: Element) -> Element:
    return element.makeelement(element.tag, element.attrib)


def add_text(element: Element, text: str) -> None:
    text = UNWRITABLE.sub("", text)
    if len(element):
        element[-1].tail = (element[-1].tail or "") + text
    else:
        element.text = (element.text or "") + text
