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
    if len(values) == 0:
        raise ValueError("best() was given no values")
    leader, top, ties = 0, values[0], 0
    for index in range(len(values)):
        value = values[index]
        if value != value:
            raise ValueError("best() was given NaN, as from 0 / 0 for an arm without pulls")
        if value > top:
            leader, top, ties = index, value, 0
        if value == top:
            ties += 1
    for _ in range(int(rng.random() * ties) if ties > 1 else 0):
        leader += 1
        while values[leader] != top:
            leader += 1
    return leader


inlined(best)  # it indexes only within its argument's length
