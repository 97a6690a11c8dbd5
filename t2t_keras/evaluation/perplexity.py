"""How well a model predicts reference translations."""

import numpy as np

from t2t_keras.corpus.pairs import Pair
from t2t_keras.translation.scoring import likelihoods
from t2t_keras.translation.translator import Translator


def cross_entropy(translator: Translator, pairs: list[Pair]) -> float:
    """The mean -log p of a reference piece, end piece included, without label smoothing.

    Its exponential is the perplexity per piece, as in Table 3.
    """
    scored = list(likelihoods(translator.trained, translator.engine, pairs, warn=False))
    return -sum(each.log_probability for each in scored) / sum(each.pieces for each in scored)


def perplexity(cross_entropy: float) -> float:
    """Capped, so that a model that has diverged still gives a number that JSON can hold."""
    return float(np.exp(min(cross_entropy, 80.0)))
