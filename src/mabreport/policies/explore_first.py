"""Explore first: each arm `pulls` times, then the best of them for good.

It counts its own pulls, and commits on the rewards that are known when they end. An arm with none has a mean of 0.
"""

from dataclasses import replace

import numpy as np

from mabreport.core.experiment import Experiment
from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best, pick_greedy
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.landmarks import Landmark
from mabreport.policies.plain.choice import Choice, any_of, highest
from mabreport.policies.plain.past import Past


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    exploration = state.params.pulls * len(arms)
    if block.step <= exploration:
        for k in range(len(arms)):
            for lane in range(block.lanes):
                arms[k].score[lane] = -state.arms[k].pulls[lane]
        pick_best(block, arms)
        for lane in range(block.lanes):
            state.arms[block.arm[lane]].pulls[lane] += 1.0
    elif block.step == exploration + 1:  # from then on, the previous choice stands
        pick_greedy(block, arms)


def plain(past: Past, pulls: int) -> Choice:
    arms = past.experiment.environment.arms
    own_pulls, commit = past.add_up(past.steps - 1)[0], pulls * arms + 1
    least_pulled = own_pulls == own_pulls.min(axis=-1, keepdims=True)
    as_before = np.arange(arms) == past.previous_arm[..., None]
    best = highest(past, past.mean)
    choice = any_of(past, np.select([past.t < commit, past.t > commit], [least_pulled, as_before], best.favour))
    return replace(choice, unsure=best.unsure & (past.steps == commit))


def landmarks(experiment: Experiment, pulls: int) -> list[Landmark]:
    return [Landmark(pulls * experiment.environment.arms + 1, "the commit")]


POLICY = Policy(
    title="Explore first",
    rule="It pulls each arm a set number of times, in shuffled rounds, then keeps the best of them for good.",
    fast=FastForm(choose, per_arm=("pulls",)),
    plain=plain,
    landmarks=landmarks,
    parameters=(Parameter("pulls", "How often each arm is pulled before the choice.", low=1, type=int),),
)
