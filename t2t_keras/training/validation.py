"""Scoring the weights in training on the dev set."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from t2t_keras.corpus.pairs import Pair
from t2t_keras.decoding.translator import Translator
from t2t_keras.evaluation.perplexity import CrossEntropy, perplexity
from t2t_keras.evaluation.scores import bleu
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.storage.weights import assign_variables, named_variables, read_variables

SAMPLES = 5


class Validation(NamedTuple):
    perplexity: float
    bleu: float
    samples: list[tuple[str, str, str]]  # Source, translation, reference.


class Validator:
    """Works on a copy of the model outside the strategy, so that one worker can do it alone."""

    def __init__(self, trained: TrainedModel, pairs: list[Pair]) -> None:
        self.pairs, self.target_lang = pairs, trained.info.target_lang
        # Greedy, which ranks checkpoints as a beam does in a fraction of the time.
        batch_size = trained.info.decoding.batch_size * trained.info.decoding.beam_size
        self.translator = Translator(trained.with_decoding(beam_size=1, batch_size=batch_size))
        self.cross_entropy = CrossEntropy(self.translator)

    def __call__(self, weights: Mapping[str, tf.Variable]) -> Validation:
        assign_variables(named_variables(self.translator.model), read_variables(weights))
        sources, references = map(list, zip(*self.pairs, strict=True))
        translations = [best.text for best, *_ in self.translator.stream(sources, warn=False)]
        return Validation(
            perplexity(self.cross_entropy(self.pairs)),
            bleu(translations, [references], self.target_lang),
            list(zip(sources, translations, references, strict=True))[:SAMPLES],
        )
