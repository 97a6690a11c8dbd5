"""What a memory says about one sentence: its near pairs, and which candidate has their wording."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from t2t_keras.text.casing import is_in_capitals
from t2t_keras.text.likeness import likeness, stem, trigrams, words_of
from t2t_keras.text.masks import Mask
from t2t_keras.translation.memory import PART_OF_COMPOUND, Match, Memory, Name

NEAR = 0.4  # The likeness from which a pair guides a sentence.
CLOSE = 0.5  # And from which the start of its translation may stay.
COMPARED = 4  # Near pairs whose translations a candidate is compared with.
LEAST_GAIN, OTHER_LETTERS_COST = 2, 0.15  # For a second example, in trigrams.
LONGEST_SHORTENED = 4  # Letters of a word whose dot is no full stop, as in "No."

_ENDING = regex.compile(r"(?r)[ .:…]*$")
# By itself after a determiner. A verb or a part of a compound has no term that can be copied in.
_ENGLISH_NOUN = regex.compile(
    r"(?i)(?<=\b(?:the|an?|this|these|no|all|your|new) )\pL{4,}\b"
    r"(?! (?!(?:of|to|in|for|from|with|is|are|was|has)\b)\pL)"
)
_INNER_STOP = regex.compile(r"[.!?] \S")
_RARE_SIGN = regex.compile(r"[\p{S}§¶†‡]")
_ABBREVIATION = regex.compile(r"(\b\p{Lu}{2,}\b)")


class Wording(NamedTuple):
    """How far a candidate speaks as the memory does."""

    likeness: float  # To the translations of the nearest pairs.
    recall: float  # Of the words with which the memory translates the source's.
    precision: float  # Of its own words, among those.


class Guide:
    def __init__(self, memory: Memory, source: str, name: Name) -> None:
        self.memory, self.source = memory, source
        self.words = words_of(source)
        self.stems = [stem(word) for word in self.words]
        self.matches = [_with_masks_of(source, each) for each in memory.nearest(source, name)]
        self.nearness = self.matches[0].likeness if self.matches else 0.0

    @property
    def is_near(self) -> bool:
        return self.nearness >= NEAR

    def coverage(self, text: str) -> tuple[float, float]:
        """How much of the source the near pairs' sources have, and of `text` their targets."""
        sources, targets = [x.source for x in self.matches], [x.target for x in self.matches]
        return _share_in(self.source, sources), _share_in(text, targets)

    def same_sentence(self) -> Match | None:
        """A pair whose source differs in case, in its final stop or in its codes alone."""
        return next((each for each in self.matches if _is_same(each, self.source)), None)

    def examples(self) -> list[Match]:
        """The nearest pair, and the one that has most of what that lacks.

        Neither is much longer than the source, as the model has to read them too. Nor is it one
        word, after which a model translates word by word.
        """
        longest = max(60, 2 * len(self.source))
        fitting = [
            x
            for x in self.matches
            if len(x.source) < longest and " " in x.source and not is_in_capitals(x.source)
        ]
        if not fitting or fitting[0].likeness < NEAR:
            return []
        ours = trigrams(self.source)
        lacking = ours - trigrams(fitting[0].source)

        def gain(match: Match) -> float:
            theirs = trigrams(match.source)
            return len(lacking & theirs) - OTHER_LETTERS_COST * len(theirs - ours)

        second = max(fitting, key=gain)
        return [fitting[0], second] if gain(second) >= LEAST_GAIN else fitting[:1]

    def shared_start(self) -> str:
        """Of a close pair's translation, the words that translate what the two sources share."""
        if self.nearness < CLOSE:
            return ""
        match, words = self.matches[0], []
        if match.source.casefold().split()[0] != self.source.casefold().split()[0]:
            return ""
        theirs = {stem(word) for word in words_of(match.source)}
        shared, gone = theirs.intersection(self.stems), theirs.difference(self.stems)
        for word in match.target.split():
            each = stem("".join(words_of(word)))
            if self._strength(each, gone) >= self._strength(each, shared):
                break
            words.append(word)
        return " ".join(words).rstrip(".:…")

    def with_terms_missing_in(self, text: str) -> str:
        """The source, with the memory's term for each noun where `text` has another."""

        def term(word: regex.Match[str]) -> str:
            found = self.memory.term_for(word[0])
            return found if found and stem(found) not in text.casefold() else word[0]

        return _ENGLISH_NOUN.sub(term, self.source)

    def is_misled(self, text: str, plain: Sequence[str]) -> bool:
        """Whether a guided candidate has a near pair's meaning in place of the source's.

        Such a text is fluent and scores well: "was updated" for "was deleted". `plain` are the
        model's own translations.
        """
        own = " ".join(plain).casefold()
        if len(_INNER_STOP.findall(text)) > len(_INNER_STOP.findall(plain[0])):
            return True  # It has translated the example again.
        # A sign that the model cannot read in an example comes out as another.
        if any(sign not in own + self.source for sign in _RARE_SIGN.findall(text)):
            return True
        for match in self.matches:
            alike = likeness(text, match.target)
            if _bare(text) == _bare(match.target) or alike > max(0.85, match.likeness + 0.1):
                return True
        stems = {stem(word) for word in words_of(text)}
        for match in {self.matches[0], *self.examples()}:
            theirs = {stem(word) for word in words_of(match.source)}
            gone, added = theirs.difference(self.stems), set(self.stems) - theirs
            taken = stems.intersection(map(stem, words_of(match.target)))
            new = set(words_of(text.casefold())).difference(words_of(match.target.casefold()))
            if _has_content(added) and not _has_content(new):
                return True
            says_added = any(
                len(x) > 3 and (x in own or self._strength(x, added)) for x in stems - taken
            )
            for each in (each for each in taken if each not in own):
                for_gone, for_ours = self._strength(each, gone), self._strength(each, self.stems)
                # Of words that the memory has only in this pair, any may be the one for `each`.
                if for_gone > for_ours or for_gone == for_ours > 0 and added and not says_added:
                    return True
        return False

    def wording(self, text: str) -> Wording:
        stems, folded = [stem(word) for word in words_of(text)], text.casefold()
        found = set(stems)

        def is_used(each: str) -> bool:
            return each in found or len(each) >= PART_OF_COMPOUND and each in folded

        recalled = (
            len(word) * max((x for each, x in renderings.items() if is_used(each)), default=0)
            for word, renderings in zip(
                self.words, map(self.memory.renderings, self.stems), strict=True
            )
        )
        return Wording(
            sum(x.likeness**2 * likeness(text, x.target) for x in self.matches[:COMPARED]),
            sum(recalled) / max(1, sum(map(len, self.words))),
            sum(self._strength(each, self.stems) for each in stems) / max(1, len(stems)),
        )

    def keeps(self, word: str) -> bool:
        """Whether the near pairs mostly leave this word, in small letters, untranslated."""
        having = [x.target for x in self.matches if word in words_of(x.source.casefold())]
        return 2 * sum(word in words_of(each.casefold()) for each in having) > len(having)

    def _strength(self, target_stem: str, source_stems: Sequence[str] | set[str]) -> float:
        strengths = (self.memory.renderings(each).get(target_stem, 0) for each in source_stems)
        return max(strengths, default=0)


