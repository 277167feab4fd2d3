"""ε-greedy once it knows the best arm, and whether it will know it in time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mabreport import rewards
from mabreport.analysis.theory.arms import gaps, variances, width
from mabreport.core.experiment import Agent, Environment, Experiment
from mabreport.rewards.base import Floats

DOUBT = 0.1
"""The line applies if misranked arms can cost at most this share of its fall from ε = 0 to ε = 1."""


def beyond_theory(environment: Environment) -> str | None:
    """Why no theory of regret here covers this environment. None if its means are fixed and its rewards prompt."""
    if environment.means_move:
        return "the arms drift or change"
    if not environment.means:
        return "each episode draws its own arms"
    if environment.late_rewards:
        return "rewards become known late"
    return None


def broken_assumption(experiment: Experiment, agent: Agent) -> str | None:
    """Why the theory of a plain policy on fixed arms says nothing about this run. None if it does."""
    if reason := beyond_theory(experiment.environment):
        return reason
    if agent.params.get("step_size"):
        return "with a constant step size the estimates never settle"
    if agent.params.get("decay"):
        return "ε decays"
    return None


def _rate(environment: Environment, sample_means: Floats, means: Floats) -> Floats:
    """How fast such sample means grow unlikely with the pulls: by KL if it is known, and otherwise by Hoeffding.

    Hoeffding's rate is zero for unbounded rewards, which leaves the bound at 1.
    """
    rate = rewards.of(environment).divergence(sample_means, means)
    return 2 * np.square((sample_means - means) / (width(environment) or 1)) if rate is None else rate.clip(0)


@dataclass(frozen=True)
class LongRun:
    """The theory of one ε on fixed arms."""

    experiment: Experiment
    epsilon: float

    @cached_property
    def means(self) -> Floats:
        return np.array(self.experiment.environment.means)

    @cached_property
    def gaps(self) -> Floats:
        return gaps(list(self.means))

    @property
    def line(self) -> float:
        """ε·mean(p) + (1 - ε)·max(p)."""
        return float(self.means.max() - self.epsilon * self.gaps.mean())

    @property
    def variance(self) -> float:
        """Of one step's reward: that of the arm pulled, plus that of which arm is pulled."""
        chances = np.full(len(self.means), self.epsilon / len(self.means))
        chances[self.means.argmax()] += 1 - self.epsilon
        offsets = self.gaps - self.epsilon * self.gaps.mean()
        return float((chances * (variances(self.experiment.environment) + offsets**2)).sum())

    @cached_property
    def misranking(self) -> Floats:
        """For each arm, a bound on the chance that it is wrongly the greedy one at any step of the second half.

        For that, its sample mean must rise to some threshold, or the best arm's fall to it. After n pulls or more,
        each has probability exp(-n·KL) at most, and exploration alone gives every arm Binomial(half, ε/K) pulls.
        """
        environment, best = self.experiment.environment, int(self.means.argmax())
        thresholds = self.means[best] - np.linspace(0, 1, 21)[1:-1, None] * self.gaps
        all_like_the_best = replace(environment, stds=(environment.noises[best],) * environment.arms)
        rates = _rate(environment, thresholds, self.means), _rate(all_like_the_best, thresholds, self.means[best])
        chance = self.epsilon / len(self.means)
        crossings = sum((1 + chance * np.expm1(-rate)) ** self.experiment.half for rate in rates)
        return np.where(self.gaps > 0, np.minimum(np.min(crossings, axis=0), 1), 0.0)

    @property
    def slack(self) -> float:
        """How far below the line still counts as on it."""
        return float(DOUBT * self.gaps.mean())

    @property
    def explores_enough(self) -> bool:
        """Whether the bound on misranking is small enough for the line to apply."""
        return bool((1 - self.epsilon) * (self.misranking * self.gaps).sum() <= self.slack)
