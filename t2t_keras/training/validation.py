"""Scoring a model in training on its dev or test set, in each of its directions."""

import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf

from t2t_keras.base.figures import to_png
from t2t_keras.config.tasks import MAIN_SCORES
from t2t_keras.corpus.pairs import Pair
from t2t_keras.engines.tensorflow import TensorFlowEngine
from t2t_keras.evaluation.metrics import measure
from t2t_keras.evaluation.outputs import run_test_set
from t2t_keras.evaluation.perplexity import cross_entropy, perplexity
from t2t_keras.evaluation.pictures import draw_attention
from t2t_keras.evaluation.tasks import final_scores
from t2t_keras.model.weights import assign_variables, named_variables
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.runs import Outputs
from t2t_keras.storage.trained import ModelInfo, TrainedModel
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

    def score(self, metric: str) -> tuple[float, Scores]:
        """And that of each direction, if there are several."""
        scores = [
            measure(metric, outputs, references, info.target_lang)
            for info, outputs, references in self._each()
        ]
        return statistics.fmean(scores), self._named(scores)

    def final_scores(self, metric: str) -> tuple[Scores, str, dict[str, Scores]]:
        """With their signature, and those of each direction if there are several."""
        found = (final_scores(*each, metric) for each in self._each())
        scores, signatures = zip(*found, strict=True)
        means = {name: statistics.fmean(each[name] for each in scores) for name in scores[0]}
        return means, " and ".join(dict.fromkeys(signatures)), self._named(scores)

    def _each(self) -> list[tuple[ModelInfo, list[str], list[str]]]:
        """For each direction, its model's info, its outputs and its references."""
        found = zip(self.translators, self._outputs, strict=True)
        return [(each.trained.info, own.outputs, own.references) for each, own in found]

    def _named(self, scores: Sequence[Any]) -> dict[str, Any]:
        return dict(zip(self.names, scores, strict=True)) if len(scores) > 1 else {}


class Validation(NamedTuple):
    perplexity: float
    score: float  # By --metric.
    samples: list[tuple[str, str, str]]  # Source, translation, reference.
    picture: bytes | None = None  # A PNG of attention.
    directions: Mapping[str, float] = {}  # The score of each, if there are several.
    other_scores: Mapping[str, float] = {}  # The task's own, if --metric is another.


class Translators:
    """One model serves all validations and tests of a run, as each takes long to build and trace.

    It is outside the strategy, so that one worker can use it alone.
    """

    def __init__(self) -> None:
        self.engine: TensorFlowEngine | None = None

    def of(self, trained: TrainedModel) -> Translator:
        """Those that it gave earlier get these weights too."""
        trained = trained.with_decoding(engine="tensorflow")
        if self.engine:
            assign_variables(named_variables(self.engine.models[0]), trained.weights)
        else:
            self.engine = TensorFlowEngine(trained)
        # The model has the weights now, and a second copy of them would only take memory.
        self.engine.trained = dataclasses.replace(trained, weights={})
        return Translator(self.engine.trained, self.engine.with_settings_of(self.engine.trained))

    def greedy(self, trained: TrainedModel) -> Translator:
        """Greedy search ranks checkpoints as a beam does, in a fraction of the time."""
        batch_size = trained.info.decoding.batch_size * trained.info.decoding.beam_size
        return self.of(trained.with_decoding(beam_size=1, batch_size=batch_size))

    def release(self) -> None:
        self.engine = None


class Validator:
    def __init__(self, translator: Translator, sets: list[list[Pair]], metric: str) -> None:
        self.translator, self.sets, self.metric = translator, sets, metric
        self.pictured = _pair_to_picture(translator.trained, sets[0])

    def __call__(self, weights: Mapping[str, tf.Variable]) -> Validation:
        for name, variable in named_variables(self.translator.model).items():
            variable.assign(weights[name].numpy())
        trial = Trial(self.translator, self.sets, tries_again=False)
        sources, references, outputs = trial.outputs()
        attention = self.pictured and trial.translators[0].attention(*self.pictured)
        score, directions = trial.score(self.metric)
        others = {MAIN_SCORES[self.translator.trained.info.task]} - {self.metric}
        return Validation(
            perplexity(trial.cross_entropy()),
            score,
            list(zip(sources, outputs, references, strict=True))[:SAMPLES],
            to_png(draw_attention(attention), dpi=72) if attention else None,
            directions,
            {name: trial.score(name)[0] for name in others},
        )


def _pair_to_picture(trained: TrainedModel, pairs: list[Pair]) -> Pair | None:
    """A short one. With its reference, every validation's picture has the same labels."""
    trained = next(iter(in_each_direction(trained).values()))
    sizes = (max(map(len, ids)) for ids in encode_pairs(pairs, trained.vocabularies))
    most = min(4 * PICTURED_PIECES, trained.info.max_length)
    fitting = [(size, pair) for size, pair in zip(sizes, pairs, strict=True) if size <= most]
    return min(fitting, key=lambda each: abs(each[0] - PICTURED_PIECES))[1] if fitting else None
