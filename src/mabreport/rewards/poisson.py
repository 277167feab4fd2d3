"""A pull pays a Poisson count with the arm's mean."""

import math
from typing import Any

import numpy as np

from mabreport.lockstep.block import Stream
from mabreport.lockstep.elementary import exp, log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.streams import uniform
from mabreport.lockstep.world import World
from mabreport.rewards.base import LARGEST, Floats, Indices, Rewards, Sampler

LARGE_MEAN = 10.0
"""From here on rejection is valid, and quicker than inversion."""
_FACTORIALS = np.array([math.factorial(count) for count in range(20)], float)


@inlined
def _log_chance(count: float, mean: float) -> float:
    """ln P(X = count). With Stirling's series the large terms cancel on paper, not in rounding."""
    if count < len(_FACTORIALS):
        return count * log(mean) - mean - log(_FACTORIALS[int(count)])
    x = 1.0 / (count * count)
    correction = (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x / 1680))) / count
    return (count - mean) - count * log(count / mean) - 0.5 * log(math.tau * count) - correction


@helper
def _by_rejection(stream: Stream, lane: int, mean: float) -> float:
    """Hörmann's transformed rejection with squeeze (PTRS, 1993), with his constants."""
    b = 0.931 + 2.53 * math.sqrt(mean)
    a = 0.02483 * b - 0.059
    while True:
        u, v = uniform(stream, lane) - 0.5, 1.0 - uniform(stream, lane)
        edge = 0.5 - abs(u)
        count: float = np.floor((2.0 * a / edge + b) * u + mean + 0.43)
        if edge >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2.0):
            return count
        if count >= 0.0 and (edge >= 0.013 or v <= edge):
            height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)
            if log(height) <= _log_chance(count, mean):
                return count


def pay(world: World, table: Floats) -> None:
    """Invert the cdf in all lanes together, a count at a time. Then redraw the lanes with large means."""
    left, chance = world.draw, world.spare
    for lane in range(world.lanes):
        chance[lane] = exp(-world.mean[lane]) if world.mean[lane] < LARGE_MEAN else 0.0
        left[lane], world.reward[lane] = uniform(world.luck, lane), 0.0
    count, unsettled = 0, 1
    while unsettled:
        count, unsettled = count + 1, 0
        for lane in range(world.lanes):
            left[lane] -= chance[lane]
            beyond = (left[lane] >= 0.0) & (chance[lane] > 1e-18)  # rounding can leave a remainder for ever
            world.reward[lane] += 1.0 if beyond else 0.0
            chance[lane] *= world.mean[lane] * (1.0 / count)
            unsettled += beyond
    for lane in range(world.lanes):
        if world.mean[lane] >= LARGE_MEAN:
            world.reward[lane] = _by_rejection(world.luck, lane, world.mean[lane])


class Poisson(Rewards):
    title = "Poisson"
    rule = "A pull pays a count from the Poisson distribution with the arm's mean."
    model = "poisson"
    support = (0.0, math.inf)
    whole = True
    mean_range = (0.0, LARGEST)

    def sampler(self) -> Sampler:
        return Sampler(pay, np.zeros((0, 0)))

    def variance(self, means: Floats) -> Floats:
        return np.array(means, float)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        from scipy.special import pdtr

        return np.where(rewards >= 0, pdtr(np.floor(np.maximum(rewards, 0)), means), 0.0)

    def tail_scale(self, means: Floats) -> float:
        return 1 / 3

    def divergence(self, means: Any, others: Any) -> Floats:
        from scipy.special import kl_div

        return np.array(kl_div(means, others))


REWARDS = Poisson