def with_ending_for(source: str, match: Match) -> str:
    """The pair's translation, with the final stop or colon of `source` for its own."""
    ours, theirs = _ENDING.search(source), _ENDING.search(match.source)
    assert ours and theirs
    if ours[0] == theirs[0]:
        return match.target
    is_replaced = theirs[0] or ours[0].startswith(".")
    return (_ENDING.sub("", match.target) if is_replaced else match.target) + ours[0]


def _has_content(words: set[str]) -> bool:
    """Articles and prepositions are shorter."""
    return any(len(word) > 3 for word in words)


def _share_in(text: str, others: Sequence[str]) -> float:
    ours = trigrams(text)
    return len(ours & set().union(*map(trigrams, others))) / max(1, len(ours))


def _is_same(match: Match, source: str) -> bool:
    if sorted(Mask.all_in(match.target)) != sorted(Mask.all_in(source)):
        return False
    short = [x for x in (match.source, source) if len(x) <= LONGEST_SHORTENED + 1]
    if any(text.endswith(".") for text in short) and match.source[-1] != source[-1]:
        return False
    return _bare(match.source) == _bare(source)


def _bare(text: str) -> str:
    """Without its final stop and its case. IT is not "it"."""
    parts = _ABBREVIATION.split(" ".join(_ENDING.sub("", text).split()))
    return "".join(part if at % 2 else part.casefold() for at, part in enumerate(parts))


def _with_masks_of(source: str, match: Match) -> Match:
    """The pair's masks get the names of those in `source`, in their order."""
    names = dict(zip(Mask.all_in(match.source), Mask.all_in(source), strict=False))
    texts = (Mask.replace(x, lambda mask: str(names.get(mask, mask))) for x in match[1:3])
    return Match(match.likeness, next(texts), next(texts), match.message)
