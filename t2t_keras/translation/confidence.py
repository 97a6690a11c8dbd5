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


class Evidence(NamedTuple):
    score: float  # The model's for its own best text, over the root of the source's words.
    agreement: float  # Of the candidates.
    length: float  # Its logarithm. A short text has little context.
    is_flagged: float
    is_from_memory: float = 0.0
    nearness: float = 0.0  # Of the nearest pair.
    source_coverage: float = 0.0  # By the near pairs.
    target_coverage: float = 0.0
    likeness: float = 0.0  # This and the next are of the memory's `Wording`.
    recall: float = 0.0
    constant: float = 1.0


@dataclasses.dataclass(frozen=True)
class Confidence:
    weights: Evidence

    def of(self, evidence: Evidence) -> float:
        return float(_sigmoid(np.dot(self.weights, evidence)))

    def fitted(self, examples: Sequence[Evidence], are_good: Sequence[bool]) -> Self:
        """With these weights as the prior."""
        rows, prior = np.array(examples).reshape(-1, len(self.weights)), np.array(self.weights)
        # The constant moves freely, as projects differ most in how many texts are good.
        stiffness = np.diag([PRIOR_STRENGTH] * (len(prior) - 1) + [1.0])
        # No loss curves more than this, so no step overshoots (Böhning and Lindsay 1988).
        inverse_curvature = np.linalg.inv(rows.T @ rows / 4 + stiffness)
        weights = prior
        for _ in range(300):
            errors = _sigmoid(rows @ weights) - np.array(are_good)
            weights = weights - inverse_curvature @ (
                rows.T @ errors + stiffness @ (weights - prior)
            )
        return type(self)(Evidence(*weights.tolist()))


# Fitted with t5-small on the catalogues of four projects.
WITHOUT_MEMORY = Confidence(Evidence(1.3, 2.1, 0.5, -1.3, constant=-0.9))
WITH_MEMORY = Confidence(Evidence(0.9, 0.9, 0.4, -1.2, -1.8, -3.1, -1.6, 1.8, 2.6, 1.9, 0.3))


def evidence_for(sentence: Sentence, chosen: Candidate) -> Evidence:
    found = sentence.first_found or sentence.candidates
    evidence = Evidence(
        found[0].score / math.sqrt(max(1, len(words_of(sentence.source)))),
        agreement(chosen.text, votes_for(found)),
        math.log(len(chosen.text)),
        bool(chosen.flags),
    )
    if not (guide := sentence.guide):
        return evidence
    from_memory = chosen.way is Way.MEMORY, guide.nearness, *guide.coverage(chosen.text)
    return Evidence(*evidence[:4], *from_memory, *guide.wording(chosen.text)[:2])


def judged(sentence: Sentence, evidence: Evidence) -> Judgement:
    guide = sentence.guide
    model = (guide.memory.calibration or WITH_MEMORY) if guide else WITHOUT_MEMORY
    doubts = {
        "the model is unsure": evidence.score < -1.2,
        "the candidates disagree": evidence.agreement < 0.6,
        "the memory has few of its words": guide and evidence.source_coverage < 0.6,
        "the memory uses other words": evidence.target_coverage < evidence.source_coverage - 0.3,
    }
    judgement = Judgement(model.of(evidence), "model", tuple(x for x in doubts if doubts[x]))
    if not guide or not guide.is_near:
        return judgement
    match = guide.same_sentence() or guide.matches[0]
    origin = "memory" if evidence.is_from_memory else "guided"
    return judgement._replace(origin=origin, nearest=match.message[:2])


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
