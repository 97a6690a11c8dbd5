"""How likely a translation is to be good: a logistic regression on what was seen in making it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from t2t_keras.text.likeness import words_of
from t2t_keras.text.segments import Judgement
from t2t_keras.translation.candidates import Candidate, Sentence, Way
from t2t_keras.translation.ranking import agreement, votes_for

PRIOR_STRENGTH = 10.0  # About how many examples it takes to move a weight.
DOUBT = -0.4  # A sign is named where it lowers the log odds by this much against a usual text.


class Evidence(NamedTuple):
    score: float  # The model's for its own best text, for each word.
    agreement: float
    length: float  # The logarithm of the source's words. One word has no context.
    is_flagged: float
    nearness: float = 0.0  # This and the rest come from a memory.
    known_share: float = 0.0
    recall: float = 0.0
    precision: float = 0.0
    constant: float = 1.0


USUAL = Evidence(-0.7, 0.75, 1.2, 0.0, 0.65, 0.9, 0.45, 0.45)
DOUBTS = {
    "score": "the model is unsure",
    "agreement": "the candidates disagree",
    "length": "it has little context",
    "nearness": "the memory has nothing near it",
    "known_share": "it has words that the memory lacks",
    "recall": "it differs from the memory's wording",
    "precision": "it differs from the memory's wording",
}


@dataclasses.dataclass(frozen=True)
class Confidence:
    weights: Evidence

    def of(self, evidence: Evidence) -> float:
        return float(_sigmoid(np.dot(self.weights, evidence)))

    def doubts(self, evidence: Evidence) -> tuple[str, ...]:
        """What speaks against the translation, the weightiest first."""
        effects = np.multiply(self.weights, np.subtract(evidence, USUAL))
        ranked = sorted(zip(effects, Evidence._fields, strict=True))
        found = (DOUBTS.get(name) for effect, name in ranked if effect < DOUBT)
        return tuple(dict.fromkeys(filter(None, found)))

    def fitted(self, examples: Sequence[Evidence], are_good: Sequence[bool]) -> Self:
        """By Newton's method, with these weights as the prior."""
        rows, prior = np.array(examples).reshape(-1, len(self.weights)), np.array(self.weights)
        # The constant moves freely, as projects differ most in how many texts are good.
        stiffness = np.diag([PRIOR_STRENGTH] * (len(prior) - 1) + [1.0])
        weights = prior
        for _ in range(20):
            chances = _sigmoid(rows @ weights)
            gradient = rows.T @ (chances - np.array(are_good)) + stiffness @ (weights - prior)
            curvature = (rows.T * chances * (1 - chances)) @ rows + stiffness
            weights = weights - 0.5 * np.linalg.solve(curvature, gradient)
        return type(self)(Evidence(*weights.tolist()))


# Fitted with t5-small on the catalogues of four projects.
WITHOUT_MEMORY = Confidence(Evidence(0.8, 3.0, 0.8, -1.0, constant=-1.0))
WITH_MEMORY = Confidence(Evidence(0.5, 3.0, 0.8, -1.0, 1.0, 0.5, 2.0, 2.0, constant=-3.0))


def evidence_for(sentence: Sentence, chosen: Candidate) -> Evidence:
    words = max(1, len(words_of(sentence.source)))
    found = sentence.first_found or sentence.candidates
    evidence = Evidence(
        found[0].score / math.sqrt(words),
        agreement(chosen.text, votes_for(found)),
        math.log(words),
        bool(chosen.flags),
    )
    if not (guide := sentence.guide):
        return evidence
    _, recall, precision = guide.wording(chosen.text)
    return evidence._replace(
        nearness=guide.nearness, known_share=guide.known_share, recall=recall, precision=precision
    )


def judged(sentence: Sentence, chosen: Candidate, evidence: Evidence) -> Judgement:
    guide = sentence.guide
    model = guide.memory.calibration or WITH_MEMORY if guide else WITHOUT_MEMORY
    judgement = Judgement(model.of(evidence), "model", model.doubts(evidence))
    if not guide or not guide.is_near:
        return judgement
    match = guide.same_sentence() or guide.matches[0]
    origin = "memory" if chosen.way is Way.MEMORY else "guided"
    return judgement._replace(origin=origin, nearest=match.message[:2])


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
