"""Where a file's messages stand, so that one file's can be added to another or taken out."""

from collections.abc import Sequence
from typing import NamedTuple


class Entry(NamedTuple):
    """A message with its key, one plural form, a group of entries, or a block of prose.

    text[start:end] is all of it, with no white space or separator at either end. In prose it is
    just what a translation replaces.
    """

    name: str  # The same in every language, and unique among its siblings. In prose, its kind.
    start: int
    end: int
    units: Sequence[int] = ()  # By their index in the document, without those of its children.
    children: Sequence["Entry"] = ()
    inside: int | None = None  # Of a group: where a first child would go, as after its brace.
    comment_start: int | None = None  # Of the comment right above it.
    is_null: bool = False  # A key with no value, as tools leave one that is not translated.


class Outline(NamedTuple):
    text: str
    root: Entry
    separator: str = ""  # What stands between two siblings beside white space, such as a comma.
