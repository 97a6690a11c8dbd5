"""A model in training on its dev or test set, in each of its directions."""

import statistics
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from t2t_keras.corpus.pairs import Pair
from t2t_keras.evaluation.outputs import run_test_set
from t2t_keras.evaluation.perplexity import cross_entropy
from t2t_keras.evaluation.tasks import final_scores, main_score
from t2t_keras.storage.directions import in_each_direction
from t2t_keras.storage.runs import Outputs
from t2t_keras.translation.translator import Translator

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
        self.translators = [Translator(t, engine.in_direction(t)) for t in directed.values()]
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
