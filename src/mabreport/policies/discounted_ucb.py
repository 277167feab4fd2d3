"""Discounted UCB: unplayed arms first, then the largest mean + c·√(ln Σn / n), from counts and sums that fade.

Each reward first multiplies every arm's count and sum by `discount`. From Garivier and Moulines, 2011.
"""

import math
from typing import Any

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import every_arm_played
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import Floats, Past

FORGOTTEN = 1e-250
"""A count that has faded below this is about to underflow, and its arm is unplayed again."""


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    bonus = state.params.c * math.sqrt(log(state.episode.count[0]))
    for k in range(len(arms)):
        own = state.arms[k]
        for lane in range(block.lanes):
            index = own.total[lane] / own.count[lane] + bonus / math.sqrt(own.count[lane])
            arms[k].score[lane] = index if own.count[lane] > FORGOTTEN else math.inf
    pick_best(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    discount = state.params.discount
    state.episode.count[0] = discount * state.episode.count[0] + 1.0  # Σn, which is the same in every lane
    for k in range(len(arms)):
        own = state.arms[k]
        for lane in range(block.lanes):
            pulled = 1.0 if block.last_arm[lane] == k else 0.0
            own.count[lane] = discount * own.count[lane] + pulled
            own.total[lane] = discount * own.total[lane] + pulled * block.last_reward[lane]


def plain(past: Past, discount: float, c: float) -> Choice:
    faded = np.array([past.per_arm(0), past.per_arm(0)])

    def update(index: int, pulled: Any, reward: Floats) -> None:
        faded[:] *= discount
        faded[0][pulled] += 1
        faded[1][pulled] += reward

    n, total = past.follow(faded, update)
    index = total / n + c * np.sqrt(np.log(n.sum(axis=-1, keepdims=True)) / n)
    return highest(past, unplayed_first(index, n * (n > FORGOTTEN)))


POLICY = Policy(
    title="Discounted UCB",
    rule="It pulls unplayed arms first, then the arm with the largest mean + c·√(ln Σn / n). Each reward first "
    "multiplies every arm's count n and sum by the discount, so that old rewards fade.",
    fast=FastForm(choose, observe, per_episode=("count",), per_arm=("count", "total")),
    plain=plain,
    landmarks=every_arm_played,
    parameters=(
        Parameter("discount", "What each reward leaves of the weight of earlier ones.", low=0.001, high=1),
        Parameter("c", "The weight of the exploration bonus.", math.sqrt(2), low=0),
    ),
    cost=2,
)
