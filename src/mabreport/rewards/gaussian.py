"""A pull pays the arm's mean plus normal noise."""

from typing import Any

import numpy as np

from mabreport.core.notation import exact
from mabreport.rewards.base import Floats, Rewards


class Gaussian(Rewards):
    title = "Gaussian"
    model = "gaussian"

    @property
    def rule(self) -> str:
        std = "a std of its own" if self.environment.stds else f"a std of {exact(self.environment.noise)}"
        return f"A pull pays the arm's mean plus normal noise with {std}."

    def variance(self, means: Floats) -> Floats:
        return np.broadcast_to(np.square(self.environment.noises), means.shape)

    def tail_scale(self, means: Floats) -> float:
        return 0.0

    def divergence(self, means: Any, others: Any) -> Floats:
        with np.errstate(over="ignore"):
            return np.array(np.square((means - others) / np.maximum(self.environment.noises, 1e-300)) / 2)


REWARDS = Gaussian
