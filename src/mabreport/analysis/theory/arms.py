"""Properties of the arms alone."""

import math
from collections.abc import Sequence

import numpy as np

from mabreport import rewards
from mabreport.core.experiment import BetaPrior, Environment, Experiment, NormalPrior, UniformPrior
from mabreport.rewards.base import Floats


def gaps(means: Sequence[float]) -> Floats:
    """How far each arm's mean falls short of the best."""
    return np.array(max(means) - np.array(means))


def variances(environment: Environment) -> Floats:
    """Of each arm's reward. Where its mean is drawn or changes, the largest that it can be."""
    return np.array(rewards.of(environment).variance(_telling_means(environment)).max(axis=0))


def jump(environment: Environment) -> float | None:
    """The `jump` of `bounds.bernstein` for a reward's distance from its mean. None if the tails are too heavy."""
    scale = rewards.of(environment).tail_scale(_telling_means(environment))
    return None if scale is None else 3 * scale


def width(environment: Environment) -> float:
    """The distance from the least reward to the largest, which may be infinite."""
    least, largest = rewards.of(environment).support
    return largest - least


def _telling_means(environment: Environment) -> Floats:
    """Rows of means, among which each arm has its largest variance and its heaviest tails."""
    rows = [environment.means] if environment.means else []
    rows += [change.means for change in environment.changes]
    match environment.prior:
        case NormalPrior(mean):  # only for rewards whose spread does not depend on their mean
            drawn = [mean]
        case UniformPrior(low, high):
            drawn = [low, high, min(max(0.5, low), high)]
        case BetaPrior():
            drawn = [0.5, 1.0]
        case None:
            drawn = []
    return np.array(rows + [(mean,) * environment.arms for mean in drawn], float)


def lai_robbins(environment: Environment) -> float | None:
    """Σ Δ/KL: in the long run, no policy that learns every problem has less regret than this times ln T."""
    if not environment.fixed_means:
        return None
    gap = gaps(environment.fixed_means)
    rates = rewards.of(environment).divergence(np.array(environment.fixed_means), max(environment.fixed_means))
    if rates is None or not (rates[gap > 0] > 1e-15).all():
        return None
    return float((gap[gap > 0] / rates[gap > 0]).sum()) or None


def rounding(experiment: Experiment) -> float:
    """The most that float64 can lose from a mean reward, in summing over steps and then over episodes."""
    environment = experiment.environment
    drawn = environment.prior.std if isinstance(environment.prior, NormalPrior) else 0.0
    spread = drawn + math.sqrt(variances(environment).max()) + environment.drift * math.sqrt(experiment.steps)
    size = np.abs(_telling_means(environment)).max() + 10 * spread
    return float(size * (experiment.steps + experiment.episodes / 64 + 100) * 2.0**-52)
