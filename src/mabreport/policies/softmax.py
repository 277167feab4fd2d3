from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_in_proportion, score_by_estimate, weigh_by_softmax
from mabreport.policies.base import FastForm, Parameter, Policy, State


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1 or block.newly_known:
        score_by_estimate(block, arms)
        weigh_by_softmax(block, arms, state.params.temperature)
    pick_in_proportion(block, arms)


POLICY = Policy(
    title="Softmax",
    rule="It pulls each arm with probability proportional to exp(sample mean / temperature). Means start at 0.",
    fast=FastForm(choose),
    parameters=(Parameter("temperature", "Low is greedy, high is uniform.", low=1e-100),),
    cost=4,
)
