"""How well a model predicts reference translations."""

import numpy as np

from t2t_keras.corpus.pairs import Pair
from t2t_keras.data.records import encode_pairs
from t2t_keras.translation.translator import Translator


class CrossEntropy:
    """The mean -log p of a reference piece, end piece included, without label smoothing.

    Its exponential is the perplexity per piece, as in Table 3. Sides are cut at `max_length`.
    """

    def __init__(self, translator: Translator) -> None:
        self.engine, self.trained = translator.engine, translator.trained

    def __call__(self, pairs: list[Pair]) -> float:
        limit = self.trained.info.max_length
        encoded = encode_pairs(pairs, self.trained.vocabularies)
        cut = [(source[:limit], target[:limit]) for source, target in encoded]
        return -sum(self.engine.score(cut)) / sum(len(target) for _, target in cut)


def perplexity(cross_entropy: float) -> float:
    """Capped, so that a model that has diverged still gives a number that JSON can hold."""
    return float(np.exp(min(cross_entropy, 80.0)))
