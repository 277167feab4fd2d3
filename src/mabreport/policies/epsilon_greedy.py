"""ε-greedy: with probability ε·min(1, decay/t) any arm, and otherwise the best estimate.

Estimates start at `initial`. They are sample means, or move by `step_size` × (reward − estimate).
"""

import math
from typing import Any

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_greedy
from mabreport.lockstep.streams import uniform
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import Landmark
from mabreport.policies.plain.choice import Choice, exploring, highest
from mabreport.policies.plain.past import TIE, Floats, Past


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    epsilon, decay = state.params.epsilon, state.params.decay
    pick_greedy(block, arms)
    if block.step > decay:
        epsilon *= decay / block.step
    if epsilon > 0.0:
        # A draw below ε is uniform on [0, ε), so it also says which arm to explore.
        stretch = len(arms) / max(epsilon, 1e-300)
        for lane in range(block.lanes):
            draw, greedy = uniform(block.chance, lane), block.arm[lane]
            explored = np.int32(min(draw * stretch, len(arms) - 1.0))
            block.index[lane] = explored if draw < epsilon else greedy
        for lane in range(block.lanes):  # in the loop above, this would be a slow masked store
            block.arm[lane] = block.index[lane]


def plain(past: Past, epsilon: float, initial: float, step_size: float | None, decay: float | None) -> Choice:
    if step_size is None:
        greedy = highest(past, np.where(past.n > 0, past.mean, initial))
    else:
        greedy = highest(past, _moving_estimates(past, initial, step_size), TIE * abs(initial))
    return exploring(past, greedy, epsilon * np.minimum(1, (decay or np.inf) / past.steps))


def _moving_estimates(past: Past, initial: float, step_size: float) -> Floats:
    estimates = past.per_arm(initial)

    def update(index: int, pulled: Any, reward: Floats) -> None:
        estimates[pulled] += step_size * (reward - estimates[pulled])

    return past.follow(estimates, update)


def landmarks(experiment: Experiment, decay: float | None, **others: Any) -> list[Landmark]:
    if decay is None:
        return []
    return [Landmark(math.floor(decay) + 1, "the start of the decay"), Landmark(math.ceil(2 * decay), "ε halved")]


POLICY = Policy(
    title="ε-greedy",
    rule="With probability ε it pulls any arm at random, the best included; otherwise the arm with the best estimate.",
    fast=FastForm(choose),
    plain=plain,
    landmarks=landmarks,
    parameters=(
        Parameter("epsilon", "The probability of exploring.", low=0, high=1, symbol="ε"),
        Parameter("initial", "Each arm's estimate before its first pull.", default=0.0),
        Parameter("step_size", "Estimates move by this share of each error; none means sample means.", None, 1e-12, 1),
        Parameter("decay", "After this step, ε falls as decay / step.", None, low=1e-12),
    ),
    tunes_estimates=True,
)
