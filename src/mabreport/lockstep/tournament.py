"""Picks as `pick_greedy` does, ties and draws included, without going through all the arms at every step.

A reward moves one estimate, so the leader usually stays. Each episode keeps the leader, its estimate (`lead`), and a
`bound` on all the others. Only when the lead is not above the bound is there a new election. For that, the episode's
row of `state.table` holds the best estimate of each pack of arms, and then all estimates, but -∞ for the leader.
"""

import math
from typing import Any

import numpy as np

from mabreport.lockstep.block import Arms, Block, Row
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import PACK, converted, first_flag, flag_count, flags, in_use, largest, pack_at, where
from mabreport.lockstep.streams import uniform

WORTH_IT_ABOVE = 64
"""With fewer arms, going through them all is quicker."""
PER_EPISODE = ("leader", "lead", "bound")


@inlined
def _padded(count: int) -> int:
    return (count + PACK - 1) // PACK * PACK


@inlined
def _tops(arms: int) -> int:
    """The room for the packs' best estimates."""
    return _padded(_padded(arms) // PACK)


def table_size(arms: int) -> int:
    """What each episode needs of `state.table`."""
    return _tops(arms) + _padded(arms)


@inlined
def _enter(table: Row, tops: int, arm: int, estimate: float) -> None:
    table[tops + arm] = estimate
    table[arm // PACK] = largest(table[pack_at(tops + arm // PACK * PACK)])


@inlined
def _best(table: Row, tops: int) -> float:
    best = -math.inf
    for start in range(0, tops, PACK):
        best = max(best, largest(table[pack_at(start)]))
    return best


@inlined
def _find_tied(table: Row, tops: int, best: float, skip: int) -> int:
    """The arm with the best estimate that has `skip` such arms before it. Given -1, minus their number."""
    seen = 0
    for start in range(0, tops, PACK):
        groups = flags(table[pack_at(start)] == best)
        while groups:
            first, groups = (start + first_flag(groups)) * PACK, groups & (groups - 1)
            tied = flags(table[pack_at(tops + first)] == best)
            if 0 <= skip < seen + flag_count(tied):
                for _ in range(skip - seen):
                    tied &= tied - 1
                return first + first_flag(tied)
            seen += flag_count(tied)
    return -seen


@helper
def _elect(block: Block, episode: Any, table: Row, tops: int, lane: int) -> None:
    _enter(table, tops, int(episode.leader[lane]), episode.lead[lane])
    best = _best(table, tops)
    ties = -_find_tied(table, tops, best, -1)
    leader = _find_tied(table, tops, best, int(ties * uniform(block.chance, lane)) if ties > 1 else 0)
    _enter(table, tops, leader, -math.inf)
    episode.leader[lane], episode.lead[lane], episode.bound[lane] = leader, best, _best(table, tops)


@helper
def pick_leader(block: Block, arms: Arms, state: Any) -> None:
    """Pick the arm with the highest estimate, with ties broken at random."""
    episode, tops = state.episode, _tops(len(arms))
    for lane in range(block.lanes if block.step == 1 else 0):
        initial = episode.lead[lane] = episode.bound[lane] = arms[0].estimate[lane]
        for index in range(state.table.shape[1]):
            used = index * PACK < len(arms) or tops <= index < tops + len(arms)
            state.table[lane, index] = initial if used else -math.inf
    for start in range(0, block.lanes, PACK):
        lanes = pack_at(start)
        doubtful = in_use(flags(episode.lead[lanes] <= episode.bound[lanes]) << start, block.lanes)
        while doubtful:
            lane, doubtful = first_flag(doubtful), doubtful & (doubtful - 1)
            _elect(block, episode, state.table[lane], tops, lane)
        block.arm[lanes] = converted(episode.leader[lanes], np.int64)


@helper
def follow_estimates(block: Block, arms: Arms, state: Any) -> None:
    """The `observe` that goes with `pick_leader`."""
    episode, tops = state.episode, _tops(len(arms))
    for start in range(0, block.lanes, PACK):
        lanes = pack_at(start)
        leads = converted(episode.leader[lanes], np.int64) == block.last_arm[lanes]
        episode.lead[lanes] = where(leads, block.last_estimate[lanes], episode.lead[lanes])
        others = in_use((flags(leads) ^ (2**PACK - 1)) << start, block.lanes)
        while others:
            lane, others = first_flag(others), others & (others - 1)
            _enter(state.table[lane], tops, block.last_arm[lane], block.last_estimate[lane])
            episode.bound[lane] = max(episode.bound[lane], block.last_estimate[lane])
