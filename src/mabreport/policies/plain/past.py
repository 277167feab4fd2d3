"""What a policy may know at chosen steps of recorded episodes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport import rewards
from mabreport.core.experiment import Experiment

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

TIE = 1e-11
"""Indices count as tied within this share of the largest reward or index. It exceeds what sums lose to rounding."""


@dataclass(frozen=True)
class Past:
    """What a policy may know when it chooses for each of `steps`."""

    experiment: Experiment
    arms: NDArray[np.int16]
    """The arm pulled, by episode and step, from step 1 on."""
    rewards: Floats
    """What it paid, whether or not that is known yet."""
    steps: Ints
    """In rising order."""
    rng: np.random.Generator

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.arms), len(self.steps), self.experiment.environment.arms

    @property
    def t(self) -> Floats:
        return self.steps[:, None].astype(float)

    @cached_property
    def known(self) -> Ints:
        """How many rewards are known at each of `steps`."""
        return self.known_at(self.steps)

    def known_at(self, steps: Ints) -> Ints:
        """The reward of step s is known at step t if s + delay ≤ batch·⌊(t − 1)/batch⌋."""
        batch, delay = self.experiment.environment.batch, self.experiment.environment.delay
        return np.maximum(batch * ((steps - 1) // batch) - delay, 0)

    @cached_property
    def _known_sums(self) -> tuple[Floats, ...]:
        return tuple(self.add_up(self.known, self.rewards))

    @property
    def n(self) -> Floats:
        """How many of each arm's rewards are known."""
        return self._known_sums[0]

    @property
    def total(self) -> Floats:
        """The sum of each arm's known rewards."""
        return self._known_sums[1]

    @cached_property
    def mean(self) -> Floats:
        """The mean of each arm's known rewards, and 0 while there are none."""
        divisor = np.maximum(self.n, 1)
        return np.divide(self.total, divisor, out=divisor)

    @property
    def variance(self) -> Floats:
        """Of each arm's known rewards, dividing by n."""
        _, squares = self.add_up(self.known, self.rewards**2)
        variance: Floats = squares / np.maximum(self.n, 1) - self.mean**2
        return variance.clip(0)

    @property
    def previous_arm(self) -> Ints:
        """The arm pulled one step earlier, and -1 at step 1."""
        return np.where(self.steps > 1, self.arms[:, self.steps - 2], -1)

    @cached_property
    def rounding(self) -> float:
        """More than a mean of these rewards can be off by."""
        return TIE * float(max(self.rewards.max(), -self.rewards.min()))

    @property
    def whole_rewards(self) -> bool:
        """Whether every reward is a whole number, so that their sums are exact."""
        return rewards.of(self.experiment.environment).whole

    def add_up(self, up_to: Ints, *values: Floats) -> Floats:
        """By arm, the count of an episode's first pulls, and then the sum of each of these values of a pull.

        `up_to` says for each of `steps` how many of the first pulls count.
        """
        episodes, steps, arms = self.shape
        last, size = up_to[-1], episodes * arms
        # NumPy is quickest along the last axis in memory, so the longer of episodes and arms goes there.
        by_episode, by_arm = (arms, 1) if arms > episodes else (1, episodes)
        sums = np.full((steps, 1 + len(values), size), 0.0)
        cells = self.arms[:, :last] * np.intp(by_arm)
        cells += np.searchsorted(up_to, np.arange(last), side="right") * sums[0].size
        cells += np.arange(episodes)[:, None] * by_episode
        np.add.at(sums.ravel(), cells.ravel(), 1.0)
        for place, value in enumerate(values, 1):
            np.add.at(sums.ravel()[place * size :], cells.ravel(), value[:, :last].ravel())
        for earlier, later in pairwise(sums.reshape(steps, -1)):
            later += earlier
        if arms > episodes:
            return sums.reshape(steps, -1, episodes, arms).transpose(1, 2, 0, 3)
        return sums.reshape(steps, -1, arms, episodes).transpose(1, 3, 0, 2)

    def per_arm(self, value: float) -> Floats:
        """A fresh array by episode and arm, for a state to `follow`."""
        return np.full((self.experiment.environment.arms, len(self.arms)), float(value)).T

    def follow(self, state: Floats, observe: Callable[[int, Any, Floats], None]) -> Floats:
        """The state at each of `steps`, for a rule that must take the rewards one by one.

        `observe(index, pulled, rewards)` updates `state` in place with each episode's reward number `index`, from 0.
        `state` ends in the axes (episode, arm), and `pulled` indexes them.
        """
        episodes, states, observed = np.arange(len(self.arms)), [], 0
        for known in self.known:
            for index in range(observed, known):
                observe(index, (episodes, self.arms[:, index]), self.rewards[:, index])
            states.append(state.copy(order="K"))
            observed = known
        return np.stack(states, axis=-2)

    def with_sensitivity(self, chances: Callable[["Past"], Floats]) -> tuple[Floats, Bools]:
        """Probabilities that feed back on themselves, and where they have come to depend on rounding.

        That shows in a twin of each episode, whose rewards are off by far more than any rounding.
        """
        nudged = self.rewards + self.rounding * self.rng.uniform(-1, 1, self.rewards.shape)
        twins = replace(self, arms=np.vstack([self.arms, self.arms]), rewards=np.vstack([self.rewards, nudged]))
        ours, theirs = np.split(chances(twins), 2)
        apart = np.abs(ours - theirs).max(axis=-1) > 1e-3
        return ours, np.logical_or.accumulate(apart, axis=1)


def softmax(log_weights: Floats) -> Floats:
    """Probabilities in proportion to exp(log weight)."""
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return np.array(weights / weights.sum(axis=-1, keepdims=True))
