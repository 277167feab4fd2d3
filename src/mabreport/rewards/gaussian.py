"""A pull pays the arm's mean plus normal noise."""

from typing import Any

import numpy as np

from mabreport.core.experiment import NormalPrior
from mabreport.core.notation import exact
from mabreport.lockstep.samplers import draw_normals
from mabreport.lockstep.world import World
from mabreport.rewards.base import Floats, Indices, Rewards, Sampler


def pay(world: World, noises: Floats) -> None:
    draw_normals(world.luck)
    for lane in range(world.lanes):
        world.reward[lane] = world.mean[lane] + noises[0, np.uint64(world.arm[lane])] * world.luck.normal[lane]


def standardised(deviations: Floats, scales: Floats) -> Floats:
    """Deviations in units of their scales. Without noise a reward is its mean, so the cdf jumps to 1 there."""
    with np.errstate(all="ignore"):
        return np.where(scales > 0, deviations / scales, np.where(deviations >= 0, np.inf, -np.inf))


class Gaussian(Rewards):
    title = "Gaussian"
    model = "gaussian"
    unbounded = True
    default_prior = NormalPrior(0.0, 1.0)
    keys = ("noise", "stds")

    def sampler(self) -> Sampler:
        return Sampler(pay, np.array([self.environment.noises], float))

    @property
    def rule(self) -> str:
        std = "a std of its own" if self.environment.stds else f"a std of {exact(self.environment.noise)}"
        return f"A pull pays the arm's mean plus normal noise with {std}."

    def variance(self, means: Floats) -> Floats:
        return np.broadcast_to(np.square(self.environment.noises), means.shape)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        from scipy.special import ndtr

        return np.array(ndtr(standardised(rewards - means, np.take(self.environment.noises, arms))))

    def tail_scale(self, means: Floats) -> float:
        return 0.0

    def divergence(self, means: Any, others: Any) -> Floats:
        with np.errstate(over="ignore"):
            return np.array(np.square((means - others) / np.maximum(self.environment.noises, 1e-300)) / 2)


REWARDS = Gaussian
