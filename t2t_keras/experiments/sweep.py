"""Training the variants of a sweep, one after another."""

import logging
from collections.abc import Callable, Mapping
from typing import NamedTuple

from t2t_keras.base.errors import UserError
from t2t_keras.config.run import RunConfig
from t2t_keras.model.costs import count_parameters
from t2t_keras.training.settings import resolve
from t2t_keras.training.start import Start

# Each is made when its turn comes, so that one with wrong flags stops no other.
Variants = Mapping[str, Callable[[], RunConfig]]

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    finished: list[str]  # Their folders.
    failed: list[str]  # Their names.


def run_sweep(variants: Variants, train: Callable[[RunConfig], int]) -> Outcome:
    """`train` gives an exit status. It resumes a run, and leaves one that has ended as it is."""
    outcome = Outcome([], [])
    for number, (name, make_config) in enumerate(variants.items(), 1):
        log.info(f"Variant {number} of {len(variants)}: {name}")
        try:
            config = make_config()
            if status := train(config):
                raise UserError(f"train ended with status {status}.")
            outcome.finished.append(config.model_dir)
        except UserError as error:
            log.warning(f"{name} failed, and the sweep goes on: {error}")
            outcome.failed.append(name)
    return outcome


def planned_parameters(config: RunConfig) -> int:
    """If the corpus fills the vocabulary."""
    return count_parameters(Start(*resolve(config)).plan)
