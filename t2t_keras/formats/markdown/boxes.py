"""Block rules for what holds prose: admonitions, tabs, directives, footnotes and definitions."""

import re

from t2t_keras.formats.markdown.state import State

# Lines that are copied, but for their title.
_MARKER = re.compile(
    r"""(?:
    # Docusaurus, VitePress and Pandoc.
    :{2,}+[\w-]+\[(?P<bracketed>.*)\](?:\{.*\})?
    |:{3,}[ \t]*+[\w.-]*+(?:[ \t]*+\{.*\}|[ \t]++[\w-]+=["'].*|[ \t]*+:*|[ \t]++(?P<title>.*\S))
    |::[\w-]+\{.*\}
    # The blocks of PyMdown, of which some take a selector or a number in place of a title.
    |/{3,}[ \t]*+(?:(?:html|[\w-]*caption)\b.*|[\w-]++(?:[ \t]*+\|[ \t]*+(?P<piped>.*\S))?)?
    |\[![A-Za-z-]+\][+-]?(?:[ \t]++(?P<alert>.*\S))?
    |\*\[[^\]]+\]:[ \t]*+(?P<abbreviation>.*\S)
    |;*-+8<-+[ \t]+["'].*|<<<[ \t]+[@.]\S*.*|\[TOC\]|\[\[_?(?i:toc)_?\]\]
    |\^{3,}|\+{3,}(?:[ \t].*)?  # The parts of a card, and of a notebook.
    |(?P<target>\([^\s()]+\)=)|(?P<anchor><a[ ]id="[^"]*"></a>)
    )[ \t]*$""",
    re.VERBOSE,
)
_TITLES = ("bracketed", "title", "piped", "alert", "abbreviation")
_COMMENT = re.compile(r"%(?![sd]\b|[(\d{])")
_INDENTED_BOX = re.compile(
    r"""(?:(?:!!!|\?\?\?\+?)[ ]?[\w-]++(?:[ ]++[\w-]++)*+|(?:!!!|\?\?\?\+?|===[+!]{0,2})(?=[ ]+"))
    (?:[ ]+"(?P<title>.*)")?[ \t]*$""",
    re.VERBOSE,
)
_NOTE = re.compile(r"\[\^[^\]\s]+\]:[ \t]*|[:~][ \t]+(?=\S)")
_DIRECTIVE = re.compile(
    r"(?P<fence>`{3,}(?!.*`)|~{3,}|:{3,})[ \t]*\{(?P<name>[a-zA-Z][\w:-]*)\}[ \t]*(?P<argument>.*)"
)
_OPTION = re.compile(r":(?:[\w-]+:|\s|$)")
_OPTION_FENCE = re.compile(r"---+\s*$")
_PROSE_OPTION = re.compile(r":?(?:alt|caption|title):\s")
# MyST's directives, by what their argument and their body are.
_TITLE_AND_PROSE = re.compile(
    r"admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning|todo"
    r"|version-?(added|changed|removed)|deprecated|topic|sidebar|margin|rubric|centered|dropdown"
    r"|toggle|(grid-item-)?card|(group-)?tab|tab-item|(list-)?table|exercise|prf:\w+"
)
_PROSE = re.compile(
    r"figure(-md)?|subfigure|epigraph|highlights|pull-quote|compound|container|div|only|hlist"
    r"|grid(-item)?|tab-set|tabs|card-carousel|solution|button-(link|ref)|(py|c|cpp|js):\w+"
)
_CODE = re.compile(
    r"(source)?code(-\w+)?|(literal)?include|highlight|math|raw|image|toctree|contents|index"
    r"|mermaid|graphviz|uml|doctest|test\w+|auto\w+|bibliography|tableofcontents|glue\S*|\w*py\w*"
    r"|r|julia|ojs|dot|bash|sh|sql|js|css"  # The cells of R Markdown and Quarto.
)
_OTHER_MARKUP = ("eval-rst", "csv-table", "glossary", "line-block", "parsed-literal")


