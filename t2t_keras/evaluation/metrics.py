"""The score that `--metric` names, and a test of whether two systems differ in it."""

import math
from collections.abc import Sequence

import numpy as np

from t2t_keras.base import plugins
from t2t_keras.base.errors import UserError
from t2t_keras.evaluation import brackets, scores
from t2t_keras.evaluation.scores import Bootstrap

Texts = Sequence[str]

RESAMPLES, PARTS = 1000, 100


def measure(metric: str, outputs: Texts, references: Texts, language: str = "") -> float:
    """More is better."""
    if metric == "bleu":
        return scores.bleu(outputs, [references], language)
    if metric == "chrf":
        return scores.chrf(outputs, [references])
    if metric == "f1":
        return brackets.f1(outputs, references)
    function = plugins.find("metric", metric)
    fix = "make it a function from lists of outputs and references to one finite number."
    try:
        value = float(function(list(outputs), list(references)))
    except Exception as error:  # It is the user's code, which may raise anything.
        raise UserError(f"--metric={metric} fails with {plugins.cause(error)}: {fix}") from None
    if not math.isfinite(value):
        raise UserError(f"--metric={metric} gives {value}: {fix}")
    return value


def bootstrap(
    metric: str, systems: Sequence[Texts], references: Texts, language: str = ""
) -> list[Bootstrap]:
    """The paired test of each system's output against the first."""
    if metric in ("bleu", "chrf"):
        return scores.paired_bootstrap(systems, references, language, metric)
    # A metric may be too slow to score every resample. So parts of the test set are scored once,
    # and the parts are resampled.
    count = min(PARTS, len(references))
    parts = [slice(first, None, count) for first in range(count)]
    of_parts = np.array(
        [[measure(metric, each[part], references[part]) for part in parts] for each in systems]
    )
    drawn = np.random.RandomState(0).randint(count, size=(RESAMPLES, count))
    resampled = of_parts[:, drawn].mean(2)
    lows, highs = np.percentile(resampled, [2.5, 97.5], axis=1)
    gains = (of_parts - of_parts[0]).mean(1, keepdims=True)
    by_chance = np.abs(resampled - resampled[0] - gains) >= np.abs(gains)
    p_values = (by_chance.sum(1) + 1) / (RESAMPLES + 1)
    return list(map(Bootstrap, ((highs - lows) / 2).tolist(), [None, *p_values[1:].tolist()]))
