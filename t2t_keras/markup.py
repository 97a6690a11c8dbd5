"""Markdown in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

# An underscore within a word, as in a flag's name, means nothing to Markdown.
_MEANINGFUL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=]|^-(?!-\w)")


def printable(text: str) -> str:
    """With escapes in place of line ends and other characters that steer a terminal or a page."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def markdown_text(text: str) -> str:
    return _MEANINGFUL.sub(r"\\\g<0>", html.escape(printable(text).strip(), quote=False))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(markdown_text, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
