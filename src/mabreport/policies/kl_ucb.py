"""KL-UCB, without solving for any index: only the largest matters, so look for a bar that one arm alone reaches.

Each lane keeps the bar that last told its arms apart, and most of the time it still does.
"""

from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Policy, State

RESOLUTION = 1e-12  # indices closer than this are tied


@inlined
def _reaches(
    arms: Arms, state: State, k: int, lane: int, bar: float, log_win: float, log_loss: float, level: float
) -> bool:
    """Whether arm k's index is at least `bar`: its mean is, or n·KL(mean, bar) ≤ level."""
    wins, pulls = arms[k].total[lane], arms[k].count[lane]
    divergence = state.arms[k].peak[lane] - wins * log_win - (pulls - wins) * log_loss
    return bool((arms[k].estimate[lane] >= bar) | (divergence <= level))


@helper
def _mark_arms_reaching(arms: Arms, state: State, lane: int, bar: float, level: float) -> int:
    log_win, log_loss, count = log(bar), log(1.0 - bar), 0
    for k in range(len(arms)):
        reaches = _reaches(arms, state, k, lane, bar, log_win, log_loss, level)
        arms[k].score[lane] = reaches
        count += reaches
    return count


@helper
def _search(block: Block, arms: Arms, state: State, lane: int, level: float) -> None:
    """Bisect, with strides that widen from the previous bar, until one arm is left or the rest are tied."""
    low, high, bar, stride = 0.0, 1.0, state.episode.bar[lane], 1.0 / block.step
    while high - low > RESOLUTION:
        count = _mark_arms_reaching(arms, state, lane, bar, level)
        if count == 1:
            break
        low, high = (bar, high) if count else (low, bar)
        middle = 0.5 * (low + high)
        bar = min(bar + stride, middle) if count else max(bar - stride, middle)
        stride *= 4.0
    else:
        _mark_arms_reaching(arms, state, lane, low, level)
    state.episode.bar[lane] = bar


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """Keep each arm's peak: the log-likelihood of its sample mean."""
    for lane in range(block.lanes):
        block.draw[lane] = last_known(block, arms, lane).estimate[lane]
    for lane in range(block.lanes):
        mean = block.draw[lane]
        block.draw[lane] = block.last_count[lane] * (mean * log(mean) + (1.0 - mean) * log(1.0 - mean))
        state.episode.arms_played[lane] += block.last_count[lane] == 1.0
    for lane in range(block.lanes):
        last_known(block, state.arms, lane).peak[lane] = block.draw[lane]


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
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


POLICY = Policy(
    title="KL-UCB",
    rule="It pulls unplayed arms first, then the arm with the largest q such that n·KL(sample mean, q) ≤ ln t, "
    "where t is the step and n the arm's pulls.",
    fast=FastForm(choose, observe, per_episode=("bar", "arms_played"), per_arm=("peak",)),
    families=("bernoulli",),
    cost=4,
)
