"""ε-greedy once it knows the best arm, and whether it will know it in time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mabreport.analysis.theory.arms import divergence, gaps, variances
from mabreport.core.experiment import Agent, Experiment
from mabreport.simulation.recording import Floats

DOUBT = 0.1
"""The line applies if misranked arms can cost at most this share of its fall from ε = 0 to ε = 1."""


def broken_assumption(experiment: Experiment, agent: Agent) -> str | None:
    """Why the theory of plain ε-greedy on fixed arms says nothing about this agent."""
    if experiment.environment.drift:
        return "the arms drift"
    if not experiment.environment.means:
        return "each episode draws its own arms"
    if agent.params.get("step_size"):
        return "with a constant step size the estimates never settle"
    if agent.params.get("decay"):
        return "ε decays"
    return None


@dataclass(frozen=True)
class LongRun:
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
        environment, best, losing = self.experiment.environment, self.means.max(), self.gaps > 0
        thresholds = best - np.linspace(0, 1, 21)[1:-1, None] * self.gaps[losing]
        chance = self.epsilon / len(self.means)
        crossings = (
            (1 + chance * np.expm1(-divergence(environment, thresholds, mean).clip(0))) ** self.experiment.half
            for mean in (self.means[losing], best)
        )
        bound = np.zeros(len(self.means))
        bound[losing] = np.minimum(np.min(sum(crossings), axis=0), 1)
        return bound

    @property
    def slack(self) -> float:
        """How far below the line still counts as on it."""
        return float(DOUBT * self.gaps.mean())

    @property
    def explores_enough(self) -> bool:
        return bool((1 - self.epsilon) * (self.misranking * self.gaps).sum() <= self.slack)
