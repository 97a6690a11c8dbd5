"""From a text as people paste it to clean text and codes."""

import dataclasses
import itertools
import unicodedata
from collections.abc import Callable, Iterable

import regex

from t2t_keras.config.direction import Direction
from t2t_keras.text.icu import find_choices
from t2t_keras.text.placeholders import find_code, find_placeholders
from t2t_keras.text.punctuation import PROSE_SIGNS
from t2t_keras.text.segments import Code, Role, Segment, joined
from t2t_keras.text.sentences import LIST_MARKER
from t2t_keras.text.tags import find_tags

WRAPPED_LENGTH = 40  # A line that is shorter ends because its text does.

# Soft hyphens, direction marks and spaces of no width. The joiners spell Persian and Indic words.
INVISIBLE = regex.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
SPACES = regex.compile("[\xa0\u2000-\u200a\u202f\u205f\u2581]")
_LIGATURES = regex.compile("[\ufb00-\ufb06]")
LINE_ENDS = r"\t-\r\x1c-\x1e\x85\u2028\u2029"
_BREAK = regex.compile(rf"((?<! ) *+[{LINE_ENDS}][ {LINE_ENDS}]*)")
WRAP = regex.compile(r" *\r?\n[ \t]*")
WORD = regex.compile(
    r"[\pL\d]{1,2}\p{No}+"  # As m² is.
    r"|[\p{Latin}\p{Greek}\p{Cyrillic}\pM]+|(?:[\p{Lo}\p{Lm}]\pM*)+|\d+|\S"
)


class Parser:
    """`unspellable` gives the characters of some texts that the model has no piece for."""

    def __init__(
        self,
        unspellable: Callable[[Iterable[str]], list[str]] = lambda texts: [],
        tags: str = "",
        ignored_tags: Iterable[str] = (),
        direction: Direction | None = None,
    ) -> None:
        self.direction = direction or Direction()
        self.unspellable, self.tags, self.ignored = unspellable, tags, frozenset(ignored_tags)
        self._seen, self._doubtful = set(" "), set[str]()

    def __call__(self, segment: Segment) -> Segment:
        """The segment's own codes stay, and those in its text join them."""
        return joined(self._within(find_choices(segment, self.direction)))

    def _within(self, segment: Segment) -> Segment:
        if not self.tags:  # Else a tag in a code span would part its two backticks.
            segment = [x for s in segment for x in (find_code(s) if isinstance(s, str) else [s])]
        items: Segment = []
        # A tag in the text finds no partner beyond one of the document's own spans.
        runs = (list(run) for _, run in itertools.groupby(segment, _is_span_end))
        for item in (x for run in runs for x in find_tags(run, self.tags, self.ignored)):
            if isinstance(item, str):
                items += self._in_text(item)
                continue
            if item.parts:
                parts = [p if isinstance(p, str) else joined(self._within(p)) for p in item.parts]
                item = dataclasses.replace(item, parts=parts)
            items.append(item)
        return items

    def _in_text(self, text: str) -> Segment:
        segment: Segment = [unicodedata.normalize("NFC", INVISIBLE.sub("", text))]
        for find in (_find_breaks, find_placeholders, self._find_unspellable):
            segment = joined(x for s in segment for x in (find(s) if isinstance(s, str) else [s]))
        return segment

    def _find_unspellable(self, text: str) -> Segment:
        """The whole word, as a name with one letter masked would be mangled."""
        text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = SPACES.sub(" ", text)
        for character in set(text) - self._seen:
            self._seen.add(character)
            if character not in PROSE_SIGNS and self.unspellable([character]):
                self._doubtful.add(character)
        if self._doubtful.isdisjoint(text):
            return [text]
        segment: Segment = []
        done = 0
        marker = LIST_MARKER.match(text, len(text) - len(text.lstrip()))
        if marker and not self._doubtful.isdisjoint(marker[0]):
            segment, done = [Code(Role.BREAK, text[: marker.end()])], marker.end()
        for word in WORD.finditer(text, done):
            if not self._doubtful.isdisjoint(word[0]) and self.unspellable([word[0]]):
                segment += [text[done : word.start()], Code(Role.WORD, word[0])]
                done = word.end()
        return [*segment, text[done:]]


def _is_span_end(item: str | Code) -> bool:
    return isinstance(item, Code) and item.role in (Role.OPEN, Role.CLOSE)


def _find_breaks(text: str) -> Segment:
    """A long line that ends no sentence may be wrapped. A small letter or a comma shows that it is.

    Then so are the lines beside it, where the next word may be a name.
    """
    pieces = _BREAK.split(text)
    places = range(1, len(pieces), 2)
    open_ends = {at for at in places if _may_be_wrapped(*pieces[at - 1 : at + 2])}
    sure = {at for at in open_ends if pieces[at + 1][0].islower() or pieces[at - 1][-1] == ","}
    segment: Segment = list(pieces)
    for at in places:
        goes_on = at in open_ends and not sure.isdisjoint((at - 2, at, at + 2))
        segment[at] = Code(Role.SPACE if goes_on else Role.BREAK, pieces[at])
    return segment


def _may_be_wrapped(before: str, space: str, after: str) -> bool:
    is_open = len(before) >= WRAPPED_LENGTH and before[-1] not in ".!?:"
    return is_open and after[:1].isalpha() and bool(WRAP.fullmatch(space))
