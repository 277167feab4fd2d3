"""KL-UCB: unplayed arms first, then the largest q with n·KL(mean, q) ≤ ln t.

On Bernoulli arms the fast form solves for no index. Only the largest matters, so it looks for a bar that one arm alone
reaches. Each lane keeps the bar that last told its arms apart, and most of the time it still does.
"""

import math
from collections.abc import Callable

import numpy as np

from mabreport import rewards
from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.elementary import exp, log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import Pack, packs, sqrt, where
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Policy, State
from mabreport.policies.landmarks import every_arm_played
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import TIE, Floats, Past

RESOLUTION = 1e-12  # indices closer than this are tied
NEWTON_STEPS = 4  # enough for float64, from the bounds below


@inlined
def _reaches(
    arms: Arms, state: State, k: int, lane: int, bar: float, log_win: float, log_loss: float, level: float
) -> bool:
    """Whether arm k's index is at least `bar`: its mean is, or n·KL(mean, bar) ≤ level."""
    wins, pulls = arms[k].total[lane], arms[k].count[lane]
    divergence = state.arms[k].peak[lane] - wins * log_win - (pulls - wins) * log_loss
    return bool((arms[k].estimate[lane] >= bar) | (divergence <= level))


@helper
def _mark_arms_reaching(arms: Arms, state: State, lane: int, bar: float, level: float) -> tuple[int, int]:
    """Score the arms that reach `bar`. Gives their number, and one of them if all must have the same index, or -1."""
    log_win, log_loss, count, twin = log(bar), log(1.0 - bar), 0, -1
    for k in range(len(arms)):
        reaches = _reaches(arms, state, k, lane, bar, log_win, log_loss, level)
        arms[k].score[lane] = reaches
        if reaches:
            twin = k if count == 0 or (twin >= 0 and _same_index(arms[twin], arms[k], lane)) else -1
            count += 1
    return count, twin


@inlined
def _same_index(arm: Arms, other: Arms, lane: int) -> bool:
    mean = arm.estimate[lane]
    return bool(mean == other.estimate[lane] and (mean == 1.0 or arm.count[lane] == other.count[lane]))


@inlined
def narrowed(low: float, high: float, bar: float, stride: float, reached: bool) -> tuple[float, float, float, float]:
    """The search's next bounds, bar and stride, given whether any arm has reached this bar."""
    low, high = (bar, high) if reached else (low, bar)
    middle = 0.5 * (low + high)
    return low, high, min(bar + stride, middle) if reached else max(bar - stride, middle), 4.0 * stride


@helper
def _search(block: Block, arms: Arms, state: State, lane: int, level: float) -> None:
    """Bisect, with strides that widen from the previous bar, until one arm is left or the rest are tied.

    Once only twins are left, one of them stands for all.
    """
    low, high, bar, stride, twin = 0.0, 1.0, state.episode.bar[lane], 1.0 / block.step, -1
    while high - low > RESOLUTION:
        if twin < 0:
            count, twin = _mark_arms_reaching(arms, state, lane, bar, level)
        else:
            count = 2 * _reaches(arms, state, twin, lane, bar, log(bar), log(1.0 - bar), level)
        if count == 1:
            break
        low, high, bar, stride = narrowed(low, high, bar, stride, count > 0)
    else:
        if twin < 0:
            _mark_arms_reaching(arms, state, lane, low, level)
    state.episode.bar[lane] = bar


@helper
def observe_bernoulli(block: Block, arms: Arms, state: State) -> None:
    """Keep each arm's peak: the log-likelihood of its sample mean."""
    for lane in range(block.lanes):
        mean = block.last_estimate[lane]
        block.draw[lane] = block.last_count[lane] * (mean * log(mean) + (1.0 - mean) * log(1.0 - mean))
        state.episode.arms_played[lane] += block.last_count[lane] == 1.0
    for lane in range(block.lanes):
        last_known(block, state.arms, lane).peak[lane] = block.draw[lane]


