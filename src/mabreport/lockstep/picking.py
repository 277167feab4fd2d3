"""From the arms' scores to one arm per lane."""

import numpy as np

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.elementary import exp
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.streams import uniform

_TIED = -1


@helper
def _break_ties(block: Block, arms: Arms) -> None:
    """In each tied lane, pick one of the arms whose score is the top one, each as likely as the others."""
    for lane in range(block.lanes):
        block.spare[lane] = 0.0
    for k in range(len(arms)):
        for lane in range(block.lanes):
            block.spare[lane] += arms[k].score[lane] == block.top[lane]
    for lane in range(block.lanes):
        block.spare[lane] *= uniform(block.chance, lane) if block.arm[lane] == _TIED else 0.0
        block.arm[lane] = 0
    for k in range(len(arms) - 1):
        for lane in range(block.lanes):
            block.spare[lane] -= arms[k].score[lane] == block.top[lane]
            block.arm[lane] += block.spare[lane] >= 0.0


@helper
def pick_best(block: Block, arms: Arms) -> None:
    """Pick the arm with the highest score, with ties broken at random."""
    for lane in range(block.lanes):
        block.top[lane], block.arm[lane] = arms[0].score[lane], 0
    for k in range(1, len(arms)):
        for lane in range(block.lanes):
            # Plainer forms of these lines compile to masked stores, which are slow.
            score, top = arms[k].score[lane], block.top[lane]
            leader = block.arm[lane] | (_TIED * (score == top))
            block.arm[lane], block.top[lane] = k if score > top else leader, np.fmax(top, score)
    tied = 0
    for lane in range(block.lanes):
        tied |= block.arm[lane]
    if tied == _TIED:
        _break_ties(block, arms)


@helper
def pick_greedy(block: Block, arms: Arms) -> None:
    score_by_estimate(block, arms)
    pick_best(block, arms)


@inlined
def score_by_estimate(block: Block, arms: Arms) -> None:
    for k in range(len(arms)):
        for lane in range(block.lanes):
            arms[k].score[lane] = arms[k].estimate[lane]


@helper
def weigh_by_softmax(block: Block, arms: Arms, temperature: float) -> None:
    """Turn the scores into weights ∝ exp(score / temperature), and leave their sum in `block.weight`."""
    for lane in range(block.lanes):
        block.top[lane], block.weight[lane] = arms[0].score[lane], 0.0
    for k in range(1, len(arms)):
        for lane in range(block.lanes):
            block.top[lane] = np.fmax(block.top[lane], arms[k].score[lane])
    for k in range(len(arms)):
        for lane in range(block.lanes):
            weight = exp((arms[k].score[lane] - block.top[lane]) * (1.0 / temperature))
            arms[k].score[lane] = weight
            block.weight[lane] += weight


@helper
def pick_in_proportion(block: Block, arms: Arms) -> None:
    """Pick each arm with probability score / `block.weight`, which must be the sum of the scores."""
    for lane in range(block.lanes):
        block.draw[lane] = uniform(block.chance, lane) * block.weight[lane]
        block.arm[lane], block.top[lane] = 0, 0.0
    for k in range(len(arms) - 1):
        for lane in range(block.lanes):
            block.top[lane] += arms[k].score[lane]
            block.arm[lane] += block.top[lane] <= block.draw[lane]
