from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_by_softmax
from mabreport.policies.base import Parameter, Policy

PREFERENCE = 0


@helper
def choose(block: Block, arms: Arms, step_size: float, baseline: float) -> None:
    # Learn from the previous step, whose probabilities still stand in the scores.
    for lane in range(block.lanes):
        mean_reward = block.total[lane] / max(block.step - 1, 1)
        block.spare[lane] = step_size * (block.reward[lane] - baseline * mean_reward)
    for k in range(len(arms)):
        for lane in range(block.lanes):
            slope = (1.0 if block.arm[lane] == k else 0.0) - arms[k].score[lane]
            arms[k].kept[PREFERENCE, lane] += block.spare[lane] * slope
            arms[k].score[lane] = arms[k].kept[PREFERENCE, lane]
    pick_by_softmax(block, arms, 1.0)


POLICY = Policy(
    title="Gradient",
    rule="It pulls arms by a softmax over preferences, which climb the gradient of the expected reward.",
    choose=choose,
    parameters=(
        Parameter("step_size", "How far the preferences move.", low=1e-12),
        Parameter("baseline", "Whether rewards are measured against their mean so far.", True, type=bool),
    ),
    cost=4,
)
