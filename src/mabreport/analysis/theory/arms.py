"""Properties of the arms alone."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from mabreport.core.experiment import Environment, Experiment, NormalPrior
from mabreport.simulation.recording import Floats


def gaps(means: Sequence[float]) -> Floats:
    return np.array(max(means) - np.array(means))


def variances(environment: Environment) -> Floats:
    """Of each arm's reward; for drawn Bernoulli arms, the largest that it can be."""
    if not environment.bernoulli:
        return np.full(environment.arms, environment.noise**2)
    means = np.array(environment.means or [0.5] * environment.arms)
    return np.array(means * (1 - means))


def divergence(environment: Environment, sample_mean: Floats, mean: Floats | float) -> Floats:
    """KL(sample mean, mean): the rate at which such a sample mean grows unlikely with the pulls."""
    if environment.bernoulli:
        return np.array(special.rel_entr(sample_mean, mean) + special.rel_entr(1 - sample_mean, 1 - mean))
    with np.errstate(over="ignore"):
        return np.square((sample_mean - mean) / max(environment.noise, 1e-300)) / 2


def lai_robbins(environment: Environment) -> float | None:
    """Σ Δ/KL: in the long run, no policy that learns every problem has less regret than this times ln T."""
    if not environment.fixed_means:
        return None
    gap, best = gaps(environment.fixed_means), max(environment.fixed_means)
    rates = divergence(environment, np.array(environment.fixed_means)[gap > 0], best)
    return (float((gap[gap > 0] / rates).sum()) or None) if (rates > 1e-15).all() else None


def rounding(experiment: Experiment) -> float:
    """The most that float64 can lose from a mean reward, in summing over steps and then over episodes."""
    environment = experiment.environment
    prior = vars(environment.prior) if isinstance(environment.prior, NormalPrior) else {"mean": 1.0, "std": 0.0}
    spread = prior["std"] + environment.noise + environment.drift * math.sqrt(experiment.steps)
    size = max(map(abs, environment.means or [prior["mean"]])) + 10 * spread
    return size * (experiment.steps + experiment.episodes / 64 + 100) * 2.0**-52
