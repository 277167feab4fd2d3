"""What a user's policy is given, and may call. Each works in plain Python too, for trying a policy by hand."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport.lockstep.jit import helper, inlined


class Episode(NamedTuple):
    step: int
    """The step being chosen for, from 1."""
    steps: int
    pulls: NDArray[np.int64]
    estimates: NDArray[np.float64]
    """Each arm's sample mean; zero until its first pull."""
    last_arm: int
    """-1 at the first step."""
    last_reward: float
    memory: NDArray[np.float64]
    """The policy's own, zero at the start of each episode."""


def best(values: Any, rng: np.random.Generator) -> int:
    """The index of the largest value, with ties broken at random."""
    leader, ties = 0, 0
    for index in range(len(values)):
        if values[index] != values[index]:
            raise ValueError("best() was given NaN, as from 0 / 0 for an arm without pulls")
        if values[index] > values[leader]:
            leader, ties = index, 1
        elif values[index] == values[leader]:
            ties += 1
    skip = int(rng.random() * ties) if ties > 1 else 0
    for index in range(leader, len(values)):
        skip -= values[index] == values[leader]
        if skip < 0:
            return index
    raise ValueError("best() was given no values")


def draw_index(rng: np.random.Generator, count: int, p: Any) -> int:
    """`rng.choice(count, p=p)`, which Numba lacks."""
    if p is None:
        return int(rng.integers(0, count))
    cumulative = np.cumsum(np.asarray(p))
    if len(p) != count or min(p) < 0 or not abs(cumulative[-1] - 1) < 1e-6:
        raise ValueError("rng.choice() needs one probability for each option, and they must add up to 1")
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], side="right"))


inlined(best)  # it indexes only within its argument's length
helper(draw_index, boundscheck=True)
