"""Softmax: each arm with probability ∝ exp(sample mean / temperature), with means starting at 0."""

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_in_proportion, score_by_estimate, weigh_by_softmax
from mabreport.policies.base import FastForm, Parameter, Policy, State
from mabreport.policies.plain.choice import Choice, by_chances, highest
from mabreport.policies.plain.past import Past, softmax


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1 or block.newly_known:
        score_by_estimate(block, arms)
        weigh_by_softmax(block, arms, state.params.temperature)
    pick_in_proportion(block, arms)


def plain(past: Past, temperature: float) -> Choice:
    if temperature < 100 * past.rounding:  # so cold that it is greedy, and that rounding sways it between close arms
        return highest(past, past.mean, 50 * temperature)
    return by_chances(past, softmax(past.mean / temperature))


POLICY = Policy(
    title="Softmax",
    rule="It pulls each arm with probability proportional to exp(sample mean / temperature). Means start at 0.",
    fast=FastForm(choose),
    plain=plain,
    parameters=(Parameter("temperature", "Low is greedy, high is uniform.", low=1e-100),),
    cost=4,
)
