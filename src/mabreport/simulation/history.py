"""How much of a run is kept step by step, for the checks of its policy and its environment.

The history goes on past the run's landmarks: the steps at which its policy or its environment changes behaviour.
"""

from operator import attrgetter
from typing import NamedTuple

from mabreport.core.experiment import Agent, Experiment
from mabreport.policies import POLICIES
from mabreport.policies.landmarks import Landmark, first_step_knowing

STEPS_AFTER_A_LANDMARK = 1_000
LAST_LANDMARK = 31_000
"""Later landmarks are not reached."""
EPISODES = 64
PULLS = 256_000
"""The budget for episodes × steps. A long history has fewer episodes."""
MEANS = 16_384
"""The budget for episodes × arms, of true means."""


class HistorySize(NamedTuple):
    episodes: int
    """So many of the first episodes keep each step's arm and reward."""
    steps: int
    """They keep them from step 1 to this one."""
    episodes_with_means: int
    """So many of the first episodes keep every arm's true mean at the first and the last step."""


def history_size(experiment: Experiment, agent: Agent) -> HistorySize:
    """What this run keeps."""
    reached = [landmark.step for landmark in landmarks(experiment, agent) if landmark.step <= LAST_LANDMARK]
    steps = min(max(reached, default=0) + STEPS_AFTER_A_LANDMARK, experiment.steps)
    episodes = min(experiment.episodes, EPISODES, PULLS // steps)
    with_means = min(experiment.episodes, max(MEANS // experiment.environment.arms, episodes))
    return HistorySize(episodes, steps, with_means)


def landmarks(experiment: Experiment, agent: Agent) -> list[Landmark]:
    """The steps of an episode at which this run's behaviour changes, in order."""
    environment = experiment.environment
    found = [Landmark(change.step, "the change of means") for change in environment.changes]
    if environment.late_rewards:
        found.append(Landmark(first_step_knowing(environment, 1), "the first late reward"))
    if agent.code is None:
        found += POLICIES[agent.policy].landmarks(experiment, **agent.params)
    return sorted((landmark for landmark in found if landmark.step <= experiment.steps), key=attrgetter("step"))
