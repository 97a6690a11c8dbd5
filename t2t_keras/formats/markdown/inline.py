"""The inline parser. Each piece of syntax becomes a token that says where it is written."""

import re
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from t2t_keras.formats.markdown.tags import Scanner

# What stays as it is in an address, and is no syntax there.
ADDRESS = re.compile(r"(?<=[a-z])://[^\s<>\[\]()`*{|\\]*[^\W_]")
ATTRIBUTE_LIST = re.compile(r"\{(?::|\s*[#.][\w-]|\s*[\w-]+=)[^{}\n]*\}")
_TEX = r"\\^_="
_COPIED = re.compile(
    rf"""(?P<role>\{{[\w:+-]+\}}(?P<ticks>`++)(?s:.){{1,1000}}?(?<!`)(?P=ticks)(?!`))
    |(?P<footnote>\[\^[^\]\[\s]+\])
    |(?P<word>\[\[[^\]\[]+\]\](?![(\[])|\[-?@\w[^\]\[]*\](?![(\[])  # A wiki's link, and a citation.
    |(?<!\w):[a-z+\d][\w+-]*+:(?!\w)  # An icon.
    |(?<!\w):[a-z][\w-]*+\[[^\]\[]*\](?![(\[])  # A directive in a text.
    |\+\+(?:[\w-]++|"[^"\n]*")(?:\+(?:[\w-]++|"[^"\n]*"))*+\+\+  # Keys.
    |\^[^\s^\[]+\^(?!\^)|~(?<!~~)[^\s~]+~(?!~)  # A superscript and a subscript.
    |\$\$[^$]+\$\$|\$`[^`]+`\$
    # As in Pandoc, so that $5 and $6 are money.
    |(?<!\d)\$(?!\s|\d[\d.,]*+\s[A-Za-z]{{2}})(?:\\.|[^$`\\])++(?<=\S)\$(?!\d)
    |\$\ (?=[^$`]*?[{_TEX}])[^$`]++(?<=\ )\$(?!\S?\d)
    # Words with no sign of TeX are in brackets that an editor has escaped.
    |\\\((?!(?=[^{_TEX}]*+\\\))[^\\]*?[a-z]{{3}})(?s:.){{1,500}}?\\\)
    )""",
    re.VERBOSE,
)
_SPAN = re.compile(r"(?<![=^~])(==|\^\^|~)(?=[^\s=^~])[^=^~]++(?<=\S)\1(?![=^~])")
_LINK_START = re.compile(r"[!^]?\[")
# What CommonMark takes for no link, and a site does: a target with spaces or a template in it, a
# reference that a plug-in defines, and a span with attributes.
_OTHER_TARGET = re.compile(
    rf"\([^()\n]*\)|\[(?!\^)[^\]\[]*\](?![(\[])|(?={ATTRIBUTE_LIST.pattern})"
)


class Context(NamedTuple):
    """What the rest of the page says about the syntax of a block."""

    references: dict[str, Any]
    paired_tags: Container[tuple[str, str]]


def parse(text: str, context: Context) -> list[Token]:
    env = {"references": context.references, "scanner": Scanner(text, context.paired_tags)}
    return _PARSER.inline.parse(text, _PARSER, env, [])


def _push(state: StateInline, kind: str, start: int, end: int, nesting: Any = 0) -> Token:
    token = state.push(kind, "", nesting)
    token.map = [start, end]
    return token


def _take(state: StateInline, silent: bool, kind: str, end: int, **meta: Any) -> bool:
    if end > state.posMax:
        return False
    end = _with_attributes(state, end)
    if not silent:
        _push(state, kind, state.pos, end).meta = meta
    state.pos = end
    return True


def _take_span(state: StateInline, silent: bool, kind: str, inner: range, end: int) -> bool:
    end = _with_attributes(state, end)
    if not silent:
        _push(state, kind, state.pos, inner.start, 1)
        most, state.pos, state.posMax = state.posMax, inner.start, inner.stop
        state.md.inline.tokenize(state)
        state.posMax = most
        _push(state, kind, inner.stop, end, -1).content = state.src[inner.start : inner.stop]
    state.pos = end
    return True


def _with_attributes(state: StateInline, end: int) -> int:
    found = ATTRIBUTE_LIST.match(state.src, end, state.posMax)
    return found.end() if found else end


def _copied(state: StateInline, silent: bool) -> bool:
    if found := ADDRESS.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
        return True
    if found := _COPIED.match(state.src, state.pos, state.posMax):
        return _take(state, silent, found.lastgroup or "", found.end())
    if found := _SPAN.match(state.src, state.pos, state.posMax):
        inner = range(found.end(1), found.end() - len(found[1]))
        return _take_span(state, silent, "span", inner, found.end())
    return False


def _tag(state: StateInline, silent: bool) -> bool:
    tag = state.env["scanner"].tag_at(state.pos)
    return bool(tag) and _take(state, silent, "tag", tag.end, tag=tag)


def _link(state: StateInline, silent: bool) -> bool:
    start, most = state.pos, state.posMax
    if not (opening := _LINK_START.match(state.src, start, most)):
        return False
    label = range(opening.end(), state.md.helpers.parseLinkLabel(state, opening.end() - 1))
    if label.stop < 0:
        return False
    is_image, after = opening[0] == "![", label.stop + 1
    if state.src.startswith("[^", after):  # A footnote is not the link's reference.
        state.posMax = after
    is_link = (rules_inline.image if is_image else rules_inline.link)(state, True)
    end, state.pos, state.posMax = state.pos, start, most
    if not is_link:
        other = _OTHER_TARGET.match(state.src, after, most)
        if other and other[0] == "[]":  # Its text is the name of something in a program.
            return _take(state, silent, "word", other.end())
        if not other and opening[0] != "^[":
            return False
        end = other.end() if other else after
    if is_image:
        return _take(state, silent, "image", end, label=state.src[label.start : label.stop])
    return _take_span(state, silent, "link", label, end)


def _as_word(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    def as_word(state: StateInline, silent: bool) -> bool:
        start = state.pos
        if not rule(state, True):
            return False
        end, state.pos = state.pos, start
        if state.src[start:end].strip("`"):
            return _take(state, silent, "word", end)
        state.pos = start
        return rule(state, silent)  # Backticks with no partner are text.

    return as_word


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("strikethrough").disable("image")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler = parser.inline.ruler
    ruler.before("escape", "copied", _copied)
    ruler.at("backticks", _as_word(rules_inline.backtick))
    ruler.at("autolink", _as_word(rules_inline.autolink))
    ruler.at("link", _link)
    ruler.at("html_inline", _tag)
    return parser


_PARSER = _new_parser()
