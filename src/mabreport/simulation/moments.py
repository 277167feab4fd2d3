"""Compiled pooling of a row of lanes into the moments of earlier episodes."""

from mabreport.lockstep.block import LANES, Row
from mabreport.lockstep.jit import helper
from mabreport.lockstep.world import World
from mabreport.simulation.recording import Floats, pooled

_PARTS = 8


@helper
def add_moments(moments: Floats, count: int, values: Row, lanes: int, world: World) -> None:
    """Pool the first `lanes` values into the moments of `count` earlier ones.

    Sums are taken about the first value, so that nothing cancels, and in a fixed order that vectorises.
    """
    origin = values[0]
    parts = min(lanes, _PARTS + lanes // (LANES + 1))  # adds 0, but a loop of known length is not vectorised
    for part in range(parts):
        total = squares = 0.0
        for row in range(LANES // _PARTS):
            offset = values[row * _PARTS + part] - origin
            offset = offset if row * _PARTS + part < lanes else 0.0
            total, squares = total + offset, squares + offset * offset
        world.draw[part], world.spare[part] = total, squares
    total = squares = 0.0
    for part in range(parts):
        total, squares = total + world.draw[part], squares + world.spare[part]
    shift = total / lanes
    moments[0], moments[1] = pooled(
        count, moments[0], moments[1], lanes, origin + shift, max(squares - shift * total, 0.0)
    )
