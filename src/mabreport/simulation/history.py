"""How much of a run is kept step by step, for the checks of its policy and its environment."""

from typing import NamedTuple

from mabreport.core.experiment import Agent, Experiment

EPISODES = 64
MEANS = 16_384


class HistorySize(NamedTuple):
    episodes: int
    """So many of the first episodes keep each step's arm and reward."""
    steps: int
    """They keep them from step 1 to this one."""
    episodes_with_means: int
    """So many of the first episodes keep every arm's true mean at the first and the last step."""


def history_size(experiment: Experiment, agent: Agent) -> HistorySize:
    """What this run keeps."""
    episodes = min(experiment.episodes, EPISODES)
    with_means = min(experiment.episodes, max(MEANS // experiment.environment.arms, episodes))
    return HistorySize(episodes, min(experiment.steps, 500), with_means)
