"""Many lanes at a time, for the loops that take most of the time.

In `for lanes in packs(block.lanes)`, `row[lanes]` is a pack of `PACK` numbers that stays in vector registers.
Arithmetic on packs means what it does on these NumPy slices, and `packs_in_llvm` compiles it. A plain loop over lanes
is simpler and is usually vectorised too, but it keeps nothing in registers from one arm to the next.

The last pack may reach past `block.lanes`. Whatever it computes there is never read.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from mabreport.lockstep.jit import inlined

PACK = 16
SHORT_PACK = 8
Pack: TypeAlias = Any


def packs(count: int) -> Iterator[slice]:
    """The packs that cover the first `count` lanes."""
    return (pack_at(start) for start in range(0, count, PACK))


def pack_at(start: int) -> slice:
    """The pack from this lane on."""
    return slice(start, start + PACK)


def short_pack_at(start: int) -> slice:
    """The short pack from this lane on, for work that goes across the lanes of a pack."""
    return slice(start, start + SHORT_PACK)


def where(mask: Pack, chosen: Any, otherwise: Any) -> Pack:
    """As `np.where`. Like `viewed`, it takes single numbers too, so that one formula serves both."""
    return np.where(mask, chosen, otherwise)[()]


def viewed(pack: Pack, dtype: Any) -> Pack:
    """The same bits as another type."""
    return np.asarray(pack).view(dtype)[()]


def filled(value: float) -> Pack:
    """This number in every lane."""
    return np.full(PACK, value)


def converted(pack: Pack, dtype: Any) -> Pack:
    """From floats to integers, rounding towards zero, or back."""
    return pack.astype(dtype)


def sqrt(pack: Pack) -> Pack:
    """As `np.sqrt`."""
    return np.sqrt(pack)


def neighbours(table: Any, keys: Any, lanes: slice) -> tuple[Pack, Pack]:
    """For each of these lanes, the float that the low byte of its key picks from the table, and the next one."""
    indices = keys[lanes] & 255
    return table[indices], table[indices + 1]


def largest(pack: Pack) -> float:
    """The largest of its numbers, none of which is NaN."""
    return float(pack.max())


def flags(mask: Pack) -> int:
    """The mask as the bits of an integer, its first lane in the lowest."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


@inlined
def in_use(bits: int, lanes: int) -> int:
    """These flags, without those past the first `lanes`."""
    return bits & ~(-2 << (lanes - 1))


def first_flag(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def flag_count(bits: int) -> int:
    """How many bits are set."""
    return bits.bit_count()
