"""What each kind of reward declares."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Environment

Floats = NDArray[np.float64]
Family = Literal["bernoulli", "gaussian", "poisson", "exponential"]


@dataclass(frozen=True)
class Rewards(ABC):
    """The facts about one environment's rewards. None means that a fact is unknown.

    Arrays of means have the arms along their last axis.
    """

    environment: Environment

    @property
    @abstractmethod
    def title(self) -> str:
        """As it stands before the word "arms"."""

    @property
    @abstractmethod
    def rule(self) -> str:
        """A sentence on what a pull pays."""

    @property
    @abstractmethod
    def model(self) -> Family:
        """The family that a Bayesian policy takes these rewards for."""

    @property
    def family(self) -> Family | None:
        """The family that they really are in."""
        return self.model

    @property
    def support(self) -> tuple[float, float]:
        """The least and the largest reward."""
        return -math.inf, math.inf

    @property
    def whole(self) -> bool:
        """Whether every reward is a whole number."""
        return False

    @abstractmethod
    def variance(self, means: Floats) -> Floats:
        """Of a reward from arms with these means."""

    def tail_scale(self, means: Floats) -> float | None:
        """The b of Bernstein's moment condition, E|X − μ|ᵏ ≤ ½·k!·σ²·bᵏ⁻². Zero will do for normal noise."""
        return None

    def divergence(self, means: Any, others: Any) -> Floats | None:
        """KL between the rewards of arms with these means and with the others."""
        return None
