"""Matplotlib figures as PNG and SVG, in which users' text stays text."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

# The first comes with Matplotlib. The others, where installed, have the scripts that it lacks.
FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
)


@contextlib.contextmanager
def new_figure(width: float, height: float, **settings: Any) -> Iterator[Figure]:
    """In inches. Text that is added within the block never reads $ as the start of a formula."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [*(font for font in FONTS if font in installed), "sans-serif"]
    with matplotlib.rc_context({"text.parse_math": False, "font.family": fonts}):
        yield Figure((width, height), **settings)


def to_png(figure: Figure, dpi: int) -> bytes:
    return _save(figure, "png", dpi=dpi)


def to_svg(figure: Figure) -> str:
    """An <svg> element. Its text is left for the browser, which has a font for every script."""
    blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "t2t-keras"}):
        svg = _save(figure, "svg", metadata=blank).decode()
    return svg[svg.index("<svg") :]


def missing_characters(text: str) -> str:
    """Those that a PNG would show as boxes."""
    paths = [font.fname for font in font_manager.fontManager.ttflist if font.name in FONTS]
    known = {code for path in paths for code in font_manager.get_font(path).get_charmap()}
    return "".join(sorted({character for character in text if ord(character) not in known}))


def _save(figure: Figure, kind: str, **settings: Any) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=kind, **settings)
    return file.getvalue()
