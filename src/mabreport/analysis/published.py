"""Other people's numbers, held against ours."""

import math
from dataclasses import dataclass
from typing import Literal

from mabreport.analysis.estimate import Interval, finite
from mabreport.analysis.gaps import MISSED_EPISODES, widest_loss
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.statistics import t_quantile
from mabreport.core.experiment import Experiment
from mabreport.study.model import PublishedValue


@dataclass(frozen=True)
class Agreement:
    source: str
    agent: int
    """The run's index."""
    quantity: str
    step: int
    value: float
    observed: float
    ci: Interval
    """The t interval of ours."""
    tolerance: float | None
    """How far the two may be apart, on the side where theirs lies. With one episode there is no limit."""
    verdict: Literal["agrees", "differs"]


def agreement(published: PublishedValue, experiment: Experiment, arrays: Arrays, risk: float) -> Agreement:
    """Whether the two means could be of one distribution. Our std stands in for theirs, which papers seldom give."""
    quantity, step, episodes = published.quantity, published.step, experiment.episodes
    row = experiment.grid.index(step)
    mean, std, low, high = (float(arrays[quantity + end][row]) for end in ("", "_std", "_low", "_high"))
    variance = std**2 * episodes / max(episodes - 1, 1) * (1 / episodes + 1 / (published.episodes or math.inf))
    sampling = float(t_quantile(episodes - 1, risk)) * math.sqrt(variance)

    # Episodes that our sample missed can be far worse than its mean, but only as much better as that falls short.
    regret = float(arrays["regret"][row])
    shortfall = {"regret": regret, "mean_reward": regret / step, "best_share": 1 - mean}[quantity]
    theirs_is_worse = (published.value > mean) == (quantity == "regret")
    reach = widest_loss(experiment, arrays, quantity, step) - shortfall if theirs_is_worse else shortfall
    tolerance = finite(published.rounding + sampling + MISSED_EPISODES * reach / episodes + 1e-12 * abs(mean))
    differs = tolerance is not None and abs(published.value - mean) > tolerance
    ours = mean, (finite(low), finite(high)), tolerance
    verdict: Literal["agrees", "differs"] = "differs" if differs else "agrees"
    return Agreement(published.source, published.run, quantity, step, published.value, *ours, verdict)
