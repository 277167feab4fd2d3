"""A pull pays 1 or 0."""

from typing import Any

import numpy as np

from mabreport.core.experiment import UniformPrior
from mabreport.lockstep.packs import packs, where
from mabreport.lockstep.streams import uniform
from mabreport.lockstep.world import World
from mabreport.rewards.base import Floats, Indices, Rewards, Sampler


def pay(world: World, table: Floats) -> None:
    for lanes in packs(world.lanes):
        world.reward[lanes] = where(uniform(world.luck, lanes) < world.mean[lanes], 1.0, 0.0)


class Bernoulli(Rewards):
    title = "Bernoulli"
    rule = "A pull pays 1 with a chance equal to the arm's mean, and otherwise 0."
    model = "bernoulli"
    support = (0.0, 1.0)
    whole = True
    mean_range = (0.0, 1.0)
    default_prior = UniformPrior(0.0, 1.0)

    def sampler(self) -> Sampler:
        return Sampler(pay, np.zeros((0, 0)))

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        return np.where(rewards >= 1, 1.0, np.where(rewards >= 0, 1 - means, 0.0))

    def tail_scale(self, means: Floats) -> float:
        return 1 / 3

    def divergence(self, means: Any, others: Any) -> Floats:
        from scipy.special import rel_entr

        return np.array(rel_entr(means, others) + rel_entr(1 - means, 1 - others))


REWARDS = Bernoulli