def marker(state: State, line: int, end: int, silent: bool) -> bool:
    if not (found := state.match(_MARKER, line)):
        return False
    if found["anchor"]:
        # Elsewhere it is a part of its paragraph.
        if silent or not state.isEmpty(line + 1):
            return False
    elif silent:
        return True
    elif found["target"]:
        state.dialects.add("myst")
    elif title := next((name for name in _TITLES if found[name]), None):
        state.add("title", found.start(title), found[title])
    else:
        state.add("attributes" if found[0][0] == ":" else "syntax", found.start(), found[0])
    state.line = line + 1
    return True


def comment(state: State, line: int, end: int, silent: bool) -> bool:
    """MyST's. In a paragraph, it may also be the % of a number at the end of the line before."""
    if not state.match(_COMMENT, line) or silent and "myst" not in state.dialects:
        return False
    if not silent:
        if "myst" not in state.dialects:
            state.leave_out(line, r"it reads as a comment: if it is prose, write \%")
        state.add_lines("syntax", line, line + 1)
    return True


def indented_box(state: State, line: int, end: int, silent: bool) -> bool:
    """An admonition or a tab of MkDocs."""
    if not (found := state.match(_INDENTED_BOX, line)):
        return False
    if silent:
        return True
    state.dialects.add("mkdocs")
    kind = "tab" if found[0].startswith("=") else "title"
    state.add(kind, max(found.start(), found.start("title")), found["title"] or "")
    indentation = _body_indentation(state, line, end)
    last = line + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indentation):
        last += 1
    state.read_inside(line + 1, last, indentation)
    state.line = max(line + 1, min(state.line, last))
    return True


def note(state: State, line: int, end: int, silent: bool) -> bool:
    """A footnote or a definition. Its body starts on the line of its mark, as an item's does."""
    if not (found := state.match(_NOTE, line)):
        return False
    if not silent:
        outer = state.tShift[line], state.sCount[line]
        indentation = _body_indentation(state, line, end)
        state.tShift[line], state.sCount[line] = found.end() - state.bMarks[line], indentation
        state.read_inside(line, end, indentation)
        state.tShift[line], state.sCount[line] = outer
    return True


def _body_indentation(state: State, line: int, end: int) -> int:
    """Four more than its mark's, or less if that is what the author gave it."""
    own = state.sCount[line]
    following = next((n for n in range(line + 1, end) if not state.isEmpty(n)), line)
    return state.sCount[following] if own < state.sCount[following] < own + 4 else own + 4


def directive(state: State, line: int, end: int, silent: bool) -> bool:
    """MyST's. Of one that is not known, colons say that it holds Markdown."""
    if not (found := state.match(_DIRECTIVE, line)):
        return False
    if silent:
        return True
    name, fence = found["name"].lower(), found["fence"]
    last = _closing_line(state, line, end, re.compile(rf"{fence}{fence[0]}*[ \t]*$"))
    body = _after_options(state, line + 1, last)
    is_known = _TITLE_AND_PROSE.fullmatch(name) or _PROSE.fullmatch(name)
    if is_known or fence[0] == ":" and not _CODE.fullmatch(name) and name not in _OTHER_MARKUP:
        state.dialects.add("myst")
        title = found["argument"].rstrip() if _TITLE_AND_PROSE.fullmatch(name) else ""
        state.add("title", found.start("argument"), title)
        state.read_inside(body, last, state.sCount[line])
        state.line = max(body, min(state.line, last))
    else:
        if not _CODE.fullmatch(name):
            state.leave_out(line, f"the directive {name} is not known to hold Markdown")
        state.add_lines("code", line, last)
    if state.line == last < end and state.sCount[last] >= state.blkIndent:
        state.line += 1
    return True


def _closing_line(state: State, line: int, end: int, fence: re.Pattern[str]) -> int:
    for last in range(line + 1, end):
        if state.match(fence, last):
            return last
        if not state.isEmpty(last) and state.sCount[last] < state.blkIndent:
            return last
    return end


def _after_options(state: State, first: int, end: int) -> int:
    body = first
    if first < end and state.match(_OPTION_FENCE, first):
        body = min(end, _closing_line(state, first, end, _OPTION_FENCE) + 1)
    while body < end and state.match(_OPTION, body):
        body += 1
    for line in range(first, body):
        if state.match(_PROSE_OPTION, line):
            state.leave_out(line, "the options of a directive are copied")
    return body


RULES = (directive, marker, indented_box, note, comment)
