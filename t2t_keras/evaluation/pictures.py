"""Pictures of attention: a tile for each layer and head of its three kinds."""

import codecs
import html
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from t2t_keras.base.errors import UserError
from t2t_keras.base.figures import missing_characters, new_figure, to_png, to_svg
from t2t_keras.base.files import atomic
from t2t_keras.base.markup import html_page, printable
from t2t_keras.text.cleaning import WORD_START, spell
from t2t_keras.translation.translator import Attention

CELL_INCHES, CHARACTER_INCHES, TITLE_INCHES = 0.15, 0.075, 0.6
FONT_POINTS = 8
DPI = 110
MAX_PNG_SIDE, MAX_PNG_PIXELS = 2**15, 2 * 10**8
LEGEND = "A row is a query, a column is a key, and darker is more weight, from 0 to 1."

log = logging.getLogger(__name__)


class _Panel(NamedTuple):
    title: str
    weights: np.ndarray  # [layers, heads, queries, keys]
    queries: list[str]
    keys: list[str]

    def inches(self) -> tuple[float, float]:
        layers, heads, queries, keys = self.weights.shape
        return heads * (keys + 1) * CELL_INCHES, layers * (queries + 1) * CELL_INCHES


def write_picture(attention: Attention, path: Path) -> None:
    """As PNG, SVG or a page, by the suffix."""
    suffix = path.suffix.lower()
    if suffix == ".html":
        content = _page(attention).encode()
    elif suffix == ".svg":
        content = to_svg(draw_attention(attention)).encode()
    else:
        content = _png(attention)
    with atomic(path) as partial:
        partial.write_bytes(content)


def draw_attention(attention: Attention) -> Figure:
    return _draw(_panels(attention))


def label_pieces(pieces: Sequence[str]) -> list[str]:
    """A character that is spelled in bytes stands whole at its last byte, after a dot for each."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    texts = (decoder.decode(spell(piece)).replace(" ", WORD_START) for piece in pieces)
    return [printable(text) or "·" for text in texts]


def _panels(attention: Attention) -> list[_Panel]:
    source, target = label_pieces(attention.source), label_pieces(attention.target)
    read, given = target[:-1], target[1:]
    return [
        _Panel("Encoder self-attention", attention.encoder, source, source),
        _Panel("Decoder self-attention, by input token", attention.decoder, read, read),
        _Panel("Encoder-decoder attention, by output token", attention.cross, given, source),
    ]


def _draw(panels: list[_Panel]) -> Figure:
    longest = max(len(label) for panel in panels for label in (*panel.queries, *panel.keys))
    margin = 0.25 + longest * CHARACTER_INCHES  # For labels, left of a panel and below it.
    width = max(6.0, margin + max(panel.inches()[0] for panel in panels) + 0.4)
    height = sum(TITLE_INCHES + panel.inches()[1] + margin for panel in panels)
    with new_figure(width, height) as figure:
        top = height
        for panel in panels:
            across, down = panel.inches()
            figure.text(0.1 / width, (top - 0.28) / height, panel.title, size=12, weight="bold")
            top -= TITLE_INCHES + down
            box = (margin / width, top / height, across / width, down / height)
            _draw_tiles(figure.add_axes(box), panel)
            top -= margin
    return figure


def _draw_tiles(axes: Axes, panel: _Panel) -> None:
    """One image with gaps, and plain text: axes and ticks for every tile would take minutes."""
    layers, heads, queries, keys = panel.weights.shape
    tiles = np.pad(panel.weights, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
    rows, columns = layers * (queries + 1), heads * (keys + 1)
    mosaic = tiles.transpose(0, 2, 1, 3).reshape(rows, columns)
    axes.imshow(mosaic, cmap="Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    axes.set_axis_off()
    size = FONT_POINTS
    for layer in range(layers):
        top = layer * (queries + 1)
        middle = top + (queries - 1) / 2
        axes.text(columns - 0.8, middle, f"layer {layer + 1}", size=size, rotation=-90, va="center")
        for place, label in enumerate(panel.queries):
            axes.text(-0.8, top + place, label, size=size, ha="right", va="center")
    for head in range(heads):
        left = head * (keys + 1)
        axes.text(left + (keys - 1) / 2, -1, f"head {head + 1}", size=size, ha="center")
        for place, label in enumerate(panel.keys):
            axes.text(
                left + place, rows - 1.2, label, size=size, rotation=90, ha="center", va="top"
            )


def _png(attention: Attention) -> bytes:
    figure = draw_attention(attention)
    width, height = figure.get_size_inches() * DPI
    if max(width, height) > MAX_PNG_SIDE or width * height > MAX_PNG_PIXELS:
        raise UserError(
            f"The PNG would be {width:,.0f} by {height:,.0f} pixels: give a shorter text, or an "
            "--output that ends in .svg or .html."
        )
    labels = label_pieces([*attention.source, *attention.target])
    if missing := missing_characters("".join(labels)):
        log.warning(f"No font here has {missing[:10]}: give an --output that ends in .html.")
    return to_png(figure, DPI)


def _page(attention: Attention) -> str:
    sides = {"Source": attention.source, "Target": attention.target}
    texts = (
        f"<p><b>{name}:</b> {html.escape(' '.join(label_pieces(pieces)))}</p>"
        for name, pieces in sides.items()
    )
    panels = (f'<div class="wide">{to_svg(_draw([panel]))}</div>' for panel in _panels(attention))
    return html_page("Attention", [*texts, f"<p>{LEGEND} {WORD_START} starts a word.</p>", *panels])
