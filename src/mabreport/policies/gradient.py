from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_in_proportion, weigh_by_softmax
from mabreport.policies.base import FastForm, Parameter, Policy, State


@helper
def choose(block: Block, arms: Arms, state: State) -> None:
    if block.step == 1:
        weigh_by_softmax(block, arms, 1.0)
    pick_in_proportion(block, arms)


@helper
def observe(block: Block, arms: Arms, state: State) -> None:
    """Move the preferences, given the probabilities of this moment, which stand in the scores as weights."""
    step_size, baseline, stride, scale = state.params.step_size, state.params.baseline, block.spare, block.draw
    for lane in range(block.lanes):
        state.episode.total[lane] += block.last_reward[lane]
        mean_reward = state.episode.total[lane] / block.known
        stride[lane] = step_size * (block.last_reward[lane] - baseline * mean_reward)
        scale[lane] = 1.0 / block.weight[lane]
    for k in range(len(arms)):
        for lane in range(block.lanes):
            slope = (1.0 if block.last_arm[lane] == k else 0.0) - arms[k].score[lane] * scale[lane]
            state.arms[k].preference[lane] += stride[lane] * slope
            arms[k].score[lane] = state.arms[k].preference[lane]
    weigh_by_softmax(block, arms, 1.0)


POLICY = Policy(
    title="Gradient",
    rule="It pulls arms by a softmax over preferences, which climb the gradient of the expected reward.",
    fast=FastForm(choose, observe, per_episode=("total",), per_arm=("preference",)),
    parameters=(
        Parameter("step_size", "How far the preferences move.", low=1e-12),
        Parameter("baseline", "Whether rewards are measured against their mean so far.", True, type=bool),
    ),
    cost=4,
)
