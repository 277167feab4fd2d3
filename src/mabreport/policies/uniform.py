"""The even split: each arm with probability 1/K, whatever it has paid."""

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.streams import uniform
from mabreport.policies.base import FastForm, Policy, State
from mabreport.policies.plain.choice import Choice, any_of
from mabreport.policies.plain.past import Past


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    for lane in range(block.lanes):
        block.arm[lane] = np.int32(uniform(block.chance, lane) * len(arms))


def plain(past: Past) -> Choice:
    return any_of(past, np.ones(past.shape, bool))


POLICY = Policy(
    title="Uniform",
    rule="It pulls any arm at random, each as likely as the others: an even split.",
    fast=FastForm(choose),
    plain=plain,
    cost=0,
)
