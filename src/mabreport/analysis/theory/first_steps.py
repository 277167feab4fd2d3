"""The first steps of ε-greedy on Bernoulli arms, solved by carrying the distribution of all wins and losses."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mabreport.rewards.base import Floats

STATES = 4_000
MAX_ARMS = 100
MAX_STEPS = 20


def solvable_steps(arms: int, steps: int) -> int:
    """The last step that has no more than `STATES` states."""
    within = [step for step in range(1, min(steps, MAX_STEPS) + 1) if math.comb(step + 2 * arms - 1, step) <= STATES]
    return len(within) if arms <= MAX_ARMS else 0


@cache
def _states(arms: int, step: int) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Each arm's wins, then its losses, in every state after this step; and where each earlier state can lead."""
    if step == 0:
        return np.zeros((1, 2 * arms), np.uint8), np.zeros(0, np.intp)
    reached = (_states(arms, step - 1)[0][:, None] + np.eye(2 * arms, dtype=np.uint8)).reshape(-1, 2 * arms)
    _, distinct, successors = np.unique(reached.view(f"V{2 * arms}").ravel(), return_index=True, return_inverse=True)
    return reached[distinct], successors


def mean_reward(means: list[float], epsilon: float, initial: float, steps: int) -> tuple[Floats, Floats]:
    """The exact mean and variance of the mean reward at steps 1 to `steps`."""
    arms, pays, chances = len(means), np.array(means), np.ones(1)
    mean, variance = np.zeros((2, steps))
    for step in range(1, steps + 1):
        before, (after, successors) = _states(arms, step - 1)[0], _states(arms, step)
        wins, pulls = before[:, :arms], before[:, :arms] + before[:, arms:]
        estimates = np.where(pulls > 0, wins / np.maximum(pulls, 1), initial)
        greedy = estimates == estimates.max(axis=1, keepdims=True)
        picks = chances[:, None] * (epsilon / arms + (1 - epsilon) * greedy / greedy.sum(axis=1, keepdims=True))
        chances = np.bincount(successors, np.hstack([picks * pays, picks * (1 - pays)]).ravel()).astype(float)
        rewards = after[:, :arms].sum(axis=1) / step
        mean[step - 1] = (chances * rewards).sum()
        variance[step - 1] = (chances * (rewards - mean[step - 1]) ** 2).sum()
    return mean, variance
