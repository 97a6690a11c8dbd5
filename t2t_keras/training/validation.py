"""Scoring the weights in training on the dev set."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from t2t_keras.base.figures import to_png
from t2t_keras.corpus.pairs import Pair
from t2t_keras.evaluation.perplexity import perplexity
from t2t_keras.evaluation.pictures import draw_attention
from t2t_keras.model.weights import named_variables
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.training.trials import Trial
from t2t_keras.translation.translator import Translator
from t2t_keras.vocabulary.vocabulary import encode_pairs

SAMPLES = 5
PICTURED_PIECES = 12


class Validation(NamedTuple):
    perplexity: float
    score: float  # BLEU, or a parser's F1.
    samples: list[tuple[str, str, str]]  # Source, translation, reference.
    picture: bytes | None = None  # A PNG of attention.
    directions: Mapping[str, float] = {}  # The score of each, if there are several.


class Validator:
    """Works on a copy of the model outside the strategy, so that one worker can do it alone."""

    def __init__(self, trained: TrainedModel, sets: list[list[Pair]]) -> None:
        built: Any = greedy_translator(trained).engine
        # The model has the weights now, and a second copy of them would only take memory.
        built.trained = dataclasses.replace(built.trained, weights={})
        self.translator, self.sets = Translator(built.trained, built), sets
        self.pictured = _pair_to_picture(trained, sets[0])

    def __call__(self, weights: Mapping[str, tf.Variable]) -> Validation:
        for name, variable in named_variables(self.translator.model).items():
            variable.assign(weights[name].numpy())
        trial = Trial(self.translator, self.sets, tries_again=False)
        sources, references, outputs = trial.outputs()
        attention = self.pictured and trial.translators[0].attention(*self.pictured)
        score, directions = trial.main_score()
        return Validation(
            perplexity(trial.cross_entropy()),
            score,
            list(zip(sources, outputs, references, strict=True))[:SAMPLES],
            to_png(draw_attention(attention), dpi=72) if attention else None,
            directions,
        )


def greedy_translator(trained: TrainedModel) -> Translator:
    """Greedy search ranks checkpoints as a beam does, in a fraction of the time."""
    batch_size = trained.info.decoding.batch_size * trained.info.decoding.beam_size
    return Translator(
        trained.with_decoding(beam_size=1, batch_size=batch_size, engine="tensorflow")
    )


def _pair_to_picture(trained: TrainedModel, pairs: list[Pair]) -> Pair | None:
    """A short one. With its reference, every validation's picture has the same labels."""
    trained = next(iter(in_each_direction(trained).values()))
    sizes = (max(map(len, ids)) for ids in encode_pairs(pairs, trained.vocabularies))
    most = min(4 * PICTURED_PIECES, trained.info.max_length)
    fitting = [(size, pair) for size, pair in zip(sizes, pairs, strict=True) if size <= most]
    return min(fitting, key=lambda each: abs(each[0] - PICTURED_PIECES))[1] if fitting else None
