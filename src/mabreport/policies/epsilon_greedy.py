"""ε-greedy: with probability ε·min(1, decay/t) any arm, and otherwise the best estimate.

Estimates start at `initial`. They are sample means, or move by `step_size` × (reward − estimate).
"""

import math
from typing import Any

import numpy as np

from mabreport.core.experiment import Environment, Experiment
from mabreport.lockstep import tournament
from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import converted, packs, where
from mabreport.lockstep.picking import pick_greedy
from mabreport.lockstep.streams import uniform
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import Landmark
from mabreport.policies.plain.choice import Choice, exploring, highest
from mabreport.policies.plain.past import TIE, Floats, Past


@inlined
def _explore(block: Block, arms: Arms, state: State) -> None:
    epsilon, decay = state.params.epsilon, state.params.decay
    if block.step > decay:
        epsilon *= decay / block.step
    if epsilon > 0.0:
        # A draw below ε is uniform on [0, ε), so it also says which arm to explore.
        stretch = len(arms) / max(epsilon, 1e-300)
        for lanes in packs(block.lanes):
            draw, last = uniform(block.chance, lanes), len(arms) - 1.0
            explored = converted(where(draw * stretch < last, draw * stretch, last), np.int64)
            block.arm[lanes] = where(draw < epsilon, explored, block.arm[lanes])


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    pick_greedy(block, arms)
    _explore(block, arms, state)


@helper
def choose_among_many(block: Block, arms: Arms, state: State) -> None:
    tournament.pick_leader(block, arms, state)
    _explore(block, arms, state)


def fast(environment: Environment) -> FastForm:
    if environment.arms <= tournament.WORTH_IT_ABOVE:
        return FastForm(choose)
    observe, size = tournament.follow_estimates, tournament.table_size
    return FastForm(choose_among_many, observe, per_episode=tournament.PER_EPISODE, table_size=size)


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
    fast=fast,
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
