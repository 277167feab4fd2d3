"""ε = 0 on Bernoulli arms, from estimates of zero: the first arm to pay is kept for ever."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mabreport.rewards.base import Floats


@dataclass(frozen=True)
class LockIn:
    means: Floats
    steps: int

    @property
    def kept(self) -> Floats:
        """The chance that each arm is the first to pay: pᵢ/Σp."""
        return np.array(self.means / self.means.sum())

    @property
    def search(self) -> float:
        """The expected wait for the first reward, as a share of the episode."""
        return float(1 / max(self.means.mean() * self.steps, 1))

    @cached_property
    def moments(self) -> tuple[float, float]:
        """The exact mean and variance of the mean reward: 1 + Binomial(m, p) over T, with m steps left once paid."""
        pays = self.means.mean()
        # One step's effect on: P(still searching), P(paid), E[m], E[m²].
        step = np.array([[1 - pays, 0, 0, 0], [pays, 1, 0, 0], [0, 1, 1, 0], [0, 1, 2, 1]])
        _, paid, left, left_squared = np.linalg.matrix_power(step, self.steps)[:, 0]
        p, p_squared = (self.kept * self.means).sum(), (self.kept * self.means**2).sum()
        total = paid + left * p
        squared = paid + left * (3 * p - p_squared) + left_squared * p_squared
        return float(total / self.steps), float(max(squared - total**2, 0) / self.steps**2)

    @property
    def fourth_moment(self) -> float:
        """A bound on the central one, by Minkowski: which arm is kept, its binomial noise, and the search."""
        which = (self.kept * (self.means - self.moments[0]) ** 4).sum() ** 0.25
        noise = (3 / (16 * self.steps**2) + 1 / (4 * self.steps**3)) ** 0.25
        return float((which + noise + 24**0.25 * self.search) ** 4)
