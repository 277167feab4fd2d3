import math

from mabreport.lockstep.block import Arms, Block, pulled
from mabreport.lockstep.elementary import log
from mabreport.lockstep.jit import helper
from mabreport.lockstep.picking import pick_best, pick_least_pulled
from mabreport.policies.base import Parameter, Policy

WIDTH = 0  # 1/√pulls


@helper
def choose(block: Block, arms: Arms, c: float) -> None:
    if block.step > 1:
        for lane in range(block.lanes):
            block.spare[lane] = 1.0 / math.sqrt(block.pulls[lane])
        for lane in range(block.lanes):
            pulled(block, arms, lane).kept[WIDTH, lane] = block.spare[lane]
    if block.step <= len(arms):
        pick_least_pulled(block, arms)
        return
    bonus = c * math.sqrt(log(block.step))
    for k in range(len(arms)):
        for lane in range(block.lanes):
            arms[k].score[lane] = arms[k].estimate[lane] + bonus * arms[k].kept[WIDTH, lane]
    pick_best(block, arms)


POLICY = Policy(
    title="UCB",
    rule="It pulls unplayed arms first, then the arm with the largest sample mean + c·√(ln t / n), "
    "where t is the step and n the arm's pulls.",
    choose=choose,
    parameters=(Parameter("c", "The weight of the exploration bonus. UCB1 has √2.", math.sqrt(2), low=0),),
)
