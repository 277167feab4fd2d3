"""The exact chance that explore-first settles on each arm."""

import math

import numpy as np
from scipy import special

from mabreport.core.experiment import Environment
from mabreport.simulation.recording import Floats

BUDGET = 200_000_000


def chosen(environment: Environment, pulls: int) -> Floats | None:
    """None if the sum has too many terms."""
    means = np.array(environment.means)
    if environment.bernoulli:
        return _bernoulli(means, pulls)
    with np.errstate(over="ignore"):
        offsets = (means - means.max()) / max(environment.noise, 1e-300) * math.sqrt(pulls)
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