@helper
def choose_bernoulli(block: Block, arms: Arms, state: State) -> None:
    level, bar, arms_played = log(block.step), state.episode.bar, state.episode.arms_played
    log_win, log_loss, count = block.draw, block.spare, block.top
    for lane in range(block.lanes):
        log_win[lane], log_loss[lane] = log(bar[lane]), log(1.0 - bar[lane])
        count[lane] = 0.0
    for k in range(len(arms)):
        for lane in range(block.lanes):
            reaches = _reaches(arms, state, k, lane, bar[lane], log_win[lane], log_loss[lane], level)
            unplayed = arms[k].count[lane] == 0.0
            count[lane] += reaches
            arms[k].score[lane] = reaches if arms_played[lane] == len(arms) else unplayed
    for lane in range(block.lanes):
        if count[lane] != 1.0 and arms_played[lane] == len(arms):
            _search(block, arms, state, lane, level)
    pick_best(block, arms)


@inlined
def _poisson_index(mean: Pack, reach: Pack) -> Pack:
    """With x = q/mean, KL = mean·(x − 1 − ln x). Newton's method comes down to `reach` from an upper bound."""
    target = reach / mean
    x = 1.0 + target + sqrt(target * (target + 2.0))
    for _ in range(NEWTON_STEPS):
        x -= (x - 1.0 - log(x) - target) * x / (x - 1.0)
    return where(mean > 0.0, mean * x, reach)


@inlined
def _exponential_index(mean: Pack, reach: Pack) -> Pack:
    """With s = ln(q/mean), KL = e⁻ˢ − 1 + s. Newton's method comes down to `reach` from an upper bound."""
    s = 0.5 * (reach + sqrt(reach * (reach + 8.0)))
    for _ in range(NEWTON_STEPS):
        slope = 1.0 - exp(0.0 - s)
        s -= (s - slope - reach) / slope
    return mean * exp(s)


@inlined
def _pick_by_index(block: Block, arms: Arms, index_of: Callable[[Pack, Pack], Pack]) -> None:
    level = log(block.step)
    for k in range(len(arms)):
        for lanes in packs(block.lanes):
            count = arms[k].count[lanes]
            arms[k].score[lanes] = where(count > 0.0, index_of(arms[k].estimate[lanes], level / count), math.inf)
    pick_best(block, arms)


@helper
def choose_poisson(block: Block, arms: Arms, state: State) -> None:
    _pick_by_index(block, arms, _poisson_index)


@helper
def choose_exponential(block: Block, arms: Arms, state: State) -> None:
    _pick_by_index(block, arms, _exponential_index)


FORMS = {
    "bernoulli": FastForm(choose_bernoulli, observe_bernoulli, per_episode=("bar", "arms_played"), per_arm=("peak",)),
    "poisson": FastForm(choose_poisson),
    "exponential": FastForm(choose_exponential),
}


def plain(past: Past) -> Choice:
    family, mean, reach = rewards.of(past.experiment.environment).model, past.mean, np.log(past.t) / past.n
    beyond = {"bernoulli": np.ones(1), "poisson": 2 * mean + 4 * reach, "exponential": mean * np.exp(reach + 1)}
    low, high = mean, beyond[family]
    for _ in range(44):
        middle = (low + high) / 2
        within = _divergence(family, mean, middle) <= reach
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return highest(past, unplayed_first(low, past.n), TIE if family == "bernoulli" else 0)


def _divergence(family: str, p: Floats, q: Floats) -> Floats:
    """KL between the distributions of this family whose means are p and q."""

    def log_ratio(a: Floats, b: Floats) -> Floats:
        """a·ln(a/b), which is 0 at a = 0, and accurate when a is near b."""
        return np.where(a > 0, -a * np.log1p((b - a) / a), 0)

    if family == "bernoulli":
        return log_ratio(p, q) + log_ratio(1 - p, 1 - q)
    return log_ratio(p, q) + (q - p) if family == "poisson" else p / q - 1 - np.log(p / q)


POLICY = Policy(
    title="KL-UCB",
    rule="It pulls unplayed arms first, then the arm with the largest q such that n·KL(sample mean, q) ≤ ln t, "
    "where t is the step and n the arm's pulls.",
    fast=lambda environment: FORMS[rewards.of(environment).model],
    plain=plain,
    landmarks=every_arm_played,
    plain_cost=4,
    families=("bernoulli", "poisson", "exponential"),
    cost=4,
)
