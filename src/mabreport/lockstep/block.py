"""What a policy sees of up to `LANES` episodes that advance together, one lane each.

It is laid out as records of fixed-size rows. The compiler then knows that rows do not overlap,
and turns each loop over lanes into vector instructions. The true means are not here, but in `world`.
"""

from typing import Any, TypeAlias

import numpy as np

from mabreport.lockstep.jit import inlined

LANES = 64
MAX_PARAMETERS = 16
RING_BYTES = 256 * 2**20
"""What a block may spend on rewards that are not yet known, and again on a policy's memory of past steps."""

# Numba's views of the records below.
Stream: TypeAlias = Any
Block: TypeAlias = Any
Arms: TypeAlias = Any
Row: TypeAlias = Any


def rows(dtype: str, *names: str) -> list[Any]:
    """Fields that hold a number for each lane."""
    return [(name, dtype, LANES) for name in names]


def record(*fields: Any) -> np.dtype[np.void]:
    """A record of these fields that fills whole cache lines, so that those of an array all start on one."""
    spare = -np.dtype(list(fields), align=True).itemsize % 64
    return np.dtype([*fields, ("_padding", "u1", spare)] if spare else list(fields), align=True)


STREAM = record(
    *rows("u8", "a", "b", "c", "counter"),  # the generator's state
    *rows("f8", "normal", "gamma"),  # where the samplers leave their variates
    *rows("u8", "bits"),  # the samplers' scratch
    *rows("f8", "spare"),
    ("lanes", "i8"),
)

ARM = record(
    *rows("f8", "count", "total", "estimate"),  # of the arm's known rewards
    *rows("f8", "score"),  # what `pick_best` and `pick_in_proportion` compare
    ("noise", "f8"),  # the std that a Gaussian model of the arm's rewards assumes
)

BLOCK = record(
    ("chance", STREAM),  # the policy's draws
    *rows("i8", "arm"),  # the policy's answer; on entry its previous one, or -1
    *rows("i8", "last_arm"),  # that of the latest known reward, or -1
    *rows("f8", "last_reward"),
    *rows("f8", "last_count", "last_estimate"),  # that arm's, with this reward
    *rows("f8", "weight"),  # the sum of the scores, as `weigh_by_softmax` leaves them
    *rows("f8", "draw", "spare", "top"),  # scratch
    ("params", "f8", MAX_PARAMETERS),  # of a user's compiled policy
    ("first", "i8"),  # the episode in lane 0
    ("lanes", "i8"),
    ("lane", "i8"),  # the one that a user's policy is choosing for
    ("step", "i8"),  # the one being chosen for, from 1; while observing, the one just played
    ("steps", "i8"),
    ("known", "i8"),  # how many of each episode's rewards are known: the latest is that of step `known`
    ("newly_known", "i8"),  # how many of them have arrived since the previous choice
)


@inlined
def last_known(block: Block, arms: Arms, lane: int) -> Arms:
    """The item of `arms` that paid this lane's latest known reward. An unsigned index spares a test."""
    return arms[np.uint64(block.last_arm[lane])]


def allocate(dtype: Any, count: int) -> np.recarray[Any, Any]:
    """Zeroed records that start on a cache line, so that no vector load straddles two."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    records: np.recarray[Any, Any] = memory[start : start + size].view(dtype).view(np.recarray)
    return records


def blank_block(arms: int) -> tuple[Block, Arms]:
    """A block and its arms, for one shard to be played in."""
    return allocate(BLOCK, 1)[0], allocate(ARM, arms)


def lanes_within_memory(bytes_per_lane: int) -> int:
    """How many episodes can advance together, if each needs so much of `RING_BYTES`."""
    return max(1, min(LANES, RING_BYTES // max(bytes_per_lane, 1)))
