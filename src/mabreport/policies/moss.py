"""MOSS: unplayed arms first, then the largest mean + c·√(max(0, ln(T / (Kn))) / n).

T is the episode's length and K the number of arms. From Audibert and Bubeck, 2009.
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
    if block.step == 1:
        for k in range(len(arms)):
            for lane in range(block.lanes):
                arms[k].score[lane] = math.inf
    pick_best(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """An index depends on the arm's own rewards alone, so it stands in the scores until the next of them."""
    c, even_share = state.params.c, block.steps / len(arms)
    for lane in range(block.lanes):
        count = block.last_count[lane]
        block.spare[lane] = c * math.sqrt(max(0.0, log(even_share / count)) / count)
    for lane in range(block.lanes):
        arm = last_known(block, arms, lane)
        arm.score[lane] = arm.estimate[lane] + block.spare[lane]


def plain(past: Past, c: float) -> Choice:
    steps, arms = past.experiment.steps, past.experiment.environment.arms
    bonus = c * np.sqrt(np.maximum(0, np.log(steps / (arms * past.n))) / past.n)
    return highest(past, unplayed_first(past.mean + bonus, past.n))


def landmarks(experiment: Experiment, c: float) -> list[Landmark]:
    even_share = math.ceil(experiment.steps / experiment.environment.arms)
    earliest = first_step_knowing(experiment.environment, even_share)
    no_bonus = Landmark(earliest, "the end of an arm's bonus", lambda n: n.max() >= even_share)
    return [*every_arm_played(experiment), no_bonus]


POLICY = Policy(
    title="MOSS",
    rule="It pulls unplayed arms first, then the arm with the largest sample mean + c·√(max(0, ln(T / (Kn))) / n), "
    "where T is the episode's length, K the number of arms and n the arm's pulls.",
    fast=FastForm(choose, observe),
    plain=plain,
    landmarks=landmarks,
    parameters=(Parameter("c", "The weight of the exploration bonus.", 1.0, low=0),),
)
