"""What a user's policy is given, and may call. Each works in plain Python too, for trying a policy by hand."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport.lockstep.jit import inlined


class Episode(NamedTuple):
    """What a function `choose` knows of its episode. It counts only the rewards that are known by now."""

    step: int
    """The step being chosen for, from 1."""
    steps: int
    pulls: NDArray[np.int64]
    estimates: NDArray[np.float64]
    """Each arm's sample mean; zero until its first pull."""
    last_arm: int
    """That of the latest known reward, or -1 before the first."""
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


inlined(best)  # it indexes only within its argument's length
