"""Scoring a model in training on its dev or test set, in each of its directions."""

import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf

from t2t_keras.base.figures import to_png
from t2t_keras.corpus.pairs import Pair
from t2t_keras.evaluation.outputs import run_test_set
from t2t_keras.evaluation.perplexity import cross_entropy, perplexity
from t2t_keras.evaluation.pictures import draw_attention
from t2t_keras.evaluation.tasks import final_scores, main_score
from t2t_keras.model.weights import named_variables
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.runs import Outputs
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.translation.translator import Translator
from t2t_keras.vocabulary.vocabulary import encode_pairs

SAMPLES = 5
PICTURED_PIECES = 12

Scores = dict[str, float]


class Trial:
    """`sets` has the pairs of each direction. The score of several is the mean of theirs."""

    def __init__(
        self, translator: Translator, sets: Sequence[list[Pair]], tries_again: bool = True
    ) -> None:
        """A validation does without second tries, which a half-trained model needs everywhere."""
        engine: Any = translator.engine
        directed = in_each_direction(translator.trained)
        self.names, self.sets = list(directed), sets
        self.translators = [Translator(t, engine.with_settings_of(t)) for t in directed.values()]
        for each in self.translators:
            each.tries_again = tries_again

    @cached_property
    def _outputs(self) -> list[Outputs]:
        return list(map(run_test_set, self.translators, self.sets))

    def outputs(self) -> Outputs:
        """Of all directions, one after another."""
        return Outputs(*(sum(lists, []) for lists in zip(*self._outputs, strict=True)))

    def cross_entropy(self) -> float:
        pairs = zip(self.translators, self.sets, strict=True)
        return statistics.fmean(cross_entropy(translator, own) for translator, own in pairs)

    def main_score(self) -> tuple[float, Scores]:
        """And that of each direction, if there are several."""
        scores = self._each(main_score)
        return statistics.fmean(scores), self._named(scores)

    def final_scores(self) -> tuple[Scores, str, dict[str, Scores]]:
        """With their signature, and those of each direction if there are several."""
        scores, signatures = zip(*self._each(final_scores), strict=True)
        means = {name: statistics.fmean(each[name] for each in scores) for name in scores[0]}
        return means, " and ".join(dict.fromkeys(signatures)), self._named(scores)

    def _each(self, score: Any) -> list[Any]:
        found = zip(self.translators, self._outputs, strict=True)
        return [score(each.trained.info, own.outputs, own.references) for each, own in found]

    def _named(self, scores: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.names, scores, strict=True)) if len(scores) > 1 else {}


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
