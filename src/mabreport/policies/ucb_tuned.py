"""UCB-Tuned: unplayed arms first, then the largest mean + √(ln t / n · min(1/4, v + √(2 ln t / n))).

v is the variance of the arm's rewards, dividing by n. From Auer, Cesa-Bianchi and Fischer, 2002.
"""

import math

import numpy as np

from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Policy, State
from mabreport.policies.landmarks import every_arm_played
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import Past


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    level = log(block.step)
    doubt = math.sqrt(2.0 * level)
    for k in range(len(arms)):
        for lane in range(block.lanes):
            width = state.arms[k].width[lane]
            variance = min(0.25, state.arms[k].variance[lane] + doubt * width)
            index = arms[k].estimate[lane] + width * math.sqrt(level * variance)
            arms[k].score[lane] = index if width > 0.0 else math.inf
    pick_best(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """Keep each arm's variance, and its width 1/√n, which stays zero while the arm is unplayed."""
    for lane in range(block.lanes):
        block.spare[lane] = 1.0 / math.sqrt(block.last_count[lane])
    for lane in range(block.lanes):
        own, mean = last_known(block, state.arms, lane), last_known(block, arms, lane).estimate[lane]
        own.squares[lane] += block.last_reward[lane] * block.last_reward[lane]
        own.variance[lane] = max(own.squares[lane] / block.last_count[lane] - mean * mean, 0.0)
        own.width[lane] = block.spare[lane]


PER_ARM = ("squares", "variance", "width")


def plain(past: Past) -> Choice:
    reach = np.log(past.t) / past.n
    bonus = np.sqrt(reach * np.minimum(1 / 4, past.variance + np.sqrt(2 * reach)))
    return highest(past, unplayed_first(past.mean + bonus, past.n))


POLICY = Policy(
    title="UCB-Tuned",
    rule="It pulls unplayed arms first, then the arm with the largest sample mean + "
    "√(ln t / n · min(1/4, v + √(2 ln t / n))), where t is the step, n the arm's pulls and v their variance.",
    fast=FastForm(choose, observe, per_arm=PER_ARM),
    plain=plain,
    landmarks=every_arm_played,
    needs_unit_rewards=True,
    cost=2,
)
