"""Tests of draws against a distribution, whether it is continuous, discrete or a single point.

A draw's rank is the chance of a smaller one. Under the true distribution, ranks are independent and uniform on [0, 1],
even if each draw has a distribution of its own that depends on the past. So 5% of them lie below 0.05, and so on.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mabreport.analysis.bounds import bernstein_at_any_count
from mabreport.analysis.checks.base import Test
from mabreport.rewards.base import Floats

LEVELS = np.array([0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999])
CELL = math.pi * 1e-11
"""Draws are told apart down to this share of the largest. No round number lies on the edge of such a cell."""


def ranks(draws: Floats, cdf: Callable[[Floats], Floats], rng: np.random.Generator) -> Floats:
    """Each draw gets a random rank among those of its tiny cell, so that neither ties nor rounding matter."""
    cell = math.ldexp(CELL, math.frexp(np.abs(draws).max())[1])
    centres = np.rint(draws / cell)
    low, high = cdf((centres - 0.5) * cell), cdf((centres + 0.5) * cell)
    return low + (high - low) * rng.random(draws.shape)


def differences(ranked: Floats, axis: int) -> Floats:
    """Between neighbours, wrapped into [0, 1]. They are uniform too, unless neighbours depend on one another."""
    steps = np.diff(ranked, axis=axis)
    return steps + (steps < 0)


def tally(ranked: Floats, groups: Any = 0, count: int = 1) -> Floats:
    """For each of `count` groups, how many of its ranks lie below each of `LEVELS`, and then how many it has."""
    bins = (ranked.ravel() >= LEVELS[:, None]).sum(axis=0, dtype=np.int8)
    cells = np.ravel(groups) * (len(LEVELS) + 1) + bins
    return np.bincount(cells, minlength=count * (len(LEVELS) + 1)).reshape(count, -1).cumsum(axis=1, dtype=float)


def uniformity(tallies: Floats, groups: list[str], most: int) -> Test:
    """The share of each group's ranks below each level is that level. No group can have more than `most` ranks."""
    sizes = np.repeat(tallies[:, -1], len(LEVELS))
    levels, divisors = np.tile(LEVELS, len(groups)), np.maximum(sizes, 1)
    return Test(
        expected=levels,
        observed=tallies[:, :-1].ravel() / divisors,
        tolerance=lambda risk: bernstein_at_any_count(levels * (1 - levels), 1.0, sizes, most, risk) / divisors,
        parts=[f"the share of {group} below their {100 * level:g}% quantile" for group in groups for level in LEVELS],
        limits=(0, 1),
    )
