from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_greedy, pick_least_pulled
from mabreport.policies.base import Parameter, Policy


@helper
def choose(block: Block, arms: Arms, pulls: float) -> None:
    exploration = pulls * len(arms)
    if block.step <= exploration:
        pick_least_pulled(block, arms)
    elif block.step == exploration + 1:  # from then on, the previous choice stands
        pick_greedy(block, arms)


POLICY = Policy(
    title="Explore first",
    rule="It pulls each arm a set number of times, in shuffled rounds, then keeps the best of them for good.",
    choose=choose,
    parameters=(Parameter("pulls", "How often each arm is pulled before the choice.", low=1, type=int),),
)
