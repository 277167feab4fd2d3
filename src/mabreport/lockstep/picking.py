"""From the arms' scores to one arm per lane."""

from collections.abc import Callable
from typing import Any

from mabreport.lockstep.block import Arms, Block
from mabreport.lockstep.elementary import exp
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import Pack, filled, flags, packs, where
from mabreport.lockstep.streams import uniform, uniform_where

_TIED = -1


@inlined
def pick_highest(block: Block, count: int, score: Callable[..., Pack], source: Any) -> None:
    """Of `count` arms, pick the one with the highest `score(source, k, lanes)`, with ties broken at random."""
    for lanes in packs(block.lanes):
        top, arm = score(source, 0, lanes), filled(0)
        for k in range(1, count):
            value = score(source, k, lanes)
            arm = where(value > top, k, where(value == top, _TIED, arm))
            top = where(value > top, value, top)
        if flags(arm == _TIED):
            ties = filled(0.0)
            for k in range(count):
                ties = where(score(source, k, lanes) == top, ties + 1.0, ties)
            skip, arm = ties * uniform_where(arm == _TIED, block.chance, lanes), filled(0)
            for k in range(count - 1):
                skip = where(score(source, k, lanes) == top, skip - 1.0, skip)
                arm = where(skip >= 0.0, arm + 1, arm)
        block.arm[lanes] = arm


@inlined
def _score(arms: Arms, k: int, lanes: slice) -> Pack:
    return arms[k].score[lanes]


@inlined
def _estimate(arms: Arms, k: int, lanes: slice) -> Pack:
    return arms[k].estimate[lanes]


@helper
def pick_best(block: Block, arms: Arms) -> None:
    """Pick the arm with the highest score, with ties broken at random."""
    pick_highest(block, len(arms), _score, arms)


@helper
def pick_greedy(block: Block, arms: Arms) -> None:
    """Pick the arm with the highest estimate, with ties broken at random."""
    pick_highest(block, len(arms), _estimate, arms)


@inlined
def score_by_estimate(block: Block, arms: Arms) -> None:
    for k in range(len(arms)):
        for lanes in packs(block.lanes):
            arms[k].score[lanes] = arms[k].estimate[lanes]


@helper
def weigh_by_softmax(block: Block, arms: Arms, temperature: float) -> None:
    """Turn the scores into weights ∝ exp(score / temperature), and leave their sum in `block.weight`."""
    for lanes in packs(block.lanes):
        top, total = arms[0].score[lanes], filled(0.0)
        for k in range(1, len(arms)):
            top = where(arms[k].score[lanes] > top, arms[k].score[lanes], top)
        for k in range(len(arms)):
            weight = exp((arms[k].score[lanes] - top) * (1.0 / temperature))
            arms[k].score[lanes] = weight
            total += weight
        block.weight[lanes] = total


@helper
def pick_in_proportion(block: Block, arms: Arms) -> None:
    """Pick each arm with probability score / `block.weight`, which must be the sum of the scores."""
    for lanes in packs(block.lanes):
        draw, below, arm = uniform(block.chance, lanes) * block.weight[lanes], filled(0.0), filled(0)
        for k in range(len(arms) - 1):
            below += arms[k].score[lanes]
            arm = where(below <= draw, arm + 1, arm)
        block.arm[lanes] = arm
