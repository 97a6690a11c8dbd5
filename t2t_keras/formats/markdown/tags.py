"""Where a tag ends: an element of HTML or JSX, a shortcode, a Liquid tag or an expression."""

import bisect
import re
from collections.abc import Container
from typing import NamedTuple

from t2t_keras.text.tags import DEEPEST, refuses_translation

_ELEMENT = re.compile(r"<(/?)([A-Za-z][\w.:-]*+(?=[\s/>])|(?=>))")
_ATTRIBUTES = re.compile(r"""(?:\s|[\w:@.#-]|=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>{}`]+)?)*+""")
_SHORTCODE = re.compile(
    r"""\{\{[<%]\s*+(/?)\s*+([\w./-]*+)(?:"(?:\\.|[^"\\])*+"|`[^`]*+`|[^"`{])*?[>%]\}\}"""
)
_LIQUID = re.compile(r"\{%-?\s*(/|end)?(\w*)")
_CLOSING = re.compile(
    r"</(?P<element>[\w.:-]+)\s*>"
    r"|\{\{[<%]\s*+/\s*+(?P<shortcode>[\w./-]++)\s*+[>%]\}\}"
    r"|\{%-?\s*+(?:/|end)(?P<liquid>\w++)\s*+-?%\}"
)
_IN_SCRIPT = re.compile(
    r"""[][(){}]|(?<!\w)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|`[^`]*+`"""
    r"|/\*(?:[^*]|\*(?!/)(?<!/\*))*+\*/"
)
_BRACKETS = {"{": "}", "(": ")", "[": "]"}
# Words in braces are no JavaScript, so they are the author's own braces.
_WORDS_IN_BRACES = re.compile(r"\{(?!new |typeof |await )[^\W\d]+(?: [^\W\d]+)+\}")
_HOLDS_CODE = {
    "element": re.compile("pre|script|style|svg|Code|CodeBlock"),
    "shortcode": re.compile(
        r"(?i)highlight|(code|text)([-_]?block|-toggle)?|mermaid|katex|math|goat|plantuml|chart"
        r"|comment|raw-?html|terminal|command"
    ),
    "liquid": re.compile("highlight|codeblock|comment|katex|mermaid|plantuml|schema|javascript"),
}
# Docsy's tabs hold code, unless they say that they hold text.
_CODE_TAB = re.compile(r"\{\{<\s*tab\s[^>]*\b(?:code)?lang=")
_CODE_TABS = re.compile(r"(?s)\{\{<\s*tabpane\b(?!.*(?:\btext=.?true|\{\{%))")
_BRANCHES = ("else", "elsif", "elif", "when", "ifversion", "assign")


class Tag(NamedTuple):
    end: int
    # An element, shortcode, liquid, expression or comment. A pair with all that it holds is code,
    # or refused, if it says translate="no".
    kind: str
    name: str = ""
    closes: bool = False
    is_paired: bool = False  # It opens, parts or closes a stretch of the page.

    @property
    def is_component(self) -> bool:
        return self.kind == "element" and self.name[:1].isupper() and not self.name.isupper()


class Scanner:
    """It remembers each search, so that a text full of unclosed tags takes linear time."""

    def __init__(self, text: str, paired: Container[tuple[str, str]] | None = None) -> None:
        """`paired` has the kinds and names of the closing tags, if the text is part of a page."""
        self.text = text
        self.closing_tags: dict[tuple[str, str], list[int]] = {}  # Where each ends.
        for found in _CLOSING.finditer(text):
            kind = found.lastgroup or ""
            self.closing_tags.setdefault((kind, found[kind]), []).append(found.end())
        self._paired = self.closing_tags if paired is None else paired
        self._searches: dict[str, tuple[int, int]] = {}
        self._brackets: dict[int, int | None] = {}

    def tag_at(self, start: int) -> Tag | None:
        tag = self._element(start) if self.text.startswith("<", start) else self._braced(start)
        if not tag or tag.kind not in _HOLDS_CODE:
            return tag
        written = self.text[start : tag.end]
        if tag.closes or written.endswith(("/>", "/>}}", "/%}}")):
            return tag._replace(is_paired=tag.closes)
        if end := self.end_of_pair(tag):
            if tag.kind == "element" and refuses_translation(written):
                return Tag(self._end_of_element(tag) or end, "refused")
            holds_code = _HOLDS_CODE[tag.kind].fullmatch(tag.name) or _CODE_TAB.match(written)
            if holds_code or _CODE_TABS.match(self.text, start, end):
                return Tag(end, "code")
        is_branch = tag.kind == "liquid" and tag.name in _BRANCHES
        return tag._replace(is_paired=is_branch or (tag.kind, tag.name) in self._paired)

    def end_of_pair(self, tag: Tag) -> int | None:
        ends = self.closing_tags.get((tag.kind, tag.name), [])
        index = bisect.bisect_right(ends, tag.end)
        return ends[index] if index < len(ends) else None

    def _end_of_element(self, tag: Tag) -> int | None:
        """Past the elements of the same name in it."""
        depth = 1
        for found in re.compile(rf"<(/?){re.escape(tag.name)}(?:\s*>|\s)").finditer(
            self.text, tag.end
        ):
            depth += -1 if found[1] else 1
            if not depth:
                return found.end()
            if depth > DEEPEST:
                break
        return None

    def after(self, closing: str, start: int) -> int | None:
        """The end of the next `closing`."""
        since, found = self._searches.get(closing, (len(self.text) + 1, -1))
        if start < since or 0 <= found < start:
            found = self.text.find(closing, start)
            self._searches[closing] = start, found
        return found + len(closing) if found >= 0 else None

    def after_bracket(self, start: int) -> int | None:
        """The end of the partner of this bracket, past JavaScript's strings and comments."""
        if start not in self._brackets:
            opening, opened = self.text[start], []
            for found in _IN_SCRIPT.finditer(self.text, start):
                if found[0] == opening:
                    opened.append(found.start())
                    self._brackets[found.start()] = None
                elif found[0] == _BRACKETS[opening]:
                    self._brackets[opened.pop()] = found.end()
                if not opened:
                    break
        return self._brackets[start]

    def _element(self, start: int) -> Tag | None:
        if self.text.startswith("<!--", start):
            return self._up_to("-->", start + 2, "comment")
        if not (found := _ELEMENT.match(self.text, start)):
            return None
        at: int | None = found.end()
        while at and (attributes := _ATTRIBUTES.match(self.text, at)):
            at = attributes.end()
            if self.text.startswith((">", "/>"), at):
                return Tag(self.text.index(">", at) + 1, "element", found[2], bool(found[1]))
            at = self.after_bracket(at) if self.text.startswith("{", at) else None
        return None

    def _braced(self, start: int) -> Tag | None:
        if not self.text.startswith("{", start) or _WORDS_IN_BRACES.match(self.text, start):
            return None
        if found := _SHORTCODE.match(self.text, start):
            return Tag(found.end(), "shortcode", found[2], bool(found[1]))
        if found := _LIQUID.match(self.text, start):
            end = self.after("%}", start + 2)
            return Tag(end, "liquid", found[2], bool(found[1])) if end else None
        if self.text.startswith("{/*", start) and (tag := self._up_to("*/}", start, "comment")):
            return tag
        end = self.after_bracket(start)
        return Tag(end, "expression") if end else None

    def _up_to(self, closing: str, start: int, kind: str) -> Tag | None:
        end = self.after(closing, start)
        return Tag(end, kind) if end else None
