"""The gap between two agents, and how much the data can say of it.

Regret is skewed: a rare episode locks on to a bad arm. A sample without such an episode looks precise, and no
statistic of that sample can tell. So a verdict on an average allows for the episodes that the sample may have missed.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mabreport.analysis.estimate import NO_INTERVAL, Estimate, Interval
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.statistics import ALPHA, t_quantile
from mabreport.core.experiment import Experiment
from mabreport.simulation.recording import PAIRED, Floats, batch_sizes

POWER = 0.8
MISSED_EPISODES = 3
"""n episodes miss an event of chance 3/n one time in twenty."""


class Reading(StrEnum):
    """The strongest thing that can be said of one agent against another."""

    ON_AVERAGE = "better on average"
    IN_MOST_EPISODES = "better in most episodes"
    NOT_SEPARATED = "not separated"


@dataclass(frozen=True)
class Gap:
    """One agent's value less another's, taken episode by episode."""

    mean: float
    ci: Interval
    """The t interval, corrected for all pairs of agents."""
    separated: bool
    """Whether that interval is further from zero than missed episodes could account for."""
    episodes_needed: int | None
    """To separate a gap of this size."""
    above: int = 0
    below: int = 0
    """Of the episodes that are kept one by one, in how many the gap is above zero, and below."""
    lopsided: bool = False
    """Whether those two counts differ, by the sign test."""

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, None, self.ci)

    def reading(self, sign: int) -> Reading:
        """For the agent that a gap of this sign favours."""
        if self.separated and self.mean * sign > 0:
            return Reading.ON_AVERAGE
        return Reading.IN_MOST_EPISODES if self.usually(sign) else Reading.NOT_SEPARATED

    def usually(self, sign: int) -> bool:
        """Whether the gap has this sign in most episodes, ties left out."""
        return self.lopsided and (self.above - self.below) * sign > 0


def widest_loss(experiment: Experiment, arrays: Arrays, quantity: str, step: int) -> float:
    """The most that one episode can lose in this quantity by pulling the worst arm throughout."""
    regret = float(np.interp(step, experiment.horizons, arrays["worst_regret"]))
    return {"regret": regret, "mean_reward": regret / step, "best_share": 1.0}[quantity]


def missed_margin(experiment: Experiment, arrays: Arrays, quantity: str, step: int) -> float:
    """How far the episodes that the sample may have missed could move the mean of this quantity."""
    return MISSED_EPISODES * widest_loss(experiment, arrays, quantity, step) / experiment.episodes


def regret_ceiling(experiment: Experiment, arrays: Arrays, regret: Estimate) -> float:
    """An upper bound on the true final regret: the t interval's, raised by what missed episodes could add."""
    worst = widest_loss(experiment, arrays, "regret", experiment.steps)
    high = worst if regret.ci[1] is None else regret.ci[1]
    ceiling = high + missed_margin(experiment, arrays, "regret", experiment.steps)
    return min(ceiling, worst) if experiment.environment.means and not experiment.environment.drift else ceiling


def gap_between(experiment: Experiment, first: Arrays, second: Arrays, quantity: str, step: int, agents: int) -> Gap:
    """First less second, at a horizon, for two of the `agents` that play this experiment."""
    place = (slice(None), experiment.horizons.index(step), PAIRED.index(quantity))
    return paired_gap(
        (first["batches"][place], second["batches"][place]),
        (first["kept"][place], second["kept"][place]),
        experiment.episodes,
        max(widest_loss(experiment, arrays, quantity, step) for arrays in (first, second)),
        ALPHA / max(agents * (agents - 1) // 2, 1),
    )


def paired_gap(
    sums: tuple[Floats, Floats], kept: tuple[Floats, Floats], episodes: int, loss: float, risk: float
) -> Gap:
    """From two agents' sums over the same batches of episodes, and their values in the first episodes.

    One episode can lose at most `loss`.
    """
    differences, sizes = sums[0] - sums[1], batch_sizes(episodes)
    mean, batches = float(differences.sum() / episodes), len(sizes)
    signs = _sign_test(*kept, risk)
    # So few episodes could all favour one agent by chance, whatever their spread says.
    if episodes < (fewest := math.ceil(1 - math.log2(risk))):
        needed = _episodes_to_separate(abs(mean), 0.0, loss) if mean else 0
        return Gap(mean, NO_INTERVAL, False, max(needed, fewest), *signs)
    error = math.sqrt(np.square(differences - sizes * mean).sum() * batches / (batches - 1)) / episodes
    rounding = 1e-12 * float(np.abs(sums[0]).sum() + np.abs(sums[1]).sum()) / episodes
    margin = float(t_quantile(batches - 1, risk) * error)
    ci = (mean - margin, mean + margin)
    separated = abs(mean) > margin + MISSED_EPISODES * loss / episodes + rounding
    if separated or abs(mean) <= rounding:
        return Gap(mean, ci, separated, None, *signs)
    spread = (margin + float(t_quantile(math.inf, 2 * (1 - POWER))) * error) * math.sqrt(episodes)
    return Gap(mean, ci, False, max(_episodes_to_separate(abs(mean), spread, loss), episodes + 1), *signs)


def _sign_test(first: Floats, second: Floats, risk: float) -> tuple[int, int, bool]:
    """How often first is above second and below it, ties left out, and whether a fair coin would do that."""
    from scipy import special

    rounding = 1e-9 * (np.abs(first) + np.abs(second))
    above, below = int((first - second > rounding).sum()), int((second - first > rounding).sum())
    return above, below, above != below and bool(2 * special.bdtr(min(above, below), above + below, 0.5) <= risk)


def _episodes_to_separate(gap: float, spread: float, loss: float) -> int:
    """The n at which gap = spread/√n + 3·loss/n, rounded up to two digits."""
    root = (spread + math.sqrt(spread**2 + 4 * gap * MISSED_EPISODES * loss)) / (2 * gap)
    needed = math.ceil(min(root, 1e9) ** 2)
    unit = 10 ** max(len(str(needed)) - 2, 0)
    return int(-(-needed // unit) * unit)
