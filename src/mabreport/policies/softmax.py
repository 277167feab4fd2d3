from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_by_softmax, score_by_estimate
from mabreport.policies.base import Parameter, Policy


@helper
def choose(block: Block, arms: Arms, temperature: float) -> None:
    score_by_estimate(block, arms)
    pick_by_softmax(block, arms, temperature)


POLICY = Policy(
    title="Softmax",
    rule="It pulls each arm with probability proportional to exp(sample mean / temperature). Means start at 0.",
    choose=choose,
    parameters=(Parameter("temperature", "Low is greedy, high is uniform.", low=1e-100),),
    cost=4,
)
