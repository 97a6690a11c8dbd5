"""The text of an Android resource as aapt2 reads it: escapes, quotes, white space and tags."""

import itertools
import re
from collections.abc import Iterator

from lxml import etree

from t2t_keras.formats.xml import Element, name_of
from t2t_keras.formats.xml_tree import Tree, as_content
from t2t_keras.text.segments import Code, Role, Segment
from t2t_keras.text.tags import BLOCKS

_SPACES = " \t\r\n"
_TOKEN = re.compile(rf'\\u[\da-fA-F]{{4}}|\\.?|"|[{_SPACES}]+|[^\\"{_SPACES}]+', re.DOTALL)
_HTML_TAG = re.compile(r"<[a-zA-Z][^<>]*>")
_MEANT = {"n": "\n", "t": "\t"}
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\\": r"\\", '"': r"\"", "'": r"\'", "@": r"\@", "?": r"\?"}
_QUOTED = re.compile(r'"(?:<[^<>]*>|\\.|[^"\\<])*"', re.DOTALL)
_SPAN = re.compile(r"<\w+[\s/>]")


def read(tree: Tree, element: Element) -> Segment:
    """Without the white space that only lays the file out."""
    items = list(_Reader(tree).within(element))
    start, end = int(items[:1] == [None]), len(items) - (items[-1:] == [None])
    return _with_spaces(items[start:end])


def spelled(segment: Segment, like: str = "") -> str:
    """In the style of another content: its margins, and its quotes or CDATA."""
    core = like.strip(_SPACES)
    before, _, after = like.partition(core) if core else ("", "", "")
    is_quoted = bool(_QUOTED.fullmatch(core)) and not _SPAN.search(core)  # A span ends a quote.
    parts = []
    for number, item in enumerate(segment):
        if isinstance(item, Code):
            parts.append(item.text)
            continue
        special = r'[\\"]|[^\S ]' if is_quoted else r"""[\\"']|[^\S ]|(?<= ) """
        if number == 0 and not is_quoted:
            special += r"|\A[ @?]"
        if number == len(segment) - 1 and not is_quoted:
            special += r"| \Z"
        parts.append(as_content(re.sub(special, _escape, item), like))
    quote = '"' if is_quoted else ""
    return "".join([before, quote, *parts, quote, after])


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04X}"


def _with_spaces(items: list[str | Code | None]) -> Segment:
    segment: Segment = []
    for is_code, run in itertools.groupby(items, lambda item: isinstance(item, Code)):
        if is_code:
            segment += filter(None, run)
            continue
        text = "".join(" " if item is None else str(item) for item in run)
        # An emoji may be written as two escapes.
        segment.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    return segment


class _Reader:
    """Gives texts, codes, and None for each stretch of white space outside of quotes."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.is_quoted = self.follows_space = False

    def within(self, element: Element) -> Iterator[str | Code | None]:
        yield from self._text(element.text or "")
        for child in element:
            yield from self._child(child)
            yield from self._text(child.tail or "")

    def _text(self, text: str) -> Iterator[str | None]:
        # aapt2 drops the quotes of <a href="…"> in CDATA, but they are meant as part of the tag.
        text = _HTML_TAG.sub(lambda tag: re.sub(r'(?<!\\)"', r'\\"', tag[0]), text)
        for token in _TOKEN.findall(text):
            is_space = token[0] in _SPACES and not self.is_quoted
            if is_space and not self.follows_space:
                yield None
            elif token == '"':
                self.is_quoted = not self.is_quoted
            elif token[0] == "\\":
                name = token[1:]
                yield chr(int(name[1:], 16)) if len(name) > 1 else _MEANT.get(name, name)
            elif not is_space:
                yield token
            self.follows_space = is_space

    def _child(self, child: Element) -> Iterator[str | Code | None]:
        if child.tag is etree.Entity:
            self.follows_space = False
            yield Code(Role.WORD, child.text, child)
        elif not name_of(child):  # A comment.
            yield Code(Role.POINT, etree.tostring(child, encoding=str, with_tail=False), child)
        elif name_of(child) == "g":
            # It is spelled anew, as it may move into or out of quotes.
            inner = spelled(_with_spaces(list(self.within(child))))
            yield Code(Role.WORD, self.tree.with_inner(child, inner), child)
        else:
            yield from self._span(child)

    def _span(self, element: Element) -> Iterator[str | Code | None]:
        span, is_block = self.tree.spans[element], element.tag in BLOCKS
        start_tag, end_tag = self.tree.start_tag(element), self.tree.text[span.inner_end : span.end]
        self.is_quoted = self.follows_space = False
        if not end_tag:
            yield Code(Role.BREAK if is_block else Role.POINT, start_tag, element)
            return
        is_script = element.tag in ("sup", "sub")
        yield Code(Role.BREAK if is_block else Role.OPEN, start_tag, element, is_script=is_script)
        yield from self.within(element)
        yield Code(Role.BREAK if is_block else Role.CLOSE, end_tag, element)
        self.is_quoted = self.follows_space = False
