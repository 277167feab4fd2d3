"""What is known of one run once its episodes have been reduced."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from mabreport.analysis.estimate import Estimate, Rate

QUANTILES = (5, 25, 50, 75, 95)

Arrays = Mapping[str, NDArray[Any]]
"""A run's curves, by name. Steps are the recorded ones.

| Name | Axes |
|---|---|
| each of `recording.CURVES`, plain and with `_std`, `_low`, `_high` | step |
| `estimate` and `pulls`, with the same endings | step, arm |
| `second_half_reward` and `mean_of_arms_pulled`, with the same endings | the last step alone |
| `first_estimate`, `first_pulls`, `first_total`, `first_mean` (of episode 1) | step, arm |
| `overlaid` (mean reward) | episode, step |
| `kept`, `batches`, `worst_regret`, `pulled_in` | as in `Recording` |

The checks and the sections add arrays of their own.
"""


@dataclass(frozen=True)
class Horizon:
    step: int
    mean_reward: Estimate
    regret: Estimate
    best_share: Estimate


@dataclass(frozen=True)
class Final:
    """At the last step."""

    mean_reward: Estimate
    regret: Estimate
    best_share: Estimate
    second_half_reward: Estimate
    mean_of_arms_pulled: Estimate
    estimates: list[Estimate]
    pulls: list[Estimate]
    regret_quantiles: dict[str, float] = field(default_factory=dict)
    """By percentage, over the episodes that are kept one by one."""


@dataclass(frozen=True)
class FirstEpisode:
    total_reward: float
    mean_reward: float
    pulls: list[int]
    estimates: list[float]


@dataclass(frozen=True)
class Decision:
    """What someone would conclude from one episode's pulls. The last three need means that do not move."""

    wrong_pick: Rate
    """The arm with the highest sample mean is not a best arm."""
    simple_regret: Estimate
    """How far that arm's mean is below the best."""
    significant: Rate | None
    """Some arm differs from arm 0 by the usual z test."""
    bias: list[Estimate | None] | None
    """Each arm's sample mean less its true mean, over the episodes that pulled it."""
    coverage: list[Rate] | None
    """The usual 95% interval holds the arm's true mean."""


@dataclass(frozen=True)
class Statistics:
    digest: str
    final: Final
    horizons: list[Horizon]
    first_episode: FirstEpisode
    decision: Decision


@dataclass(frozen=True)
class Reduced:
    statistics: Statistics
    arrays: Arrays
    measured: dict[str, Any] = field(default_factory=dict)
    """What sections have measured of this run, under their keys in results.json."""
