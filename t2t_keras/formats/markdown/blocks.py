"""The block parser: CommonMark's rules, GitHub's tables, and the rules of sites before them."""

import re
from collections.abc import Callable
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import normalizeReference

from t2t_keras.formats.document import Source
from t2t_keras.formats.markdown import boxes, embedded
from t2t_keras.formats.markdown.phrase import FIELD
from t2t_keras.formats.markdown.state import State

Rule = Callable[[Any, int, int, bool], bool]

_UNDERLINE = re.compile(r"(?:=+|-+)[ \t]*$")
_GRID = re.compile(r"\+(?:[-=:]{2,}\+)+[ \t]*$")
_FENCE = re.compile("```|~~~")
_HASHES = re.compile("#{1,6}")
_DELIMITER_ROW = re.compile(r"(?!- )(?=.*\|)\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*$")
_CELL = re.compile(r"(?:\\.|[^|])+")
# Python-Markdown keeps a | in a code span, and Liquid is done with its own before Markdown looks.
_WIDE_CELL = re.compile(r"(?:\\.|`[^`]*`|\{[{%][^{}]*[%}]\}|[^|])+")
_TEMPLATED_REFERENCE = re.compile(r"\[([^\]\[]+)\]:[ \t]*[^\s{]*(?:\{[{%][^{}]*[%}]\}[^\s{]*)+\s*$")


def parse(text: str, start: int, source: Source) -> State:
    """`text` has line feeds only, and its blocks begin at `start`, after the front matter."""
    state = State(text, _PARSER, source)
    _PARSER.block.tokenize(state, text.count("\n", 0, start), state.lineMax)
    return state


def _is_interrupted(state: State, line: int, parent: str) -> bool:
    outer, state.parentType = state.parentType, parent
    rules = state.md.block.ruler.getRules(parent)
    is_interrupted = any(rule(state, line, state.lineMax, True) for rule in rules)
    state.parentType = outer
    return is_interrupted


def _paragraph(state: State, first: int, end: int, silent: bool) -> bool:
    """Or an underlined heading. The library's rule lets no indented tag end a paragraph."""
    is_field = state.match(FIELD, first)
    line = first + 1
    while line < state.lineMax and not state.isEmpty(line):
        if state.sCount[line] >= state.blkIndent and (underline := state.match(_UNDERLINE, line)):
            state.add_lines("heading 1" if "=" in underline[0] else "heading 2", first, line)
            state.line = line + 1
            return True
        is_lazy_in_quote = state.sCount[line] < 0
        if not is_lazy_in_quote and _is_interrupted(state, line, "paragraph"):
            break
        if is_field and state.match(FIELD, line):
            break
        line += 1
    if is_grid := state.match(_GRID, first):
        state.leave_out(first, "a table that is drawn as a grid would lose its shape")
    state.add_lines("code" if is_grid else "paragraph", first, line)
    return True


def _heading(state: State, line: int, end: int, silent: bool) -> bool:
    hashes = state.match(_HASHES, line)
    if not hashes or not rules_block.heading(state, line, end, silent):
        return False
    if not silent:
        text = state.last_inline.content
        state.add(f"heading {len(hashes[0])}", state.src.index(text, hashes.end()), text)
    return True


def _table(state: State, first: int, end: int, silent: bool) -> bool:
    """The library's rule gives no places, and builds three tokens for each cell."""
    if first + 1 >= end or state.sCount[first + 1] < state.blkIndent or state.is_code_block(first):
        return False
    delimiters = state.match(_DELIMITER_ROW, first + 1)
    if not delimiters or "|" not in state.src[state.start_of(first) : state.eMarks[first]]:
        return False
    if silent:
        return True
    columns = len(re.findall("-+", delimiters[0]))
    _add_row(state, first, columns)
    line = first + 2
    while line < end and not state.isEmpty(line) and state.sCount[line] >= state.blkIndent:
        if state.is_code_block(line) or _is_interrupted(state, line, "blockquote"):
            break
        _add_row(state, line, columns)
        line += 1
    state.line = line
    return True


def _add_row(state: State, line: int, columns: int) -> None:
    start = state.start_of(line)
    row = state.src[start : state.eMarks[line]].rstrip(" \t")
    bars = row.strip("|").count("|") - row.count("\\|")
    for cell in (_CELL if bars < columns else _WIDE_CELL).finditer(row):
        text = cell[0].lstrip(" \t")
        state.add("cell", start + cell.end() - len(text), text.rstrip(" \t"))


def _reference(state: State, line: int, end: int, silent: bool) -> bool:
    if found := state.match(_TEMPLATED_REFERENCE, line):
        state.env["references"].setdefault(normalizeReference(found[1]), {"href": "", "title": ""})
        state.line = line + 1
        return True
    return rules_block.reference(state, line, end, silent)


def _html(state: State, line: int, end: int, silent: bool) -> bool:
    if embedded.holds_markdown(state, line) or not rules_block.html_block(state, line, end, silent):
        return False
    # Where Markdown goes on inside an element, a fence needs no blank line before it.
    tag = state.scanner.tag_at(state.start_of(line))
    if not silent and tag and tag.kind == "element":
        fences = (n for n in range(line + 1, state.line) if state.match(_FENCE, n))
        state.line = next(fences, state.line)
    return True


def _indented_code(state: State, line: int, end: int, silent: bool) -> bool:
    if not rules_block.code(state, line, end, silent):
        return False
    if state.pair_around(line) and state.blocks[-1].kind == "tags":
        state.leave_out(line, "it is indented as code: if it is prose, indent it by less")
    return True


def _noted(kind: str, rule: Rule) -> Rule:
    def noted(state: State, line: int, end: int, silent: bool) -> bool:
        if not rule(state, line, end, silent):
            return False
        if not silent:
            state.add_lines(kind, line, state.line)
        return True

    return noted


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table").disable("lheading")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler: Any = parser.block.ruler
    interrupts = {"alt": ["paragraph", "reference", "blockquote", "list"]}
    ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    ruler.at("code", _noted("code", _indented_code))
    ruler.at("fence", _noted("code", rules_block.fence), interrupts)
    ruler.at("reference", _noted("definition", _reference))
    ruler.at("html_block", _noted("html", _html), interrupts)
    ruler.at("heading", _heading, interrupts)
    ruler.at("paragraph", _paragraph)
    ruler.before("fence", "script", embedded.script)
    for rule in (*boxes.RULES, embedded.tags, embedded.formula):
        ruler.before("fence", rule.__name__, rule, interrupts)
    return parser


_PARSER = _new_parser()
