"""Sutton and Barto's gradient bandit: each arm with probability p ∝ exp(H).

A reward r from arm a adds step_size × (r − baseline) × (1[k = a] − pₖ) to each Hₖ, with the p of the moment at which r
becomes known. The baseline is the mean of the known rewards, r included.
"""

from typing import Any

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_in_proportion, weigh_by_softmax
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.plain.choice import Choice, by_chances
from mabreport.policies.plain.past import Floats, Past, softmax


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1:
        weigh_by_softmax(block, arms, 1.0)
    pick_in_proportion(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """Move the preferences, given the probabilities of this moment, which stand in the scores as weights."""
    step_size, baseline, stride, scale = state.params.step_size, state.params.baseline, block.spare, block.draw
    for lane in range(block.lanes):
        state.episode.total[lane] += block.last_reward[lane]
        mean_reward = state.episode.total[lane] / block.known
        stride[lane] = step_size * (block.last_reward[lane] - baseline * mean_reward)
        scale[lane] = 1.0 / block.weight[lane]
    for k in range(len(arms)):
        for lane in range(block.lanes):
            slope = (1.0 if block.last_arm[lane] == k else 0.0) - arms[k].score[lane] * scale[lane]
            state.arms[k].preference[lane] += stride[lane] * slope
            arms[k].score[lane] = state.arms[k].preference[lane]
    weigh_by_softmax(block, arms, 1.0)


def plain(past: Past, step_size: float, baseline: bool) -> Choice:
    def chances(past: Past) -> Floats:
        preferences = past.per_arm(0)
        mean_so_far = past.rewards.cumsum(axis=1) / np.arange(1, past.rewards.shape[1] + 1)

        def update(index: int, pulled: Any, reward: Floats) -> None:
            stride = step_size * (reward - mean_so_far[:, index] if baseline else reward)
            slope = -softmax(preferences)
            slope[pulled] += 1
            preferences[:] += stride[:, None] * slope

        return softmax(past.follow(preferences, update))

    return by_chances(past, *past.with_sensitivity(chances))


POLICY = Policy(
    title="Gradient",
    rule="It pulls arms by a softmax over preferences, which climb the gradient of the expected reward.",
    fast=FastForm(choose, observe, per_episode=("total",), per_arm=("preference",)),
    plain=plain,
    parameters=(
        Parameter("step_size", "How far the preferences move.", low=1e-12),
        Parameter("baseline", "Whether rewards are measured against their mean so far.", True, type=bool),
    ),
    cost=4,
)
