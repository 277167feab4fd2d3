"""A pull pays an exponential variate with the arm's mean."""

from typing import Any

import numpy as np

from mabreport.lockstep.elementary import log
from mabreport.lockstep.streams import uniform
from mabreport.lockstep.world import World
from mabreport.rewards.base import LARGEST, Floats, Indices, Rewards, Sampler


def pay(world: World, table: Floats) -> None:
    for lane in range(world.lanes):
        world.reward[lane] = world.mean[lane] * abs(log(1.0 - uniform(world.luck, lane)))


class Exponential(Rewards):
    title = "exponential"
    rule = "A pull pays a draw from the exponential distribution with the arm's mean."
    model = "exponential"
    support = (0.0, np.inf)
    mean_range = (1 / LARGEST, LARGEST)

    def sampler(self) -> Sampler:
        return Sampler(pay, np.zeros((0, 0)))

    def variance(self, means: Floats) -> Floats:
        return np.square(means)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        return -np.expm1(-np.maximum(rewards, 0) / means)

    def tail_scale(self, means: Floats) -> float:
        return float(np.max(means))

    def divergence(self, means: Any, others: Any) -> Floats:
        excess = np.divide(means, others) - 1
        return np.array(excess - np.log(np.divide(means, others)))


REWARDS = Exponential
