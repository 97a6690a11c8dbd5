"""A sentence's candidate translations, and the choice among them."""

import dataclasses
import enum
from typing import NamedTuple

from t2t_keras.text import checks, mending
from t2t_keras.text.copies import plain_words
from t2t_keras.text.glossary import Term
from t2t_keras.text.likeness import words_of
from t2t_keras.text.masks import Counts
from t2t_keras.text.punctuation import with_ending_of
from t2t_keras.translation.guide import Guide

# How much each fault counts against a candidate. What can be put in afterwards counts least.
WEIGHTS = {
    checks.LOOP: 32,
    checks.LIMIT: 32,
    checks.SHORT: 32,
    checks.LONG: 32,
    checks.UNCOVERED: 16,
    checks.NUMBERS: 12,
    checks.PLACEHOLDER: 6,
    checks.UNSPELT: 4,
    checks.SIGNS: 3,
    checks.TERM: 2,
    checks.UNCHANGED: 0,
    checks.PARTLY_UNCHANGED: 0,
}
# Languages share many words, so a copy is no sure fault. Each copied word costs this much score.
COPIED_WORD_COST = 1.1
NEARLY_AS_LIKELY = 1.5  # A difference of scores.
SURE_WORD = -1.5  # A single word with a lower score is a guess, and mostly worse than the copy.


class Way(enum.Enum):
    """How a candidate was made."""

    PLAIN = "The model translated the sentence."
    PRIMED = "It translated the sentence after a near pair of the memory."
    PRIMED_TWICE = "It translated the sentence after two pairs."
    REPAIR = "It went on from the start of a close pair's translation."
    TERMS = "It got the sentence with the memory's terms written into it."
    AGAIN = "It got the sentence in another form, after a check had failed."
    MEMORY = "The memory has the sentence, but for its case, its final stop or its codes."


class Candidate(NamedTuple):
    text: str
    score: float
    flags: tuple[str, ...] = ()
    way: Way = Way.AGAIN


@dataclasses.dataclass
class Sentence:
    source: str  # With masks, and not in capitals.
    terms: list[Term]
    has_codes: bool  # Then its translation may make up no syntax.
    counts: Counts
    guide: Guide | None = None
    first_found: list[Candidate] = dataclasses.field(default_factory=list)  # With repeats.
    candidates: list[Candidate] = dataclasses.field(default_factory=list)
    is_covered_by: dict[str, bool] = dataclasses.field(default_factory=dict)  # Those looked at.

    def add(self, candidate: Candidate) -> None:
        if self.has_codes:
            text = mending.without_syntax(self.source, candidate.text) or self.source
            candidate = candidate._replace(text=text)
        self.candidates.append(candidate)

    def checked(self, candidate: Candidate) -> Candidate:
        text = candidate.text
        if candidate.way is Way.MEMORY:
            return candidate
        flags = [*candidate.flags, *checks.faults(self.source, text)]
        flags += [checks.PLACEHOLDER] * bool(mending.wrong_masks(self.source, text))
        flags += [checks.TERM] * bool(self.missing_terms(text))
        flags += [checks.UNCOVERED] * (not self.is_covered_by.get(text, True))
        if checks.COPIES.intersection(flags) and self._is_copy_wanted(text):
            flags = [flag for flag in flags if flag not in checks.COPIES]
        return candidate._replace(flags=tuple(dict.fromkeys(flags)))

    def best(self) -> Candidate:
        first = self.checked(self.candidates[0])
        return first if not (first.flags or self._weight(first)) else self.ranked()[0]

    def ranked(self) -> list[Candidate]:
        """Those with the least faults first. Equal ones stay in the model's order."""
        checked = list(map(self.checked, self.candidates))
        ranked = sorted(checked, key=self._weight)
        if checks.COPIES.intersection(ranked[0].flags):
            ranked.sort(key=lambda each: (self._weight(each), -self._score_beside_copy(each)))
        return ranked

    def missing_terms(self, text: str) -> int:
        return sum(not term.is_used_in(text) for term in self.terms)

    def _weight(self, candidate: Candidate) -> int:
        counts = {
            checks.PLACEHOLDER: mending.wrong_masks(self.source, candidate.text),
            checks.TERM: self.missing_terms(candidate.text),
        }
        has_other_ending = with_ending_of(self.source, candidate.text) != candidate.text
        weights = (WEIGHTS[flag] * (counts.get(flag) or 1) for flag in candidate.flags)
        rivals = (x.text for x in self.candidates if x.score > candidate.score - NEARLY_AS_LIKELY)
        lacks_words = checks.lacks_words_of(self.source, candidate.text, rivals)
        return sum(weights) + (has_other_ending and self.source.endswith("?")) + lacks_words

    def _score_beside_copy(self, candidate: Candidate) -> float:
        words = len(plain_words(self.source))
        is_guess = words == 1 and candidate.score < SURE_WORD
        untranslated = words if is_guess else checks.count_untranslated(self.source, candidate.text)
        return candidate.score - COPIED_WORD_COST * untranslated

    def _is_copy_wanted(self, text: str) -> bool:
        """Whether the glossary or the memory leaves each copied word as it is."""
        blanks = [term._replace(target=" ") for term in self.terms]
        words = plain_words(mending.with_terms_in_source(self.source, blanks))
        copied = set(words).intersection(words_of(text.casefold()))
        return all(self.guide and self.guide.is_near and self.guide.keeps(x) for x in copied)
