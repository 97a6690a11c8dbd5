"""ICU's plural and select: {count, plural, one {# file} other {# files}}."""

import functools
import re
from collections.abc import Callable

from t2t_keras.text.segments import Code, Role, Segment

DEEPEST = 10
_START = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_SELECTOR = re.compile(r"\s*=?[\w.-]+\s*\{")
_END = re.compile(r"\s*\}")
# An apostrophe before a brace quotes all up to the next one.
_BRACE = re.compile(r"''|'[{}][^']*'|[{}]")


def find_choices(text: str, depth: int = 0, counts: bool = False) -> Segment:
    """Each plural or select as a code with its branches. Within a plural, # is the count."""
    segment: Segment = []
    done = at = 0
    while depth < DEEPEST and (start := _START.search(text, at)):
        has_count = counts or start[1] != "select"
        parse = functools.partial(find_choices, depth=depth + 1, counts=has_count)
        parts, at = _parts(text, start, parse)
        if parts:
            segment += [
                *_with_counts(text[done : start.start()], counts),
                Code(Role.WORD, parts=parts),
            ]
            done = at
    return [*segment, *_with_counts(text[done:], counts)]


def _parts(
    text: str, start: re.Match[str], parse: Callable[[str], Segment]
) -> tuple[list[str | Segment], int]:
    """And where it ends. It has no parts if it is not well formed."""
    parts: list[str | Segment] = []
    syntax_start, at = start.span()
    while selector := _SELECTOR.match(text, at):
        if (end := _closing_brace(text, selector.end())) is None:
            return [], len(text)
        parts += [text[syntax_start : selector.end()], parse(text[selector.end() : end])]
        syntax_start, at = end, end + 1
    if parts and (closed := _END.match(text, at)):
        return [*parts, text[syntax_start : closed.end()]], closed.end()
    return [], at


def _closing_brace(text: str, start: int) -> int | None:
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth < 0:
            return brace.start()
    return None


def _with_counts(text: str, counts: bool) -> Segment:
    pieces = re.split(r"((?<![&'])#)", text) if counts else [text]
    return [Code(Role.WORD, each) if number % 2 else each for number, each in enumerate(pieces)]
