"""What an analyst would conclude at the end of each episode, from every pull and plain sample means."""

import math

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper, inlined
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
    top, ties, wrong, shortfall = block.top, block.draw, block.spare, block.weight
    for lane in range(block.lanes):
        top[lane], ties[lane], wrong[lane], shortfall[lane] = -math.inf, 0.0, 0.0, 0.0
    for k in range(len(pulled)):
        for lane in range(block.lanes):
            top[lane] = np.fmax(top[lane], pulled[k].total[lane] / pulled[k].count[lane])  # fmax skips 0/0
    for k in range(len(pulled)):
        for lane in range(block.lanes):
            picked = 1.0 if pulled[k].total[lane] / pulled[k].count[lane] == top[lane] else 0.0
            gap = world.best_mean[lane] - truth[k].mean[lane]
            ties[lane] += picked
            wrong[lane] += picked if gap > 0.0 else 0.0
            shortfall[lane] += picked * gap
    for lane in range(block.lanes):
        wrong[lane], shortfall[lane] = wrong[lane] / ties[lane], shortfall[lane] / ties[lane]
    add_moments(out.decisions[r.WRONG_PICK], done, wrong, block.lanes)
    add_moments(out.decisions[r.SIMPLE_REGRET], done, shortfall, block.lanes)


@inlined
def _error_and_variance(arm: Arms, true_arm: TrueArms, lane: int, binary: bool) -> tuple[float, float]:
    """The arm's sample mean less its true mean, and the usual estimate s²/n of that mean's variance."""
    count, total = arm.count[lane], arm.total[lane]
    error, squares = total / count - true_arm.mean[lane], true_arm.squares[lane]
    if binary:
        spread = total * (count - total) / count
    else:
        error = error if squares else 0.0
        spread = squares - count * error * error
        spread = spread if spread > _ROUNDING * squares else 0.0
    return error, spread / (count * (count - 1.0))


@helper
def record_inference(
    world: World, truth: TrueArms, block: Block, pulled: Arms, binary: bool, critical: float, out: Recording, done: int
) -> None:
    """Each arm's bias and coverage, and whether a z test tells some arm from arm 0."""
    significant, covered, errors = block.top, block.spare, block.draw
    for lane in range(block.lanes):
        significant[lane] = 0.0
    for k in range(len(pulled)):
        episodes = 0
        for lane in range(block.lanes):
            error, variance = _error_and_variance(pulled[k], truth[k], lane, binary)
            control_error, control_variance = _error_and_variance(pulled[0], truth[0], lane, binary)
            difference = (truth[k].mean[lane] - truth[0].mean[lane]) + (error - control_error)
            count, joint = pulled[k].count[lane], variance + control_variance
            testable = (min(count, pulled[0].count[lane]) >= 2.0) & (joint > 0.0)
            differs = testable & (difference * difference > critical * critical * joint)
            significant[lane] = np.fmax(significant[lane], 1.0 if differs else 0.0)
            covered[lane] = 1.0 if (count >= 2.0) & (error * error <= INTERVAL_Z**2 * variance) else 0.0
            errors[episodes] = error
            episodes += count > 0.0
        add_moments(out.coverage[k], done, covered, block.lanes)
        if episodes:
            add_moments(out.bias[k], int(out.pulled_in[k]), errors, episodes)
            out.pulled_in[k] += episodes
    add_moments(out.decisions[r.SIGNIFICANT], done, significant, block.lanes)
