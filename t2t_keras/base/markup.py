"""Markdown and HTML in which users' text stays text."""

import html
import re
from collections.abc import Iterable, Sequence

# An underscore within a word, as in a flag's name, means nothing to Markdown.
_MEANINGFUL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=]|^-(?!-\w)")

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff; margin: 1rem 2rem; }
p { max-width: 50rem; }
.wide { overflow-x: auto; margin: 1rem 0; }
.fitted svg { max-width: 100%; height: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { border-bottom: 1px solid #d0d7de; padding: .3rem .7rem; }
th, td { text-align: start; vertical-align: top; }
tbody tr:hover { background: #f3f6f9; }
"""


def printable(text: str) -> str:
    """With escapes in place of line ends and other characters that steer a terminal or a page."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def markdown_text(text: str) -> str:
    return _MEANINGFUL.sub(r"\\\g<0>", html.escape(printable(text).strip(), quote=False))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(map(markdown_text, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def html_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        inner = "".join(f'<{tag} dir="auto">{html.escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    head, body = line("th", header), "\n".join(line("td", row) for row in rows)
    return f'<div class="wide"><table><thead>{head}</thead><tbody>\n{body}</tbody></table></div>'


def html_page(title: str, blocks: Iterable[str], style: str = "") -> str:
    """A page that needs no other file. `blocks` are HTML already."""
    title = html.escape(title)
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{title}</title><style>{_STYLE}{style}</style>'
    )
    body = "\n".join([f"<h1>{title}</h1>", *blocks])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
