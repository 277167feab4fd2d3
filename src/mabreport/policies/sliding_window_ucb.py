"""Sliding-window UCB: UCB on the last `window` known rewards, with ln min(t, window) for ln t.

An arm that paid none of them counts as unplayed. From Garivier and Moulines, 2011.
"""

import math

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.lockstep.block import Arms, Block, last_known
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import Landmark, every_arm_played, first_step_knowing
from mabreport.policies.plain.choice import Choice, highest, unplayed_first
from mabreport.policies.plain.past import Past


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    bonus = state.params.c * math.sqrt(log(min(block.step, state.params.window)))
    for k in range(len(arms)):
        own = state.arms[k]
        for lane in range(block.lanes):
            index = own.total[lane] / own.count[lane] + bonus / math.sqrt(own.count[lane])
            arms[k].score[lane] = index if own.count[lane] > 0.0 else math.inf
    pick_best(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """The new reward takes the place of the oldest, once the window is full."""
    slot, full = (block.known - 1) % len(state.past), block.known > state.params.window
    for lane in range(block.lanes):
        place = state.past[slot, lane]
        if full:
            leaving = state.arms[np.uint64(place.arm)]
            leaving.count[lane] -= 1.0
            leaving.total[lane] = leaving.total[lane] - place.reward if leaving.count[lane] else 0.0
        place.arm, place.reward = block.last_arm[lane], block.last_reward[lane]
        entering = last_known(block, state.arms, lane)
        entering.count[lane] += 1.0
        entering.total[lane] += place.reward


def plain(past: Past, window: int, c: float) -> Choice:
    n_forgotten, total_forgotten = past.add_up(np.maximum(past.known - window, 0), past.rewards)
    n, total = past.n - n_forgotten, past.total - total_forgotten
    index = total / n + c * np.sqrt(np.log(np.minimum(past.t, window)) / n)
    rounding = 0 if past.whole_rewards else past.rounding * past.t  # a few rewards inherit the rounding of all
    return highest(past, unplayed_first(index, n), rounding)


def landmarks(experiment: Experiment, window: int, c: float) -> list[Landmark]:
    full = Landmark(first_step_knowing(experiment.environment, window + 1), "the first reward to leave the window")
    return [*every_arm_played(experiment), full]


POLICY = Policy(
    title="Sliding-window UCB",
    rule="It is UCB on the latest rewards alone, as many as the window holds, with ln min(t, window) for ln t. "
    "An arm that paid none of them counts as unplayed.",
    fast=FastForm(
        choose,
        observe,
        per_arm=("count", "total"),
        per_step=("arm", "reward"),
        remembered_steps=lambda experiment, params: min(params["window"], experiment.steps),
    ),
    plain=plain,
    landmarks=landmarks,
    parameters=(
        Parameter("window", "How many of the latest rewards it remembers.", low=1, high=10_000_000, type=int),
        Parameter("c", "The weight of the exploration bonus.", math.sqrt(2), low=0),
    ),
    cost=2,
)
