"""The state of up to `LANES` episodes that advance together, one lane each.

It is laid out as records of fixed-size rows. The compiler then knows that rows do not overlap,
and turns each loop over lanes into vector instructions.
"""

from typing import Any, TypeAlias

import numpy as np

from mabreport.lockstep.jit import inlined

LANES = 64
MAX_PARAMETERS = 16

# Numba's views of the records below.
Stream: TypeAlias = Any
Block: TypeAlias = Any
Arms: TypeAlias = Any
Row: TypeAlias = Any


def _rows(dtype: str, *names: str) -> list[Any]:
    return [(name, dtype, LANES) for name in names]


STREAM = np.dtype(_rows("u8", "a", "b", "c", "counter"), align=True)

ARM = np.dtype(
    [
        *_rows("f8", "mean"),  # the truth, which policies must not read
        *_rows("f8", "pulls", "total", "estimate"),
        *_rows("f8", "score"),  # what `pick_best` and `pick_in_proportion` compare
        ("kept", "f8", (4, LANES)),  # the policy's own, zero at first
    ],
    align=True,
)

BLOCK = np.dtype(
    [
        ("world", STREAM),  # draws the problem and the rewards, alike for every agent
        ("chance", STREAM),  # the policy's draws
        *_rows("i8", "arm"),  # the policy's answer; on entry its previous one, or -1
        *_rows("f8", "reward", "pulls", "pulled_mean", "best_mean"),  # of the latest step and its arm
        *_rows("f8", "total", "total_at_half", "total_of_means", "regret", "best_pulls"),
        *_rows("f8", "draw", "spare", "variate", "top", "sums", "squares"),  # scratch
        *_rows("u8", "bits"),  # scratch
        *_rows("f8", "kept"),  # the policy's own, zero at first
        ("params", "f8", MAX_PARAMETERS),
        ("first", "i8"),  # the episode in lane 0
        ("lanes", "i8"),
        ("lane", "i8"),  # the one that a user's policy is choosing for
        ("step", "i8"),
        ("steps", "i8"),
        ("mark", "i8"),  # how many steps have been recorded
        ("bernoulli", "i8"),
        ("noise", "f8"),
    ],
    align=True,
)


@inlined
def pulled(block: Block, arms: Arms, lane: int) -> Arms:
    """The arm that this lane picked last. An unsigned index spares the test for a negative one."""
    return arms[np.uint64(block.arm[lane])]


def allocate(dtype: np.dtype[np.void], count: int) -> np.recarray[Any, Any]:
    """Zeroed records that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(count * dtype.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + count * dtype.itemsize].view(dtype).view(np.recarray)
