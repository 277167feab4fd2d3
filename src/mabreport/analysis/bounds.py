"""How far chance can move a statistic. Each bound is exceeded with probability `risk` at most."""

import math
from typing import Any

import numpy as np
from scipy import special

from mabreport.rewards.base import Floats

LADDER = 1.1
"""The ratio of one rung to the next in `bernstein_at_any_count`."""


def bernstein(variance: Any, jump: Any, count: Any, risk: float) -> Any:
    """For the mean of `count` independent terms or martingale differences, on both sides.

    Each has at most this variance, and tails no heavier than those of a term within `jump` of its mean.
    """
    level = math.log(2 / risk)
    skew = jump * level / (3 * count)
    return skew + np.sqrt(skew**2 + 2 * variance * level / count)


def chebyshev(variance: Any, count: Any, risk: float) -> Any:
    """For the same mean when nothing is known of the tails. It is far wider."""
    return np.sqrt(variance / (count * risk))


def bernstein_at_any_count(variance: Any, jump: float, count: Floats, most: int, risk: float) -> Any:
    """For the sum of a number of terms that itself depends on the data, and is at most `most`.

    The bound holds at once for every count up to each rung of a geometric ladder, and the rungs share the risk.
    """
    rungs = 2 + math.log(most, LADDER)
    rung = LADDER ** np.ceil(np.log(np.maximum(count, 1)) / math.log(LADDER))
    return rung * bernstein(variance, jump, rung, risk / rungs)


def fair_coins(count: Floats, risk: float) -> Floats:
    """For the sum of `count` fair signs, even if their number depends on the data."""
    return np.array(np.sqrt((count + 1) * (2 * math.log(1 / risk) + np.log(count + 1))))


def binomial_ceiling(trials: int, chance: Floats, risk: float) -> Floats:
    """The least count that a binomial exceeds with probability `risk` at most, by bisecting its exact tail."""
    low, high = np.full(len(chance), -1.0), np.full(len(chance), float(trials))
    while (open_ := high - low > 1).any():
        middle = np.maximum(np.floor((low + high) / 2), 0)
        enough = special.betainc(middle + 1, np.maximum(trials - middle, 1), chance) <= risk
        low, high = np.where(open_ & ~enough, middle, low), np.where(open_ & enough, middle, high)
    return high


def std_ratio(count: int, excess_kurtosis: float, risk: float) -> float:
    """For |sample std / true std - 1|. It is χ², with degrees of freedom cut to match heavier tails."""
    freedom = 2 / (2 / (count - 1) + excess_kurtosis / count)
    low, high = np.sqrt(special.chdtri(freedom, [1 - risk / 2, risk / 2]) / freedom * (count - 1) / count)
    return float(max(1 - low, high - 1))
