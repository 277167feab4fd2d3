"""KL-UCB, without solving for any index: only the largest matters, so look for a bar that one arm alone reaches.

Each lane keeps the bar that last told its arms apart, and most of the time it still does.
"""

from mabreport.lockstep.block import Arms, Block, pulled
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.picking import pick_best, pick_least_pulled
from mabreport.policies.base import Policy

PEAK = 0  # per arm: the log-likelihood of its sample mean
RESOLUTION = 1e-12  # indices closer than this are tied


@inlined
def _reaches(arms: Arms, k: int, lane: int, bar: float, log_win: float, log_loss: float, level: float) -> bool:
    """Whether arm k's index is at least `bar`: its mean is, or n·KL(mean, bar) ≤ level."""
    wins, pulls = arms[k].total[lane], arms[k].pulls[lane]
    divergence = arms[k].kept[PEAK, lane] - wins * log_win - (pulls - wins) * log_loss
    return bool((arms[k].estimate[lane] >= bar) | (divergence <= level))


@helper
def _mark_arms_reaching(arms: Arms, lane: int, bar: float, level: float) -> int:
    log_win, log_loss, count = log(bar), log(1.0 - bar), 0
    for k in range(len(arms)):
        reaches = _reaches(arms, k, lane, bar, log_win, log_loss, level)
        arms[k].score[lane] = reaches
        count += reaches
    return count


@helper
def _search(block: Block, arms: Arms, lane: int, level: float) -> None:
    """Bisect, with strides that widen from the previous bar, until one arm is left or the rest are tied."""
    low, high, bar, stride = 0.0, 1.0, block.kept[lane], 1.0 / block.step
    while high - low > RESOLUTION:
        count = _mark_arms_reaching(arms, lane, bar, level)
        if count == 1:
            break
        low, high = (bar, high) if count else (low, bar)
        middle = 0.5 * (low + high)
        bar = min(bar + stride, middle) if count else max(bar - stride, middle)
        stride *= 4.0
    else:
        _mark_arms_reaching(arms, lane, low, level)
    block.kept[lane] = bar


@helper
def choose(block: Block, arms: Arms) -> None:
    if block.step > 1:
        for lane in range(block.lanes):
            block.draw[lane] = pulled(block, arms, lane).estimate[lane]
        for lane in range(block.lanes):
            mean = block.draw[lane]
            block.draw[lane] = block.pulls[lane] * (mean * log(mean) + (1.0 - mean) * log(1.0 - mean))
        for lane in range(block.lanes):
            pulled(block, arms, lane).kept[PEAK, lane] = block.draw[lane]
    if block.step <= len(arms):
        pick_least_pulled(block, arms)
        return
    level = log(block.step)
    log_win, log_loss, count = block.draw, block.spare, block.top
    for lane in range(block.lanes):
        log_win[lane], log_loss[lane] = log(block.kept[lane]), log(1.0 - block.kept[lane])
        count[lane] = 0.0
    for k in range(len(arms)):
        for lane in range(block.lanes):
            reaches = _reaches(arms, k, lane, block.kept[lane], log_win[lane], log_loss[lane], level)
            count[lane] += reaches
            arms[k].score[lane] = reaches
    for lane in range(block.lanes):
        if count[lane] != 1.0:
            _search(block, arms, lane, level)
    pick_best(block, arms)


POLICY = Policy(
    title="KL-UCB",
    rule="It pulls unplayed arms first, then the arm with the largest q such that n·KL(sample mean, q) ≤ ln t, "
    "where t is the step and n the arm's pulls.",
    choose=choose,
    arms="bernoulli",
    cost=4,
)
