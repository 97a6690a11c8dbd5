"""A tuned model beside its parent."""

import dataclasses
import logging
from typing import Any

from t2t_keras.config.tasks import LABELS, MAIN_SCORES
from t2t_keras.storage.runs import Result
from t2t_keras.storage.trained import TrainedModel
from t2t_keras.training.setup import Prepared, digest_pairs
from t2t_keras.training.state import Baseline, State
from t2t_keras.training.trials import Trial
from t2t_keras.training.validation import greedy_translator
from t2t_keras.translation.translator import Translator

log = logging.getLogger(__name__)


def baseline(run: Prepared, parent: TrainedModel, dev_score: float) -> Baseline:
    """Taken at the start, as the parent may have changed or gone by the end."""
    translator = Translator(parent.with_decoding(engine="tensorflow"))
    scores, *_ = Trial(translator, [each.test for each in run.texts.held]).final_scores()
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
        dev_score, _ = Trial(greedy_translator(tuned), sets, tries_again=False).main_score()
    is_comparable = state.baseline.trial == _trial(run)
    if not is_comparable:
        log.info("The parent's scores are left out: they are of another test set or search.")
    return dataclasses.replace(
        result,
        parent_scores=state.baseline.test if is_comparable else {},
        dev_gain=dev_score - state.baseline.dev,
    )


def warn_if_worse(result: Result, run: Prepared) -> None:
    if result.dev_gain is not None and result.dev_gain < 0:
        settings = run.info.settings
        log.warning(
            f"The tuned model is {-result.dev_gain:.2f} {LABELS[MAIN_SCORES[settings.data.task]]} "
            f"worse than its parent on the dev set: keep using {settings.init_from}, or tune "
            "again with more pairs or a lower --learning_rate."
        )


def _trial(run: Prepared) -> dict[str, Any]:
    return {"test": digest_pairs(run.texts.test), **run.info.settings.decoding.search}
