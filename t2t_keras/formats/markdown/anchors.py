"""A translated heading keeps its old id, so that links to it arrive from any page."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

import regex

from t2t_keras.formats.document import Edit
from t2t_keras.text.segments import Segment, written

# A heading's text, between the anchors that it may have.
WITHIN_ANCHORS = re.compile(
    r'(?s)(?:<a id="[^"]*"></a>)*+(.*?)(?:(?: #+)? \{#[^\s{}]+\}| \{/\* #\S+ \*/\})?\Z'
)
_CLOSING_HASHES = re.compile(r"[ \t]+#+")
_OWN_ID = re.compile(r"\{(?:[^{}]*[\s:*])?#[^\s{}]+[^{}]*\}$|<!--\s*#\S+\s*-->$")
_FRAGMENT = re.compile(r"""(?:\]\(<?|\]:[ \t]*<?|href=["']|<project:)#([^\s"'<>()]+)""")
# Hugo drops HTML, and Docusaurus does not know its ids. Others would show these as they are.
_ID_AFTER_TEXT = {"hugo": " {#%s}", "docusaurus": " {#%s}", "strict docusaurus": " {/* #%s */}"}
# It matches backwards from a heading's text, over the labels that have to stay next to it.
_HEADING_START = regex.compile(r"(?rm)^(?P<labels>(?:(?:\(\S+\)=|\{.*\})[ \t]*\n\s*)*)(?:#+ +)?")


def slug(segment: Segment) -> str:
    """As GitHub makes it, and Docusaurus, Hugo and MyST after it."""
    return regex.sub(r"[^\w -]", "", _shown(segment, "`$:").strip().lower()).replace(" ", "-")


def _mkdocs_slug(segment: Segment) -> str:
    text = unicodedata.normalize("NFKD", _shown(segment, "`$")).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", text).strip().lower())


def _shown(segment: Segment, starts: str) -> str:
    """Its text, with the codes that start with one of these signs."""
    shown = [x for x in segment if isinstance(x, str) or x.text.startswith(tuple(starts))]
    return written(shown)


class Anchors:
    """The ids that a page's headings and tabs have. They are asked for in the page's order."""

    def __init__(self, text: str, site: str) -> None:
        self.text, self.site = text, site
        self.linked = {unquote(fragment) for fragment in _FRAGMENT.findall(text)}
        # Generators differ in a slug's signs, so a link tells best how this one spells it.
        self._by_letters = {_letters(fragment): fragment for fragment in sorted(self.linked)}
        self._counts: Counter[str] = Counter()
        self._last_slug = ""

    def of_heading(self, text: str, segment: Segment, is_title: bool) -> list[str]:
        """A page's title needs none for other pages, as a link that misses opens the top."""
        self._last_slug = base = slug(segment)
        if _OWN_ID.search(text) or not _letters(base):
            return []
        count = self._counts[base]
        self._counts[base] += 1
        ids = [f"{base}-{count}" if count else base]
        if self.site == "mkdocs":
            ids = [x + (f"_{count}" if count else "") for x in (_mkdocs_slug(segment), base) if x]
        return list(dict.fromkeys([*self._links_to(ids), *([] if is_title else ids)]))

    def of_tab(self, segment: Segment) -> list[str]:
        return self._links_to([self._last_slug + slug(segment)])

    def _links_to(self, ids: Iterable[str]) -> list[str]:
        found = (
            each if each in self.linked else self._by_letters.get(_letters(each)) for each in ids
        )
        return [each for each in found if each]

    def added(self, ids: list[str], heading: str, start: int, end: int) -> tuple[str, list[Edit]]:
        """The new text of the heading at text[start:end], and the edits around it."""
        has_attributes = re.search(r"(?<!\})\}$", heading)
        if self.site in _ID_AFTER_TEXT and not has_attributes:
            hashes = _CLOSING_HASHES.match(self.text, end)  # Hugo reads no id before them.
            edits = [(*hashes.span(), "")] if hashes else []
            return heading + _ID_AFTER_TEXT[self.site] % ids[0], edits
        # Sphinx copies a heading's HTML into each menu, and warns of a label that two pages have.
        if self.site == "myst" and (found := _HEADING_START.match(self.text, 0, start)):
            if f"({ids[0]})=" in found["labels"]:
                return heading, []
            at = found.start()
            blank = "" if not at or self.text.endswith("\n\n", 0, at) else "\n"
            line = f"({ids[0]})=" if ids[0] in self.linked else f'<a id="{ids[0]}"></a>'
            return heading, [(at, at, f"{blank}{line}\n\n")]
        return "".join(f'<a id="{each}"></a>' for each in ids) + heading, []


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
