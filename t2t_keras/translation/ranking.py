"""The order of a guided sentence's candidates, before the checks have their say."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from t2t_keras.text.likeness import likeness
from t2t_keras.translation.candidates import Candidate, Way
from t2t_keras.translation.guide import Guide


class Merits(NamedTuple):
    score: float  # The model's, as it was asked.
    votes: float  # Of the searches that found this very text.
    agreement: float  # With the other candidates.
    shortness: float  # Beside the model's own best. It shows a lost word.
    is_guided: float  # The model saw a pair or a term of the memory.
    is_repair: float
    likeness: float  # This and the next two are the memory's `Wording`.
    recall: float
    precision: float


# Fitted on the catalogues of four projects, each as its own memory.
WEIGHTS = Merits(1.0, 2.5, 1.0, -5.0, 2.5, -1.8, 17.0, 9.0, 8.0)


def in_order(guide: Guide, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first, and without those that a near pair has misled."""
    merits = merits_of(guide, candidates)
    return sorted(merits, key=lambda each: -np.dot(WEIGHTS, merits[each]))


def merits_of(guide: Guide, candidates: Sequence[Candidate]) -> dict[Candidate, Merits]:
    plain = [each.text for each in candidates if each.way is Way.PLAIN]
    usable = [
        each
        for each in candidates
        if each.text == plain[0] or not guide.is_misled(each.text, plain)
    ]
    votes = votes_for(usable)
    merits = {}
    for text in votes:
        equals = [each for each in usable if each.text == text]
        ways = {each.way for each in equals}
        merits[equals[0]] = Merits(
            max(each.score for each in equals),
            votes[text],
            agreement(text, votes),
            max(0, math.log(len(plain[0]) / len(text))),
            not ways.isdisjoint({Way.PRIMED, Way.PRIMED_TWICE, Way.TERMS}),
            ways == {Way.REPAIR},
            *guide.wording(text),
        )
    return merits


def votes_for(candidates: Sequence[Candidate]) -> dict[str, float]:
    """Each search gives its best text 1, its second a half, and so on."""
    ranks: Counter[Way] = Counter()
    votes: dict[str, float] = {}
    for each in candidates:
        ranks[each.way] += 1
        votes[each.text] = votes.get(each.text, 0) + 1 / ranks[each.way]
    return votes


def agreement(text: str, votes: dict[str, float]) -> float:
    total = sum(vote * likeness(text, other) for other, vote in votes.items())
    return total / sum(votes.values())
