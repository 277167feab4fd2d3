"""Compiled pooling of a row of lanes into the moments of earlier episodes."""

import numpy as np

from mabreport.lockstep.block import LANES, Row
from mabreport.lockstep.jit import helper
from mabreport.lockstep.packs import SHORT_PACK, short_pack_at, where
from mabreport.simulation.recording import Floats, pooled

_NUMBERS = np.arange(LANES)


@helper
def add_moments(moments: Floats, count: int, values: Row, added: int) -> None:
    """Pool the first `added` values into the moments of `count` earlier ones."""
    mean, squares = moments_of(values, added)
    moments[0], moments[1] = pooled(count, moments[0], moments[1], added, mean, squares)


@helper
def moments_of(values: Row, count: int) -> tuple[float, float]:
    """The mean of the first `count` values, and the sum of their squared deviations from it.

    Sums are taken about the first value, so that nothing cancels, and in an order that is the same on every CPU.
    """
    origin, lanes = values[0], short_pack_at(0)
    totals = where(_NUMBERS[lanes] < count, values[lanes] - origin, 0.0)
    squared = totals * totals
    for start in range(SHORT_PACK, LANES, SHORT_PACK):
        lanes = short_pack_at(start)
        offsets = where(_NUMBERS[lanes] < count, values[lanes] - origin, 0.0)
        totals, squared = totals + offsets, squared + offsets * offsets
    total = squares = 0.0
    for lane in range(SHORT_PACK):
        total, squares = total + totals[lane], squares + squared[lane]
    shift = total / count
    return origin + shift, max(squares - shift * total, 0.0)
