"""UCB: unplayed arms first, then the largest mean + c·√(ln t / n)."""

import math

import numpy as np

from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import Pack, packs, sqrt
from mabreport.lockstep.picking import pick_highest
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import every_arm_played
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import Past


@inlined
def _index(source: tuple[Arms, State, float], k: int, lanes: slice) -> Pack:
    arms, state, bonus = source
    return arms[k].estimate[lanes] + bonus * state.arms[k].width[lanes]


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    for k in range(len(arms) if block.step == 1 else 0):
        for lanes in packs(block.lanes):
            state.arms[k].width[lanes] = math.inf
    bonus = state.params.c * math.sqrt(log(block.step))
    pick_highest(block, len(arms), _index, (arms, state, bonus or 1.0))  # 0·∞ would be NaN


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """Keep each arm's width: ∞ while it is unplayed, and then 1/√n, or 0 if c is."""
    scale = 1.0 if state.params.c else 0.0
    for lanes in packs(block.lanes):
        block.spare[lanes] = scale / sqrt(block.last_count[lanes])
    for lane in range(block.lanes):
        last_known(block, state.arms, lane).width[lane] = block.spare[lane]


def plain(past: Past, c: float) -> Choice:
    return highest(past, unplayed_first(past.mean + c * np.sqrt(np.log(past.t) / past.n), past.n))


POLICY = Policy(
    title="UCB",
    rule="It pulls unplayed arms first, then the arm with the largest sample mean + c·√(ln t / n), "
    "where t is the step and n the arm's pulls.",
    fast=FastForm(choose, observe, per_arm=("width",)),
    plain=plain,
    landmarks=every_arm_played,
    parameters=(Parameter("c", "The weight of the exploration bonus. UCB1 has √2.", math.sqrt(2), low=0),),
)
