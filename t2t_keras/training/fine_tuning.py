"""A fine-tuned model and its base model: their weighted mean, and their scores side by side.

Fine-tuning costs a model some of what it knew. The mean gets most of that back, and keeps most of
what was learned (Wortsman et al. 2022).
"""

import dataclasses
import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from t2t_keras.config.tasks import label
from t2t_keras.model.weights import Weights, named_variables
from t2t_keras.storage.formats import read_arrays
from t2t_keras.storage.runs import Result
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.training.setup import Prepared, digest_pairs
from t2t_keras.training.state import Baseline, State
from t2t_keras.training.validation import Trial

SHARES = (0.3, 0.4, 0.5, 0.6, 0.8, 1.0)
# A smaller share forgets less, which no dev set shows in full. So it may lose this part of the
# best share's gain in the dev loss, but no more than this many nats.
LOSS_OF_GAIN, LOSS_IN_NATS = 0.1, 0.05
# Pairs from among the training pairs show no forgetting at all.
LEEWAY_WITHOUT_FILES = 3

log = logging.getLogger(__name__)


def blended(run: Prepared, tuned: TrainedModel) -> tuple[TrainedModel, float | None]:
    """And the share of the fine-tuned weights, if the run has a base model."""
    if not run.folder.base.exists():
        return tuned, None
    base, share = read_arrays(run.folder.base), run.info.settings.training.blend
    if share is None:
        leeway = LEEWAY_WITHOUT_FILES if run.texts.held[0].is_dev_like_training else 1
        share = least_good_share(_dev_losses(run, tuned, base), leeway)
    log.info(f"The final model is {share:.0%} fine-tuned weights and {1 - share:.0%} base model.")
    weights = {**tuned.weights, **dict(_mean(base, tuned, share))}
    return dataclasses.replace(tuned, weights=weights), share


def least_good_share(losses: dict[float, float], leeway: float) -> float:
    """`losses` has the dev loss of each share, and of the base model as share 0."""
    best = min(losses[share] for share in SHARES)
    allowed = leeway * min(LOSS_OF_GAIN * max(0, losses[0] - best), LOSS_IN_NATS)
    return next(share for share in SHARES if losses[share] <= best + allowed)


def _dev_losses(run: Prepared, tuned: TrainedModel, base: Weights) -> dict[float, float]:
    translator = run.translators.greedy(tuned)
    variables = named_variables(translator.model)
    trial, losses = Trial(translator, [each.dev for each in run.texts.held]), {}
    for share in (0, *SHARES):
        for name, array in _mean(base, tuned, share):
            variables[name].assign(array)
        losses[share] = trial.cross_entropy()
    return losses


def _mean(base: Weights, tuned: TrainedModel, share: float) -> Iterator[tuple[str, np.ndarray]]:
    for name, array in base.items():
        yield name, tuned.weights[name] + (1 - share) * (array - tuned.weights[name])


def baseline(run: Prepared, parent: TrainedModel, dev_score: float) -> Baseline:
    """Taken at the start, as the parent may have changed or gone by the end."""
    trial = Trial(run.translators.of(parent), [each.test for each in run.texts.held])
    scores, *_ = trial.final_scores(run.info.settings.metric)
    return Baseline(dev_score, scores, _trial(run))


def beside_parent(
    result: Result, run: Prepared, state: State, tuned: TrainedModel, is_best: bool
) -> Result:
    """`is_best` says that `tuned` is the best checkpoint, whose dev score is known."""
    if not state.baseline:
        return result
    dev_score = state.best_bleu if is_best else None
    if dev_score is None:
        sets = [each.dev for each in run.texts.held]
        trial = Trial(run.translators.greedy(tuned), sets, tries_again=False)
        dev_score, _ = trial.score(run.info.settings.metric)
    is_comparable = state.baseline.trial == _trial(run)
    if not is_comparable:
        log.info(
            "The base model's scores are not shown, as they were measured with another test set "
            "or other decoding options."
        )
    return dataclasses.replace(
        result,
        parent_scores=state.baseline.test if is_comparable else {},
        dev_gain=None if state.baseline.dev is None else dev_score - state.baseline.dev,
    )


def warn_if_worse(result: Result, run: Prepared) -> None:
    if result.dev_gain is not None and result.dev_gain < 0:
        settings = run.info.settings
        log.warning(
            f"The fine-tuned model is {-result.dev_gain:.2f} {label(settings.metric)} worse than "
            f"its base model on the dev set: keep using {settings.init_from}, or fine-tune again "
            "with more pairs or a lower --learning_rate."
        )


def _trial(run: Prepared) -> dict[str, Any]:
    return {"test": digest_pairs(run.texts.test), **run.info.settings.decoding.search}
