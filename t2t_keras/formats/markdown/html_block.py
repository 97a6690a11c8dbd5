"""A block of HTML in a page, with the template tags that it may hold."""

import re
from collections.abc import Sequence

from t2t_keras.formats import html
from t2t_keras.formats.document import Unit
from t2t_keras.formats.markdown.piece import changed
from t2t_keras.text.segments import Translated, joined, written

# What HTML's writer must not touch. It would escape the < of a shortcode, and join the first line
# to the next, although an inline tag begins a block only on a line of its own.
_COPIED = re.compile(
    r"(?P<word>\{\{(?![<%]\s*/|%)(?:[^{}]|\{[^{}]*\})*+\}\}|\{%[^{}]*%\}(?!$))"
    r"|\{\{[^{}]*\}\}|\{%[^{}]*%\}|^[ \t]*:::.*",
    re.MULTILINE,
)
_FIRST_LINE_END = re.compile(r"\A(<[^<>\n]*>)([ \t]*\n[ \t]*)")
_STAND_IN = re.compile(r"\{\{(\d+)\}\}|<hr copied=(\d+)>")
_TAG = re.compile(r"</?[a-zA-Z][^\s/>]*|\{\{\d+\}\}")


class HtmlBlock:
    def __init__(self, text: str, place: str) -> None:
        self._copied: list[str] = []
        text = _COPIED.sub(lambda found: self._stand_in(found[0], bool(found["word"])), text)
        self.shape = tuple(sorted(_TAG.findall(text)))
        text = _FIRST_LINE_END.sub(lambda found: found[1] + self._stand_in(found[2], False), text)
        self.units, self._write = html.read_text(text, lambda at: place)

    def _stand_in(self, text: str, is_word: bool) -> str:
        self._copied.append(text)
        number = len(self._copied) - 1
        return "{{" + str(number) + "}}" if is_word else f"<hr copied={number}>"

    def write(self, translations: Sequence[Translated]) -> str:
        text = self._write(list(map(_on_its_lines, self.units, translations)))
        return _STAND_IN.sub(lambda found: self._copied[int(found[1] or found[2])], text)


def _on_its_lines(unit: Unit, translated: Translated) -> Translated:
    """With its source's space around it and no other line's end, which could end the block."""
    if not changed(unit, translated):
        return translated
    # The translator makes codes of the line ends that it finds in a text.
    items = joined(written([x]) if written([x]).isspace() else x for x in translated.segment)
    items = [re.sub(r"\s*\n\s*", " ", x) if isinstance(x, str) else x for x in items]
    if isinstance(items[0], str):
        items[0] = items[0].lstrip()
    if isinstance(items[-1], str):
        items[-1] = items[-1].rstrip()
    old = written(unit.source)
    before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
    return translated._replace(segment=joined([before, *items, after]))
