"""An XML file with the place of each element, so that one changes and every other byte stays."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from t2t_keras.formats import xml
from t2t_keras.formats.document import Edit, Source, edited, line_end
from t2t_keras.formats.xml import Element
from t2t_keras.text.tags import UNWRITABLE, escaped

# lxml has accepted the file by then, so this only has to tell tags from what may look like them.
_QUOTED = r"""(?:[^"'>]++|"[^"]*+"|'[^']*+')*+"""
_MARKUP = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>"
    r"""|<!(?:[^"'>\[]++|"[^"]*+"|'[^']*+')*+[>\[]"""
    rf"|<(?P<tag>/?){_QUOTED}>",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_OTHER_ENCODING = re.compile(r"""\s*<\?xml\b[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w-]+)""")


class Span(NamedTuple):
    start: int
    inner_start: int  # After the start tag. In <a/>, this and the next are its end.
    inner_end: int
    end: int


class Tree:
    def __init__(
        self,
        source: Source,
        root_name: str,
        unit_names: Iterable[str] = (),
        keeps_entities: bool = False,
    ) -> None:
        """Elements with `unit_names` are held to the limit on a unit's size, and on their count."""
        self.source, self.text = source, source.text(xml.DECLARATION)
        parser = xml.Parser(source.file, root_name, keeps_tree=True, keeps_entities=keeps_entities)
        # In pieces, as the limits are checked between them.
        pieces = (self.text[at : at + 2**18] for at in range(0, len(self.text), 2**18))
        self.units = source.limited(parser.elements(pieces, tuple(unit_names)))
        self.root = parser.root
        self.spans = dict(zip(self.root.iter(etree.Element), _spans(self.text), strict=True))
        self._line_end = line_end(self.text)

    def inner(self, element: Element) -> str:
        """As it is written."""
        return self.text[self.spans[element].inner_start : self.spans[element].inner_end]

    def outer(self, element: Element) -> str:
        return self.text[self.spans[element].start : self.spans[element].end]

    def start_tag(self, element: Element) -> str:
        return self.text[self.spans[element].start : self.spans[element].inner_start]

    def indentation(self, element: Element) -> str:
        """The line end and the spaces before it. "" if it does not begin a line."""
        start = self.spans[element].start
        found = re.search(r"(?:\r\n|\n|\r)[ \t]*\Z", self.text[max(0, start - 200) : start])
        return found[0] if found else ""

    def with_inner(self, element: Element, inner: str, **attributes: str | None) -> str:
        """The element with other content, and with these attributes set or, for None, removed."""
        tag = with_attributes(self.start_tag(element), attributes)
        if not tag.endswith("/>"):
            return tag + inner + self.text[self.spans[element].inner_end : self.spans[element].end]
        name = re.split(r"[\s/]", tag[1:], maxsplit=1)[0]
        return f"{tag[:-2].rstrip()}>{inner}</{name}>" if inner else tag

    def with_text(self, element: Element, text: str) -> str:
        """The element with other text, whose lines end as the file's do."""
        content = as_content(text, like=self.inner(element))
        return self.with_inner(element, content.replace("\n", self._line_end))

    def replacing(self, element: Element, new: str) -> Edit:
        return self.spans[element].start, self.spans[element].end, new

    def setting(self, element: Element, attributes: dict[str, str | None]) -> Edit:
        start, inner_start, *_ = self.spans[element]
        return start, inner_start, with_attributes(self.start_tag(element), attributes)

    def saved(self, edits: Iterable[Edit]) -> bytes:
        declared = _OTHER_ENCODING.match(self.text)
        own = [(*declared.span(1), "UTF-8")] if declared else []
        return self.source.encoded(edited(self.text, [*own, *edits]))


def as_content(text: str, like: str) -> str:
    """Escaped, or in CDATA if the other content has that."""
    if "<![CDATA[" not in like or "\r" in text:
        return escaped(text).replace("\r", "&#13;")
    return "<![CDATA[" + UNWRITABLE.sub("", text).replace("]]>", "]]]]><![CDATA[>") + "]]>"


def with_attributes(tag: str, attributes: dict[str, str | None]) -> str:
    """A start tag with these set or, for None, removed. The others stay as they are written."""
    for name, value in attributes.items():
        quoted = '"' + escaped(value or "").replace('"', "&quot;") + '"'
        found = next((each for each in _ATTRIBUTE.finditer(tag) if each[1] == name), None)
        if found and value is None:
            tag = edited(tag, [(*found.span(), "")])
        elif found and found[2][1:-1] != value:
            tag = edited(tag, [(*found.span(2), quoted)])
        elif not found and value is not None:
            end = len(tag.removesuffix(">").removesuffix("/").rstrip())
            tag = edited(tag, [(end, end, f" {name}={quoted}")])
    return tag


def _spans(text: str) -> list[Span]:
    """In the order in which the elements begin."""
    spans: list[Span] = []
    unclosed: list[int] = []
    for markup in _MARKUP.finditer(text):
        if markup["tag"] == "/":
            number = unclosed.pop()
            spans[number] = spans[number]._replace(inner_end=markup.start(), end=markup.end())
        elif markup["tag"] is not None:
            if not markup[0].endswith("/>"):
                unclosed.append(len(spans))
            spans.append(Span(markup.start(), *[markup.end()] * 3))
    return spans
