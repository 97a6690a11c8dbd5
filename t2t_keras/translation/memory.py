"""A translation memory: the pair for a text, the pairs near it, and the words that they use."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple, Self

from t2t_keras.config.direction import Direction
from t2t_keras.corpus.pairs import Message
from t2t_keras.text.likeness import likeness, stem, words_of
from t2t_keras.text.placeholders import find_placeholders, formats
from t2t_keras.text.plurals import forms_for
from t2t_keras.text.segments import Code, Role, Segment, joined, with_own_codes, written
from t2t_keras.text.tags import find_tags
from t2t_keras.translation.memory_index import Example, Index

RETRIEVED = 16  # Sentences from each index, for a sentence or for one of its words.
LONGEST_AMBIGUOUS = 3  # Words. A longer text means the same in any context.
PART_OF_COMPOUND = 5  # From this length, a stem also counts inside another word.
SURE, CLEAR_LEAD = 0.7, 0.1  # The strength of a term, and its lead over the next word.
ANY_KEY = "\0"  # Of a pair that fits each key as well as the key's own does.


class Name(NamedTuple):
    """What a file says of a message beside its text. A line of text has none of it."""

    sense: str | None = None  # As gettext's msgctxt tells a verb from a noun.
    key: str = ""
    plural_form: str = ""


class Match(NamedTuple):
    likeness: float
    source: str  # With masks.
    target: str
    message: Message  # As it was given.


class Memory:
    """Of two pairs that fit equally well, the later wins."""

    def __init__(
        self, indices: Sequence[Index], direction: Direction, left_out: Set[str] = frozenset()
    ) -> None:
        self.indices, self.direction = [index for index in indices if len(index)], direction
        self.calibration: Any = None  # A `Confidence`, once one has been fitted on these pairs.
        self._left_out = left_out
        self._has_many_forms = len(forms_for({"other": ""}, *direction)) > 2
        self.renderings = functools.lru_cache(maxsize=2**14)(self._renderings)

    @classmethod
    def of(cls, pairs: Mapping[str, str] | Iterable[Sequence[str]], direction: Direction) -> Self:
        listed = pairs.items() if isinstance(pairs, Mapping) else pairs
        messages = (Message(*pair) for pair in listed if pair[0].strip() and pair[1].strip())
        return cls([Index.build(messages, direction)], direction)

    def __bool__(self) -> bool:
        return bool(self.indices)

    def __add__(self, later: "Memory | None") -> "Memory":
        if not later:
            return self
        both = Memory([*self.indices, *later.indices], self.direction)
        both.calibration = self.calibration or later.calibration
        return both

    def without(self, sources: Set[str]) -> "Memory":
        return Memory(self.indices, self.direction, sources)

    def find(self, segment: Segment, name: Name | None = None) -> Segment | None:
        """The translation of this very text. It has to have each placeholder and code."""
        source, name = written(segment), name or Name()
        own = [item for item in with_own_codes(segment) if isinstance(item, Code)]
        found = self._preferred([index.with_source(source) for index in self.indices], name)
        for message in (example.message for example in found):
            is_other_form = self._has_many_forms and message.plural_form != name.plural_form
            if formats(message.target) != formats(source) or name.plural_form and is_other_form:
                continue
            before, _, after = source.partition(source.strip())
            if items := _with_codes(before + message.target.strip() + after, own):
                items = find_tags(items) if "<" in source else items
                return joined(
                    x for s in items for x in (find_placeholders(s) if isinstance(s, str) else [s])
                )
        return None

    def has_uncut(self, line: str) -> bool:
        """Whether it has this line only whole, as where two sentences were translated as one."""
        return any(x.source == line for index in self.indices for x in index.with_source(line))

    def nearest(self, sentence: str, name: Name) -> list[Match]:
        """For a sentence with masks, the nearest first."""
        stems = set(map(stem, words_of(sentence)))
        found = [index.with_stems(stems, RETRIEVED) for index in self.indices]
        matches = (
            Match(likeness(sentence, source), source, target, message)
            for source, target, message, _ in self._preferred(found, name)
        )
        return sorted(matches, key=lambda match: -match.likeness)

    def _preferred(self, by_index: list[list[Example]], name: Name) -> list[Example]:
        """Those that can mean the same: first with the same key, then in the same context."""

        def fit(example: Example) -> tuple[bool, bool]:
            message = example.message
            has_key = bool(name.key) and message.key in (name.key, ANY_KEY)
            return has_key, message.sense == (name.sense or "")

        latest_first = [
            example
            for own in reversed(by_index)
            for example in sorted(own, key=lambda example: -example.number)
            if example.message.source not in self._left_out
            and may_mean_same(example.source, name.sense, example.message.sense)
        ]
        return sorted(latest_first, key=fit, reverse=True)

    def _renderings(self, source_stem: str) -> dict[str, float]:
        """The stems that translate it, each with the Dice coefficient of their sentences."""
        found = [x for index in self.indices for x in index.with_stems([source_stem], RETRIEVED)]
        targets = [x.target for x in found if x.message.source not in self._left_out]
        count = self.count("source", source_stem) - (len(found) - len(targets))
        stems = [set(map(stem, words_of(target))) for target in targets]
        folded = [target.casefold() for target in targets]
        renderings = {}
        for each in set().union(*stems):
            holders = folded if len(each) >= PART_OF_COMPOUND else stems
            together = count * sum(each in holder for holder in holders) / len(targets)
            renderings[each] = (
                2 * together / (count + max(together, self.count("target", each)) + 1)
            )
        return renderings

    def term_for(self, word: str) -> str:
        """The one word with which several pairs translate this very form of a noun, or ""."""
        ranked = sorted(self.renderings(stem(word)).items(), key=lambda each: -each[1])
        (best, strength), (_, second) = [*ranked, ("", 0.0), ("", 0.0)][:2]
        if strength < SURE or strength - second < CLEAR_LEAD:
            return ""
        found = [x for index in self.indices for x in index.with_stems([stem(word)], RETRIEVED)]
        found = [each for each in found if each.message.source not in self._left_out]
        # After the same word each time, as in "wish list", it is only a part of the term.
        sources = "\n".join(each.source for each in found).casefold()
        before = Counter(re.findall(rf"(\w{{4,}}) {re.escape(stem(word))}", sources))
        if max(before.values(), default=0) > max(1, len(found) / 2):
            return ""
        targets = {x.target for x in found if word.casefold() in words_of(x.source.casefold())}
        forms = Counter(x for target in targets for x in set(words_of(target)) if stem(x) == best)
        form, count = max(sorted(forms.items()), key=lambda each: each[1], default=("", 0))
        return form if count >= max(2, len(targets) / 2) else ""

    def count(self, side: str, word_stem: str) -> int:
        return sum(index.count(side, word_stem) for index in self.indices)


def may_mean_same(source: str, sense: str | None, other_sense: str) -> bool:
    return sense in (None, other_sense) or len(source.split()) > LONGEST_AMBIGUOUS


def _with_codes(text: str, codes: list[Code]) -> Segment | None:
    """None unless the text has each code once, and all but its variables in their order."""
    if not all(code.text for code in codes):
        return None
    spellings = sorted({code.text for code in codes}, key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, spellings))})", text) if codes else [text]
    if sorted(pieces[1::2]) != sorted(code.text for code in codes):
        return None
    segment: Segment = list(pieces)
    left = list(codes)
    for at in range(1, len(pieces), 2):
        segment[at] = left.pop([code.text for code in left].index(pieces[at]))
    in_order = [
        [x for x in each if isinstance(x, Code) and x.role is not Role.WORD]
        for each in (segment, codes)
    ]
    return joined(segment) if in_order[0] == in_order[1] else None
