"""What an analyst would conclude at the end of each episode, from every pull and plain sample means."""

import math

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import SHORT_PACK, Pack, filled, packs, short_pack_at, where
from mabreport.lockstep.world import TrueArms, World
from mabreport.simulation import recording as r
from mabreport.simulation.moments import add_moments
from mabreport.simulation.recording import Recording

INTERVAL_Z = 1.96
_ROUNDING = 1e-9
"""A spread below this share of the sum of squares that it was taken from is rounding error."""


@helper
def record_pick(world: World, truth: TrueArms, block: Block, pulled: Arms, out: Recording, done: int) -> None:
    """The pick is the pulled arm with the highest sample mean, and tied arms share it."""
    wrong, shortfall = block.draw, block.spare
    for lanes in packs(block.lanes):
        top, ties, misses, gaps = filled(-math.inf), filled(0.0), filled(0.0), filled(0.0)
        for k in range(len(pulled)):
            mean = pulled[k].total[lanes] / pulled[k].count[lanes]  # 0/0 is neither above nor equal to anything
            gap, leads, picked = world.best_mean[lanes] - truth[k].mean[lanes], mean > top, mean >= top
            ties = where(leads, 0.0, ties) + where(picked, 1.0, 0.0)
            misses = where(leads, 0.0, misses) + where(picked & (gap > 0.0), 1.0, 0.0)
            gaps = where(leads, 0.0, gaps) + where(picked, gap, 0.0)
            top = where(leads, mean, top)
        wrong[lanes], shortfall[lanes] = misses / ties, gaps / ties
    add_moments(out.decisions[r.WRONG_PICK], done, wrong, block.lanes)
    add_moments(out.decisions[r.SIMPLE_REGRET], done, shortfall, block.lanes)


@inlined
def _error_and_variance(arm: Arms, true_arm: TrueArms, lanes: slice, binary: bool) -> tuple[Pack, Pack]:
    """The arm's sample mean less its true mean, and that mean's usual variance s²/n, or NaN under two pulls."""
    count, total, squares = arm.count[lanes], arm.total[lanes], true_arm.squares[lanes]
    mean = total / count
    error = mean - true_arm.mean[lanes]
    if binary:
        spread = total * (1.0 - mean)
    else:
        error = where(squares > 0.0, error, 0.0)
        spread = squares - count * error * error
        spread = where(spread > _ROUNDING * squares, spread, 0.0)
    return error, where(count >= 2.0, spread / (count * (count - 1.0)), math.nan)


@helper
def record_inference(
    world: World, truth: TrueArms, block: Block, pulled: Arms, binary: bool, critical: float, out: Recording, done: int
) -> None:
    """Each arm's bias and coverage, and whether a z test tells some arm from arm 0."""
    significant, covered, errors = block.top, block.spare, block.draw
    control_errors, control_variances = world.draw, world.spare
    for k in range(len(pulled)):
        for start in range(0, block.lanes, SHORT_PACK):
            lanes = short_pack_at(start)
            error, variance = _error_and_variance(pulled[k], truth[k], lanes, binary)
            if k == 0:
                control_errors[lanes], control_variances[lanes], significant[lanes] = error, variance, 0.0
            difference = (truth[k].mean[lanes] - truth[0].mean[lanes]) + (error - control_errors[lanes])
            joint = variance + control_variances[lanes]
            differs = (joint > 0.0) & (difference * difference > critical * critical * joint)
            significant[lanes] = where(differs, 1.0, significant[lanes])
            covered[lanes], errors[lanes] = where(error * error <= INTERVAL_Z**2 * variance, 1.0, 0.0), error
        add_moments(out.coverage[k], done, covered, block.lanes)
        episodes = 0
        for lane in range(block.lanes):
            errors[episodes] = errors[lane]
            episodes += pulled[k].count[lane] > 0.0
        if episodes:
            add_moments(out.bias[k], int(out.pulled_in[k]), errors, episodes)
            out.pulled_in[k] += episodes
    add_moments(out.decisions[r.SIGNIFICANT], done, significant, block.lanes)
