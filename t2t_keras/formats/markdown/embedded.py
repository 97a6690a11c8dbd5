"""Block rules for other languages in a page: JavaScript, tags of templates and JSX, and TeX."""

import re

from t2t_keras.formats.markdown.inline import ATTRIBUTE_LIST
from t2t_keras.formats.markdown.state import State
from t2t_keras.formats.markdown.tags import Tag

_SCRIPT = re.compile(r"(?:import|export)\s")
# Docusaurus reads .md as MDX too, but there a sentence may also begin with these words.
_SURE_SCRIPT = re.compile(
    r"""import\s+(?:\{|(?:\S.*\sfrom\s+)?['"][^'"]+['"];?\s*$)"""
    r"|export\s+(?:\{|\*\s|(?:const|let|var|default|function|async|class)\b.*[=({;])"
)
_IN_SCRIPT = re.compile(r"[\[({]|`[^`]*`|\n[ \t]*(?=\n)|\Z")
_TEXT_IN_SCRIPT = re.compile(r"""(?<!=)>\s*[^\W\d_]+ [^<>{}]*</|\b(?:label|title)\s*:\s*['"]""")
_MARKDOWN_ATTRIBUTE = re.compile(r"""\smarkdown(?:=(?!["']?0)|[\s>])""")
_SPACES = re.compile(r"[ \t]*")
_FORMULA = re.compile(
    r"\$\$|\\\[(?=\s*$|.*(?:\\[a-zA-Z]|[\^=]))|\\begin\{(\w+\*?)\}|-+8<-+(?=\s*$)"
)
_LABEL = re.compile(r"[ \t]*(?:\([^()\s]+\)|\{[^{}]*\})?[ \t]*")


def script(state: State, line: int, end: int, silent: bool) -> bool:
    """MDX's imports and exports, which go on to a blank line that is in no brackets."""
    pattern = _SCRIPT if state.is_mdx else _SURE_SCRIPT
    if state.sCount[line] or not (found := state.match(pattern, line)):
        return False
    at = found.start()
    while (sign := _IN_SCRIPT.search(state.src, at)) and sign[0].strip():
        partner = state.scanner.after_bracket(sign.start()) if sign[0] in "[({" else None
        at = partner or sign.end()
    assert sign
    state.is_mdx = True
    state.add_lines("code", line, min(end, state.line_at(sign.start(), line) + 1))
    _report_text(state, line)
    return True


def tags(state: State, line: int, end: int, silent: bool) -> bool:
    """A line of nothing but tags, each of which may span lines."""
    start = at = state.start_of(line)
    if not state.src.startswith(("<", "{"), start) or state.is_code_block(line):
        return False
    found: list[Tag] = []
    while (tag := state.scanner.tag_at(at)) and tag.end <= state.eMarks[end - 1]:
        found.append(tag)
        spaces = _SPACES.match(state.src, tag.end)
        at = spaces.end() if spaces else tag.end
    if not found or state.src[at : at + 1] not in ("", "\n"):
        return False
    if not _stands_alone(state, line, found[0], is_after_text=silent):
        return False
    if silent:
        return True
    for tag in found:
        if tag.is_paired and not tag.closes and (tag.kind != "element" or tag.is_component):
            state.open_pair(tag, line)
    if any(tag.kind == "refused" for tag in found):
        state.leave_out(line, "it is marked as not to be translated")
    is_code = all(tag.kind in ("code", "comment", "refused") for tag in found)
    state.add_lines("code" if is_code else "tags", line, state.line_at(at, line) + 1)
    if not is_code:
        _report_text(state, line)
    return True


def holds_markdown(state: State, line: int) -> bool:
    """Whether the line starts with an element in which Markdown goes on."""
    start = state.start_of(line)
    if state.is_mdx or not state.src.startswith("<", start):
        return True
    tag = state.scanner.tag_at(start)
    if tag and tag.kind == "refused":
        return "\n\n" in state.src[start : tag.end]
    if tag and tag.kind == "code":
        return state.src[start + 1].isupper()
    if not tag or tag.kind != "element":
        return False
    return tag.is_component or bool(_MARKDOWN_ATTRIBUTE.search(state.src, start, tag.end))


def _stands_alone(state: State, line: int, tag: Tag, is_after_text: bool) -> bool:
    start = state.start_of(line)
    if state.src[start] == "<":
        return holds_markdown(state, line)
    is_attributes = ATTRIBUTE_LIST.match(state.src, start)
    if state.is_mdx or tag.is_paired or tag.kind == "code" or is_attributes:
        return True
    if tag.kind == "expression" and _are_in_two_paragraphs(state, start, tag.end):
        return False
    # A tag that stands for a word may have got a line to itself when its sentence was wrapped.
    before = state.src[state.start_of(line - 1) : state.eMarks[line - 1]].rstrip()
    return not is_after_text or before.endswith(tuple(".!?:>}|"))


def _are_in_two_paragraphs(state: State, start: int, end: int) -> bool:
    return (state.scanner.after("\n\n", start) or end) < end


def _report_text(state: State, line: int) -> None:
    if _TEXT_IN_SCRIPT.search(state.blocks[-1].text):
        state.leave_out(line, "text in JavaScript is not translated")


def formula(state: State, line: int, end: int, silent: bool) -> bool:
    """Maths, or a list of snippets: all is copied up to the closing mark."""
    if not (opening := state.match(_FORMULA, line)):
        return False
    closing = f"\\end{{{opening[1]}}}" if opening[1] else opening[0].replace("[", "]")
    after = state.scanner.after(closing, opening.end())
    if not after or after > state.eMarks[end - 1]:
        return False
    has_more = not opening[1] and state.src[opening.end() : state.eMarks[line]].strip()
    if has_more and _are_in_two_paragraphs(state, opening.end(), after):
        return False
    label = _LABEL.match(state.src, after)
    if not label or state.src[label.end() : label.end() + 1] not in ("", "\n"):
        return False
    if not silent:
        state.add_lines("code", line, state.line_at(after, line) + 1)
    return True
