"""Python's patterns in the syntax of RE2, which TensorFlow's string ops use."""

import functools
import sys
from collections.abc import Iterable

import regex

_TOKEN = regex.compile(r"(?s)\\[pP](?:\{\w+\}|\w)|\\u\w{4}|\\U\w{8}|\\.|.")
_PROPERTY = regex.compile(r"\\[sS]|\\[pP]\{\w{9,}\}")  # RE2 lacks those with long names.
# RE2's own are ASCII alone.
_CLASSES = {r"\w": r"\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}", r"\d": r"\p{Nd}"}


@functools.cache
def for_re2(pattern: str) -> str:
    written, in_class = [], False
    for token in _TOKEN.findall(pattern):
        if token in _CLASSES or _PROPERTY.fullmatch(token):
            members = _CLASSES.get(token) or for_re2(_members(token))
            token = members if in_class else f"[{members}]"
        elif token[:2] in (r"\u", r"\U"):
            token = rf"\x{{{token[2:].lstrip('0') or 0}}}"
        elif token in "[]":
            in_class = token == "["
        written.append(r"\z" if token == r"\Z" else token)
    return "".join(written)


def as_ranges(spans: Iterable[tuple[int, int]]) -> str:
    """The inside of a character class, from the first and last code point of each range."""
    return "".join(rf"\U{first:08x}-\U{last:08x}" for first, last in spans)


@functools.cache
def _members(name: str) -> str:
    runs = regex.finditer(f"{name}+", every_character())
    return as_ranges((run.start(), run.end() - 1) for run in runs)


@functools.cache
def every_character() -> str:
    return "".join(map(chr, range(sys.maxunicode + 1)))
