"""UCB-V: unplayed arms first, then the largest mean + √(2vζ ln t / n) + 3ζ ln t / n.

v is the variance of the arm's rewards, dividing by n. From Audibert, Munos and Szepesvári, 2009.
"""

import math

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import every_arm_played
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import Past
from mabreport.policies.ucb_tuned import PER_ARM, observe


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    level = state.params.zeta * log(block.step)
    for k in range(len(arms)):
        for lane in range(block.lanes):
            width = state.arms[k].width[lane]
            bonus = width * (math.sqrt(2.0 * level * state.arms[k].variance[lane]) + 3.0 * level * width)
            arms[k].score[lane] = arms[k].estimate[lane] + bonus if width > 0.0 else math.inf
    pick_best(block, arms)


def plain(past: Past, zeta: float) -> Choice:
    reach = zeta * np.log(past.t) / past.n
    index = past.mean + np.sqrt(2 * past.variance * reach) + 3 * reach
    rounding = 0 if past.whole_rewards else math.sqrt(zeta * past.rounding)  # the root magnifies that of a v near 0
    return highest(past, unplayed_first(index, past.n), rounding)


POLICY = Policy(
    title="UCB-V",
    rule="It pulls unplayed arms first, then the arm with the largest sample mean + √(2vζ ln t / n) + 3ζ ln t / n, "
    "where t is the step, n the arm's pulls and v their variance.",
    fast=FastForm(choose, observe, per_arm=PER_ARM),
    plain=plain,
    landmarks=every_arm_played,
    parameters=(Parameter("zeta", "The weight of ln t in the exploration bonus.", 1.0, low=0, symbol="ζ"),),
    needs_unit_rewards=True,
    cost=2,
)
