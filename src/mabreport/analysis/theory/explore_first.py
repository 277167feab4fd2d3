"""Explore-first, solved exactly: the chance that it settles on each arm, and so its regret."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from mabreport import rewards
from mabreport.analysis.theory import arms
from mabreport.analysis.theory.long_run import beyond_theory
from mabreport.core.experiment import Environment, Experiment
from mabreport.rewards.base import Floats

BUDGET = 200_000_000


class Regret(NamedTuple):
    """The distribution of one episode's regret."""

    mean: float
    variance: float
    jump: float
    """It is never further than this from its mean."""


def expected_regret(experiment: Experiment, pulls: int) -> float | None:
    """The exact expected regret at the last step. None where it cannot be solved."""
    solved = regret(experiment, pulls)
    return solved.mean if solved else None


def regret(experiment: Experiment, pulls: int) -> Regret | None:
    """One episode's regret at the last step. None where it cannot be solved."""
    if beyond_theory(experiment.environment):
        return None
    gaps, steps = arms.gaps(experiment.environment.means or []), experiment.steps
    left = steps - pulls * len(gaps)
    if left <= 0:  # only the unfinished round is left to chance
        unfinished = steps % len(gaps)
        return Regret(float(steps * gaps.mean()), unfinished * gaps.var(), unfinished * gaps.max())
    chances = chosen(experiment.environment, pulls)
    if chances is None:
        return None
    gap = float((chances * gaps).sum())
    variance = left**2 * (chances * (gaps - gap) ** 2).sum()
    return Regret(float(pulls * gaps.sum() + left * gap), variance, left * gaps.max())


def chosen(environment: Environment, pulls: int) -> Floats | None:
    """The chance of settling on each arm, for Bernoulli arms and for Gaussian arms of equal noise.

    None for other arms, and if the sum has too many terms.
    """
    means, family = np.array(environment.means), rewards.of(environment).family
    if family == "bernoulli":
        return _bernoulli(means, pulls)
    if family == "gaussian" and len(set(environment.noises)) == 1:
        return _gaussian(means, environment.noises[0], pulls)
    return None


def _gaussian(means: Floats, noise: float, pulls: int) -> Floats:
    with np.errstate(over="ignore"):
        offsets = (means - means.max()) / max(noise, 1e-300) * math.sqrt(pulls)
    # The winning sample mean, in standard errors from the best arm's mean. The trapezoid rule is exact to rounding.
    winning, spacing = np.linspace(-9, 9, 721, retstep=True)
    scores = winning - offsets.clip(-50)[:, None]
    return _wins(np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi) * spacing, special.ndtr(scores))


def _bernoulli(means: Floats, pulls: int) -> Floats | None:
    """A uniform number added to each arm's wins breaks ties at random; Gauss–Legendre integrates it out exactly."""
    centre, reach = pulls * means.max(), 4 * math.sqrt(pulls) + 1  # the most wins lie further with chance e⁻³²
    wins = np.arange(max(math.floor(centre - reach), 0) - 1, min(math.ceil(centre + reach), pulls) + 1)
    nodes = len(means) // 2 + 1
    if len(wins) * len(means) * nodes > BUDGET:
        return None
    at_most = np.where(wins < 0, 0.0, special.bdtr(wins.clip(0), pulls, means[:, None]))
    exactly = np.diff(at_most)
    points, weights = special.roots_sh_legendre(nodes)
    return np.array(
        sum(w * _wins(exactly, at_most[:, :-1] + u * exactly) for u, w in zip(points, weights, strict=True))
    )


def _wins(at: Floats, below: Floats) -> Floats:
    """Σₓ P(arm k is at x)·P(every other arm is below x)."""
    return np.array((at * (below.prod(axis=0) / np.maximum(below, 1e-300))).sum(axis=1))
