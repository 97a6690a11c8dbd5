"""Inline tags in a text, as codes that open and close in proper nesting."""

import html
import re
from collections.abc import Set

from t2t_keras.text.segments import Code, Role, Segment, written

DEEPEST = 100
UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # In XML.
BLOCKS = frozenset(
    """address article aside blockquote body br button caption dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li link main menu
    meta nav noscript ol optgroup option p section select summary table tbody td template textarea
    tfoot th thead title tr ul""".split()  # noqa: SIM905
)
UNTRANSLATED = frozenset(
    {"code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea", "tt", "var"}
)
_VOID = (
    "area",
    "base",
    "br",
    "col",
    "embed",
    "hr",
    "img",
    "input",
    "link",
    "meta",
    "source",
    "wbr",
)
_ENDED_BY: dict[str, Set[str]] = {name: {name} for name in ("li", "option", "tr")} | {
    "p": BLOCKS - {"br", "button"}
}
_ENDED_BY |= {name: {"td", "th", "tr", "dt", "dd"} for name in ("td", "th", "dt", "dd")}
_TAG = re.compile(
    r"<!--.{0,10000}?-->|<[?!][^<>]*>"
    r"""|<(?P<closes>/?)(?P<name>[^\W\d][\w:.-]*+|\d++(?=/?>))(?:[^<>"']|"[^"]*"|'[^']*')*+>""",
    re.DOTALL,
)
_WRAP = re.compile(
    r"<(pre|script|style|textarea)\b.*?(?:</\1|\Z)|<[^<>]*>|(?<=\S)[ \t\r]*+\n\s*+(?=[^<\s])",
    re.DOTALL | re.IGNORECASE,
)
_REFUSES = re.compile(
    r"""\stranslate\s*=\s*["']?no\b|\sclass\s*=\s*["'][^"']*\bnotranslate\b""", re.I
)


def find_tags(segment: Segment, kind: str = "", ignored: frozenset[str] = frozenset()) -> Segment:
    """`kind` is xml, html, or "" for a text that only happens to hold tags.

    The elements that `ignored` names are copied with all that they hold.
    """
    nesting = Nesting(kind != "xml", ignored)
    for item in segment:
        if isinstance(item, Code):
            nesting.items.append(item)
            continue
        done = 0
        for tag in _TAG.finditer(item) if "<" in item else ():
            nesting.items.append(item[done : tag.start()])
            nesting.add(Code(Role.LONE, tag[0]), tag["name"] or "", bool(tag["closes"]))
            done = tag.end()
        nesting.items.append(item[done:])
    return nesting.items


def escaped(text: str) -> str:
    return html.escape(UNWRITABLE.sub("", text), quote=False)


def unwrapped(markup: str) -> str:
    """With a space for each line's end between two words, but in a tag or in what is copied."""
    return _WRAP.sub(lambda found: found[0] if found[0][0] == "<" else " ", markup)


def refuses_translation(tag: str) -> bool:
    return bool(_REFUSES.search(tag))


class Nesting:
    """Pairs tags as they come. One that finds no partner stays alone."""

    def __init__(self, is_html: bool, ignored: frozenset[str] = frozenset()) -> None:
        self.is_html, self.ignored = is_html, ignored | (UNTRANSLATED if is_html else frozenset())
        self.items: Segment = []
        self._open: list[tuple[str, int]] = []  # Names, and places in `items`.

    def add(self, tag: Code, name: str, closes: bool) -> None:
        name = name.lower() if self.is_html else name
        names = [each for each, _ in self._open]
        if self.is_html and name in BLOCKS:
            tag.role = Role.BREAK
        elif not name or name == "wbr":
            tag.role = Role.POINT
        if self.is_html and not closes and names and name in _ENDED_BY.get(names[-1], ()):
            self._close_unended(len(names) - 1)
        if closes and name in names:
            depth = len(names) - 1 - names[::-1].index(name)
            self._close_unended(depth + 1)
            self._close(tag, *self._open[depth])
            del self._open[depth:]
            return
        if name and not closes and not tag.text.endswith("/>") and name not in _VOID * self.is_html:
            self._open = [*self._open, (name, len(self.items))][-DEEPEST:]
        self.items.append(tag)

    def _close_unended(self, depth: int) -> None:
        """HTML may leave out the end of a paragraph, which still ends its translate="no"."""
        while len(self._open) > depth:
            name, start = self._open.pop()
            if self.is_html and name in _ENDED_BY:
                self._close(Code(Role.BREAK), name, start)

    def _close(self, tag: Code, name: str, start: int) -> None:
        opening = self.items[start]
        assert isinstance(opening, Code)
        # A document could not write its own codes again, if they were part of a text's tag.
        inner = (x for x in self.items[start:] if isinstance(x, Code) and x.node is not None)
        is_copied = name in self.ignored or refuses_translation(opening.text)
        if is_copied and (opening.node is not None or not any(inner)):
            # An empty one may stand for a word or for a tag, as <x/> may.
            role = Role.WORD if any(self.items[start + 1 :]) else Role.LONE
            if name in ("pre", "script", "style") or tag.role is Role.BREAK:
                role = Role.BREAK
            self.items[start:] = [Code(role, written([*self.items[start:], tag]), opening.node)]
            return
        if tag.role is not Role.BREAK:
            opening.role, tag.role = Role.OPEN, Role.CLOSE
        self.items += [tag] if tag.text else []
