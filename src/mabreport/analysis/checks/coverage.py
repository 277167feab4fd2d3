"""Which steps of a run's history a check looks at, when its budget does not stretch to all of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Agent, Experiment
from mabreport.policies.landmarks import Landmark
from mabreport.simulation.history import history_size, landmarks

STEPS = 128
"""A small budget gives up episodes before it covers fewer steps than this."""


@dataclass(frozen=True)
class Coverage:
    """These steps of the first so many episodes."""

    episodes: int
    steps: NDArray[np.int64]
    reached: list[Landmark]
    beyond: list[Landmark]
    """The run's landmarks up to the last of the steps, and after it."""

    @property
    def description(self) -> str:
        last, episodes = self.steps[-1], f"{self.episodes} episode{'s' if self.episodes > 1 else ''}"
        if len(self.steps) < last:
            return f"{len(self.steps):,} of the first {last:,} steps, in {episodes}"
        return f"steps 1 to {last:,}, in {episodes}" if last > 1 else f"step 1, in {episodes}"


def coverage(experiment: Experiment, agent: Agent, pulls: int) -> Coverage:
    """About so many pulls: half of them in windows at the start and at each landmark, and the rest evenly spread."""
    size, points = history_size(experiment, agent), landmarks(experiment, agent)
    reached = [landmark for landmark in points if landmark.step <= size.steps]
    episodes = min(size.episodes, pulls // min(STEPS, size.steps))
    count = min(pulls // episodes, size.steps)

    starts = np.array([1, *(landmark.step - 1 for landmark in reached)])
    windows = starts[:, None] + np.arange(max(count // (2 * len(starts)), 3))
    chosen = np.zeros(size.steps, bool)
    chosen[windows.clip(max=size.steps) - 1] = True
    others = np.flatnonzero(~chosen)[::-1]
    chosen[others[np.linspace(0, len(others) - 1, max(count - chosen.sum(), 0)).astype(int)]] = True
    chosen[-1] = True
    return Coverage(episodes, np.flatnonzero(chosen) + 1, reached, points[len(reached) :])
