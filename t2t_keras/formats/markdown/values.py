"""Prose inside syntax: an attribute such as `title`, a link's title, and the text of a role."""

import html
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from t2t_keras.formats.markdown.inline import ATTRIBUTE_LIST
from t2t_keras.text.segments import Segment, written
from t2t_keras.text.tags import UNWRITABLE, refuses_translation

_PROSE_NAMES = re.compile(
    "(?i)alt(-?text)?|(sub)?title|(aria-|data-toc-)?label|placeholder|caption|description|summary"
    "|header|heading|(link-?)?text|tooltip"
)
# Whatever is in quotes is matched, so that no name is found inside a value.
_ATTRIBUTE = re.compile(
    r"""(?:(?<![\w:@.-])([\w:@.-]++)\s*+=\s*+\{?)?("(?:\\.|[^"\\])*+"|'[^']*+'|`[^`]*+`)"""
)
# In these shortcodes the name, or the first argument, is what the reader sees.
_LABELLED = re.compile(r"\{\{[<%]\s*(?:tab|details|expand|collapse)\s+")
# Docsify's options, such as ":size=50", are no titles.
_LINK_TITLE = re.compile(
    r"""[ \t\n]("(?!:\w)(?:\\.|[^"\\])*+"|'(?!:\w)(?:\\.|[^'\\])*+')\s*+(?:\)|\Z)"""
)
_ROLE_TEXT = re.compile(r"\{[\w:+-]+\}`([^`<>]+?)\s<[^`<>]+>`")
_LINKING_ROLES = ("{ref}", "{doc}", "{term}", "{download}", "{any}", "{numref}")
_TYPOGRAPHIC = {'"': "”", "'": "’", "`": "’"}


class Value(NamedTuple):
    start: int
    end: int
    segment: Segment
    spell: Callable[[Segment], str]


def of_tag(tag: str) -> Iterator[Value]:
    """Of an element, a shortcode, a Liquid tag or a list of attributes."""
    labelled = _LABELLED.match(tag)
    for found in () if refuses_translation(tag) else _ATTRIBUTE.finditer(tag):
        is_label = labelled and (found[1] == "name" or found.start(2) == labelled.end())
        is_prose = is_label or _PROSE_NAMES.fullmatch(found[1] or "")
        if is_prose and not re.search(r"\{[{%]|\$\{", found[2]):
            is_script = tag[found.start(2) - 1] == "{"
            yield _quoted(found, 2, has_entities=tag.startswith("<") and not is_script)


def of_attribute_list(code: str) -> Iterator[Value]:
    """Of the one that follows a link, a picture or an icon."""
    start = code.rfind("{")
    if start > 0 and ATTRIBUTE_LIST.fullmatch(code, start):
        for value in of_tag(code[start:]):
            yield value._replace(start=start + value.start, end=start + value.end)


def of_link(end: str) -> Iterator[Value]:
    """`end` follows a link's text, or is the definition of a reference."""
    if found := _LINK_TITLE.search(end):
        yield _quoted(found, 1, has_entities=True)


def of_role(role: str) -> Iterator[Value]:
    """As in {ref}`the text <target>`."""
    if role.startswith(_LINKING_ROLES) and (found := _ROLE_TEXT.match(role)):
        yield Value(*found.span(1), [_one_line(found[1])], _in_role)


def _quoted(found: re.Match[str], group: int, has_entities: bool) -> Value:
    quote, text = found[group][0], found[group][1:-1]
    text = _one_line(text.replace("\\" + quote, quote))

    def spell(segment: Segment) -> str:
        new = _one_line(written(segment))
        if has_entities:
            new = html.escape(new, quote=False)
            return re.sub(rf"[{quote}\\{{}}|`]|^:", lambda sign: f"&#{ord(sign[0])};", new)
        # Each template language escapes in its own way, and all of them take these as they are.
        new = new.replace(quote, _TYPOGRAPHIC[quote]).rstrip("\\")
        return new if "{" in text else new.replace("{", "(").replace("}", ")")

    start, end = found.span(group)
    return Value(start + 1, end - 1, [html.unescape(text) if has_entities else text], spell)


def _in_role(segment: Segment) -> str:
    return _one_line(written(segment)).translate(str.maketrans("`<>", "’‹›"))


def _one_line(text: str) -> str:
    return re.sub(r"[ \t\r\n]+", " ", UNWRITABLE.sub("", text))
