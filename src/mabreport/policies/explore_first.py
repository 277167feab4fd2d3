from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best, pick_greedy
from mabreport.policies.base import FastForm, Parameter, Policy, State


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


POLICY = Policy(
    title="Explore first",
    rule="It pulls each arm a set number of times, in shuffled rounds, then keeps the best of them for good.",
    fast=FastForm(choose, per_arm=("pulls",)),
    parameters=(Parameter("pulls", "How often each arm is pulled before the choice.", low=1, type=int),),
)
