"""What each kind of reward declares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Environment, NormalPrior, Prior

Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]
Family = Literal["bernoulli", "gaussian", "poisson", "exponential"]
LARGEST = 1e9
"""No mean or parameter is larger in size, which keeps every sum and square finite."""


@dataclass(frozen=True)
class Sampler:
    """`pay(world, table)` sets `world.reward` in every lane, from `world.arm`, `world.mean` and `world.luck`."""

    pay: Callable[..., None]
    table: Floats
    """Whatever else it needs, in rows."""


@dataclass(frozen=True)
class Rewards(ABC):
    """The facts about one environment's rewards. None means that a fact is unknown.

    Arrays of means have the arms along their last axis.
    """

    environment: Environment

    title: ClassVar[str]
    """As it stands before the word "arms"."""
    mean_range: ClassVar[tuple[float, float]] = (-LARGEST, LARGEST)
    """The least and the largest mean that a study may give."""
    unbounded: ClassVar[bool] = False
    """Whether any number can be a mean, so that means may drift or have a normal prior."""
    default_prior: ClassVar[Prior | None] = None
    """What means are drawn from if the study does not say."""
    keys: ClassVar[tuple[str, ...]] = ()
    """The fields of `Environment` that only some kinds have, and that this one does."""
    from_log: ClassVar[bool] = False
    """Whether the arms come from `Environment.tallies`."""

    @abstractmethod
    def sampler(self) -> Sampler:
        """How the kernel pays these rewards."""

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
    def assumed_noises(self) -> tuple[float, ...]:
        """The std of each arm's rewards, for a policy that takes them for Gaussian."""
        return self.environment.noises

    @property
    def assumed_prior(self) -> NormalPrior:
        """The default prior on each mean, for a policy that takes the rewards for Gaussian."""
        return NormalPrior(0.0, 1.0)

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

    @abstractmethod
    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        """For each pull, the chance that this arm, at this mean, pays no more than this reward."""

    def tail_scale(self, means: Floats) -> float | None:
        """The b that Bernstein's inequality needs: ln E exp(s(X − μ)) ≤ ½σ²s²/(1 − b|s|) for |s| < 1/b."""
        return None

    def divergence(self, means: Any, others: Any) -> Floats | None:
        """KL between the rewards of arms with these means and with the others."""
        return None
