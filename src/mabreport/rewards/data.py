"""A pull pays one of the arm's recorded rewards. If all of those are 0 or 1, the arms are Bernoulli arms."""

import math
import weakref
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mabreport.core.experiment import NormalPrior, Tally
from mabreport.lockstep.streams import uniform
from mabreport.lockstep.world import World
from mabreport.rewards.base import Family, Floats, Indices, Rewards, Sampler
from mabreport.rewards.bernoulli import Bernoulli

START, LENGTH = range(2)  # the columns of the table's first rows, one for each arm
REWARD, CUMULATIVE, GUIDE = range(3)  # those of its other rows, one for each distinct reward of an arm
LEAST_PRIOR_STD = 1e-12


def pay(world: World, table: Floats) -> None:
    """Invert the cdf. A guide says where to start looking, so a draw takes two looks on average."""
    for lane in range(world.lanes):
        world.draw[lane] = uniform(world.luck, lane)
    for lane in range(world.lanes):
        arm, draw = np.uint64(world.arm[lane]), world.draw[lane]
        start = int(table[arm, START])
        row = np.uint64(start + int(table[np.uint64(start + int(draw * table[arm, LENGTH])), GUIDE]))
        row += np.uint64(table[row, CUMULATIVE] <= draw)  # as a branch, this first look could not be predicted
        while table[row, CUMULATIVE] <= draw:
            row += np.uint64(1)
        world.reward[lane] = table[row, REWARD]


class _Sample(NamedTuple):
    """A tally as arrays, with its moments."""

    rewards: Floats
    cumulative: Floats
    """The share of the pulls that paid each reward or less."""
    pulls: float
    mean: float
    variance: float


_samples: dict[int, _Sample] = {}


def _sample(tally: Tally) -> _Sample:
    """Kept for as long as the tally lives. It goes by identity, since hashing a million rewards takes long."""
    if id(tally) not in _samples:
        rewards, counts = np.array(tally.rewards, float), np.array(tally.counts, float)
        cumulative = np.cumsum(counts)
        pulls = cumulative[-1]
        mean = math.fsum(rewards * counts) / pulls
        variance = math.fsum(np.square(rewards - mean) * counts) / pulls
        _samples[id(tally)] = _Sample(rewards, cumulative / pulls, pulls, mean, variance)
        weakref.finalize(tally, _samples.pop, id(tally))
    return _samples[id(tally)]


class Data(Rewards):
    title = "logged"
    rule = "A pull pays one of the arm's recorded rewards, drawn at random with replacement."
    from_log = True

    @property
    def _tallies(self) -> tuple[Tally, ...]:
        return self.environment.tallies or ()

    @cached_property
    def _bernoulli(self) -> Bernoulli | None:
        """The same arms as Bernoulli ones, if they are."""
        binary = all(len(tally.rewards) <= 2 and set(tally.rewards) <= {0, 1} for tally in self._tallies)
        return Bernoulli(self.environment) if binary else None

    @cached_property
    def _arms(self) -> list[_Sample]:
        return [_sample(tally) for tally in self._tallies]

    @property
    def _distinct(self) -> dict[int, _Sample]:
        """By identity. Pooled arms share one sample."""
        return {id(arm): arm for arm in self._arms}

    @property
    def model(self) -> Family:
        return "bernoulli" if self._bernoulli else "gaussian"

    @property
    def family(self) -> Family | None:
        return "bernoulli" if self._bernoulli else None

    @property
    def support(self) -> tuple[float, float]:
        if self._bernoulli:
            return self._bernoulli.support
        return min(tally.rewards[0] for tally in self._tallies), max(tally.rewards[-1] for tally in self._tallies)

    @property
    def whole(self) -> bool:
        return all((arm.rewards == np.floor(arm.rewards)).all() for arm in self._distinct.values())

    @cached_property
    def _overall(self) -> tuple[float, float]:
        """The mean and std of all the recorded rewards."""
        pulls = math.fsum(arm.pulls for arm in self._arms)
        mean = math.fsum(arm.pulls * arm.mean for arm in self._arms) / pulls
        squares = math.fsum(arm.pulls * (arm.variance + (arm.mean - mean) ** 2) for arm in self._arms)
        return mean, math.sqrt(squares / pulls)

    @property
    def assumed_noises(self) -> tuple[float, ...]:
        return (self._overall[1],) * self.environment.arms

    @property
    def assumed_prior(self) -> NormalPrior:
        mean, std = self._overall
        return NormalPrior(float(mean), max(std, LEAST_PRIOR_STD))

    def sampler(self) -> Sampler:
        if self._bernoulli:
            return self._bernoulli.sampler()
        starts, parts, start = {}, [], len(self._arms)
        for key, arm in self._distinct.items():
            length = len(arm.rewards)
            guide = np.searchsorted(arm.cumulative, np.arange(length) / length, side="right")
            parts.append(np.column_stack([arm.rewards, arm.cumulative, guide]))
            starts[key], start = start, start + length
        return Sampler(pay, np.vstack([[(starts[id(arm)], len(arm.rewards), 0) for arm in self._arms], *parts]))

    def variance(self, means: Floats) -> Floats:
        return np.broadcast_to([arm.variance for arm in self._arms], means.shape)

    def cdf(self, rewards: Floats, means: Floats, arms: Indices) -> Floats:
        rewards, arms = np.broadcast_arrays(rewards, arms)
        chances = np.zeros(rewards.shape)
        for number in np.unique(arms):
            arm, pulls = self._arms[number], arms == number
            reached = np.searchsorted(arm.rewards, rewards[pulls], side="right")
            chances[pulls] = np.where(reached > 0, arm.cumulative[reached - 1], 0.0)
        return chances

    def tail_scale(self, means: Floats) -> float:
        return float(max(max(arm.rewards[-1] - arm.mean, arm.mean - arm.rewards[0]) for arm in self._arms)) / 3

    def divergence(self, means: Any, others: Any) -> Floats | None:
        return self._bernoulli.divergence(means, others) if self._bernoulli else None


REWARDS = Data
