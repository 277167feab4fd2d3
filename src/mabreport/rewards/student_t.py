"""A pull pays the arm's mean plus noise with heavy tails."""

import math

import numpy as np

from mabreport.core.experiment import NormalPrior
from mabreport.core.notation import exact
from mabreport.lockstep.samplers import draw_gammas, draw_normals, gamma_constant
from mabreport.lockstep.world import World
from mabreport.rewards.base import Floats, Indices, Rewards, Sampler
from mabreport.rewards.gaussian import standardised


def pay(world: World, table: Floats) -> None:
    """A t variate is Z/√(G/s), for a normal Z and a gamma variate G of shape s = df/2."""
    shape, luck = table[1, 0] / 2, world.luck
    for lane in range(world.lanes):
        world.draw[lane], world.spare[lane] = shape, gamma_constant(shape)
    draw_gammas(luck, world.draw, world.spare)
    draw_normals(luck)
    for lane in range(world.lanes):
        world.draw[lane] = luck.normal[lane] * math.sqrt(shape / luck.gamma[lane])
    for lane in range(world.lanes):
        world.reward[lane] = world.mean[lane] + table[0, np.uint64(world.arm[lane])] * world.draw[lane]


class StudentT(Rewards):
    title = "Student's t"
    model = "gaussian"
    family = None
    unbounded = True
    default_prior = NormalPrior(0.0, 1.0)
    keys = ("noise", "stds", "df")

    @property
    def rule(self) -> str:
        scale = "a scale of its own" if self.environment.stds else exact(self.environment.noise)
        return f"A pull pays the arm's mean plus {scale} times a t variate with {exact(self._df)} degrees of freedom."

    @property
    def _df(self) -> float:
        assert self.environment.df is not None
        return self.environment.df

    def sampler(self) -> Sampler:
        return Sampler(pay, np.array([self.environment.noises, [self._df] * self.environment.arms], float))

    def variance(self, means: Floats) -> Floats:
        return np.broadcast_to(np.square(self.environment.noises) * self._df / (self._df - 2), means.shape)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        from scipy.special import stdtr

        return np.array(stdtr(self._df, standardised(rewards - means, np.take(self.environment.noises, arms))))


REWARDS = StudentT
