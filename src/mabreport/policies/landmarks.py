"""The steps at which a run's behaviour changes. The replay check makes a point of passing them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from mabreport.core.experiment import Environment, Experiment
from mabreport.rewards.base import Floats


class Landmark(NamedTuple):
    step: int
    """The first that is chosen for in the new way."""
    name: str
    """As in "the commit", to stand before "at step 31"."""
    passed: Callable[[Floats], object] = lambda n: True
    """Where `step` is only a forecast, this tells from the counts of known rewards, by episode and arm."""


def first_step_knowing(environment: Environment, rewards: int) -> int:
    """The first step at which so many rewards are known."""
    return environment.batch * math.ceil((rewards + environment.delay) / environment.batch) + 1


def no_landmarks(experiment: Experiment, **params: Any) -> list[Landmark]:
    """For a policy that follows one formula throughout."""
    return []


def every_arm_played(experiment: Experiment, **params: Any) -> list[Landmark]:
    """For a policy that pulls unplayed arms first."""
    environment, arms = experiment.environment, experiment.environment.arms
    step = first_step_knowing(environment, arms)
    if environment.late_rewards and step <= experiment.steps:
        # It may pull an arm again while waiting. So many random pulls miss no arm in 95% of episodes.
        step = min(first_step_knowing(environment, math.ceil(arms * (math.log(arms) + 3))), experiment.steps)
    return [Landmark(step, "every arm having been played", lambda n: n.all(axis=-1).any())]
