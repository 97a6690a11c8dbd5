"""Translations for a person to check, the least sure first, as one HTML page or a CSV file."""

import csv
import difflib
import html
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from t2t_keras.base.errors import UserError
from t2t_keras.base.files import atomic, refuse_url
from t2t_keras.base.markup import html_page
from t2t_keras.translation.outputs import refuse_existing, refuse_inputs, require_writable
from t2t_keras.translation.report import Details

TITLE = "Translations to review"
NOTHING = "There is nothing to review, as nothing was translated."
COLUMNS = ("place", "source", "translation", "confidence", "doubts")
CSV_MARKS = {"same": "{}", "del": "[-{}-]", "ins": "{{+{}+}}"}  # As git diff --word-diff.

# In a script without spaces, each letter is compared by itself.
_WORD_OR_SIGN = regex.compile(r"(?V1)(?:[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\S)\s*")
_FORMULA = regex.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
# Rows are grids, which a browser may leave unrendered until they are scrolled to.
_STYLE = """
table, thead, tbody { display: block; }
thead { position: sticky; top: 0; z-index: 1; background: #fff; }
tr { display: grid; grid-template-columns: 3fr 5fr 5fr 7.5rem 4fr 5fr; }
tbody tr { content-visibility: auto; contain-intrinsic-size: auto 4rem; }
th, td { min-width: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
th::first-letter { text-transform: uppercase; }
td:nth-child(1), td:nth-child(5) { color: #57606a; font-size: .9em; }
td div + div { margin-top: .2rem; }
del { background: #ffd7d5; } ins { background: #c8f2d1; } del + ins { margin-inline-start: .3em; }
@media (max-width: 55rem) {
  body { margin: 1rem; } h1 { font-size: 1.5rem; } thead, td:empty { display: none; }
  tr { grid-template-columns: 1fr auto; border-top: 1px solid #d0d7de; padding: .5rem 0; }
  td { grid-column: span 2; border: 0; padding: .15rem 0; }
  td:nth-child(1) { grid-area: 1 / 1; } td:nth-child(4) { grid-area: 1 / 2; padding-left: 1rem; }
  td:nth-child(3) { font-weight: 600; }
  td:nth-child(6) { border-left: 3px solid #d0d7de; padding-left: .6rem; font-size: .9em; }
}
"""


def check_review(
    path: Path, inputs: Iterable[Path | int], outputs: Iterable[Path], overwrite: bool
) -> None:
    """Before the work. Only an earlier page is replaced unasked: a CSV may hold people's edits."""
    _require_known_suffix(path)
    if path.resolve() in {output.resolve() for output in outputs}:
        raise UserError(f"--review={path} is also an output: give another --review.")
    refuse_inputs([path], inputs, "review")
    if not overwrite and path.is_file() and not _is_earlier_page(path):
        refuse_existing(path, "review")
    require_writable([path], "review")


def write_review(details: Iterable[Details], path: Path) -> None:
    """The suffix chooses the format. Of two that are equally sure, the flagged one comes first."""
    _require_known_suffix(path)
    rows = sorted(details, key=lambda each: (each.confidence, not each.flags))
    text = _as_csv(rows) if path.suffix.lower() == ".csv" else _as_page(rows)
    with atomic(path.resolve()) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace", newline="")


def differences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The parts of both texts, each as "same", "del" (only in `old`) or "ins" (only in `new`)."""
    ours, theirs = _WORD_OR_SIGN.findall(old), _WORD_OR_SIGN.findall(new)
    matcher = difflib.SequenceMatcher(None, [x.strip() for x in ours], [x.strip() for x in theirs])
    for step, start, end, new_start, new_end in matcher.get_opcodes():
        if step == "equal":  # A word has the space after it, if either text has one.
            yield "same", "".join(map(max, ours[start:end], theirs[new_start:new_end]))
        if step in ("replace", "delete"):
            yield "del", "".join(ours[start:end])
        if step in ("replace", "insert"):
            yield "ins", "".join(theirs[new_start:new_end])


def _require_known_suffix(path: Path) -> None:
    refuse_url("review", path)
    if path.suffix.lower() not in (".html", ".csv"):
        raise UserError(f"--review={path} has no known suffix: end it with .html or .csv.")


def _is_earlier_page(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{TITLE}</title>".encode() in file.read(1024)


def _cells(row: Details) -> list[str]:
    doubts = "; ".join([*row.flags, *row.doubts])
    return [row.place, row.source, row.translation, f"{row.confidence:.2f}", doubts]


def _as_csv(rows: Sequence[Details]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*COLUMNS, "nearest source", "nearest translation", "differences"])
    for row in rows:
        parts = differences(row.nearest[0], row.source) if row.nearest else ()
        marked = "".join(CSV_MARKS[kind].format(part) for kind, part in parts)
        cells = [*_cells(row), *(row.nearest or ("", "")), marked]
        # The apostrophe keeps a spreadsheet from running the text as a formula.
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    if not rows:
        writer.writerow([NOTHING])
    return "\ufeff" + text.getvalue()  # Without the mark, Excel reads another encoding.


def _as_page(rows: Sequence[Details]) -> str:
    if not rows:
        return html_page(TITLE, [f"<p>{NOTHING}</p>"])
    legend = (
        f"<p>{len(rows):,} in all, the least sure first. The confidence is the chance, from 0 to "
        "1, that a translation is good. The memory's nearest pair shows <del>what only it has</del>"
        " and <ins>what only the source has</ins>.</p>"
    )
    head = "".join(f"<th>{name}</th>" for name in (*COLUMNS, "nearest pair"))
    body = "\n".join(map(_html_row, rows))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
    return html_page(TITLE, [legend, table], _STYLE)


def _html_row(row: Details) -> str:
    cells, pair = list(map(html.escape, _cells(row))), ""
    if row.nearest:
        marked = "".join(
            html.escape(part) if kind == "same" else f"<{kind}>{html.escape(part)}</{kind}>"
            for kind, part in differences(row.nearest[0], row.source)
        )
        pair = f'<div dir="auto">{marked}</div><div dir="auto">{html.escape(row.nearest[1])}</div>'
    return "<tr>" + "".join(f'<td dir="auto">{cell}</td>' for cell in [*cells, pair]) + "</tr>"
