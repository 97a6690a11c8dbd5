"""Whether two systems differ by more than other seeds and other test sentences would make them.

Clark et al. 2011 show that a test on one run of each system often finds a difference between two
seeds. Their MultEval pools the sentences of all runs, and so takes a lucky seed for many lucky
sentences. This test counts each seed once. It is the min F' of Herbert Clark 1973: a t-test whose
variance is that over seeds plus that over sentences. It errs towards finding no difference.
"""

import math
from typing import NamedTuple

import numpy as np


class SeedScores(NamedTuple):
    """One score of one system."""

    whole: np.ndarray  # [seeds], on the test set.
    parts: np.ndarray  # [seeds, parts], on equal parts of it that are the same for all systems.


def p_value(first: SeedScores, second: SeedScores) -> float | None:
    """Two-sided. None if there are too few seeds or sentences to show how they vary."""
    seeds, parts = [len(first.whole), len(second.whole)], first.parts.shape[1]
    seed_freedom, part_freedom = sum(seeds) - 2, parts - 1
    if not (seed_freedom and part_freedom):
        return None
    # Pooled, so that a system with one seed can be tested against one with several.
    squares = seeds[0] * first.whole.var() + seeds[1] * second.whole.var()
    over_seeds = squares / seed_freedom * (1 / seeds[0] + 1 / seeds[1])
    over_parts = (second.parts.mean(0) - first.parts.mean(0)).var(ddof=1) / parts
    difference, variance = second.whole.mean() - first.whole.mean(), over_seeds + over_parts
    if not variance:
        return 0.0 if difference else 1.0
    # Satterthwaite's degrees of freedom for a sum of variances.
    freedom = variance**2 / (over_seeds**2 / seed_freedom + over_parts**2 / part_freedom)
    return t_tails(difference / math.sqrt(variance), freedom)


def t_tails(t: float, freedom: float) -> float:
    """The chance that Student's t lies further from 0 than `t`.

    With t = sqrt(freedom) * tan(angle), the density is proportional to cos(angle)^(freedom - 1).
    """

    def area_from(angle: float) -> float:
        width = math.pi / 2 - angle
        angles = angle + width * (np.arange(10_000) + 0.5) / 10_000
        return width * float(np.mean(np.cos(angles) ** (freedom - 1)))

    return area_from(math.atan(abs(t) / math.sqrt(freedom))) / area_from(0)
