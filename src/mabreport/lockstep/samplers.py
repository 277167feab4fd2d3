"""Exact normal and gamma variates for every lane.

Each sampler first settles nearly all lanes in one branch-free loop, then finishes the others one by one.
"""

import math
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from mabreport.lockstep.block import Row, Stream
from mabreport.lockstep.elementary import exp, log
from mabreport.lockstep.jit import helper, inlined
from mabreport.lockstep.packs import (
    PACK,
    SHORT_PACK,
    first_flag,
    flags,
    in_use,
    neighbours,
    pack_at,
    packs,
    short_pack_at,
    sqrt,
    where,
)
from mabreport.lockstep.streams import U, fraction, raw, uniform

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the base layer's tail starts
_AREA = 0.004928673233974655  # of each layer, under exp(-x²/2)
_MARGIN = 1e-12  # well above any rounding error


def _ziggurat_edges() -> list[float]:
    """The half-widths of Marsaglia and Tsang's layers. Decimals make them the same on every machine."""
    with localcontext(Context(prec=20)):
        area, edge = Decimal(_AREA), Decimal(_TAIL)
        height = (-edge * edge / 2).exp()
        edges = [area / height, edge]
        while len(edges) < _LAYERS:
            height += area / edges[-1]
            edges.append((-2 * height.ln()).sqrt())
    return [*map(float, edges), 0.0]


_EDGES = np.array(_ziggurat_edges())
_HEIGHTS = np.array([exp(-0.5 * edge * edge) for edge in _EDGES.tolist()])


@inlined
def _point(bits: np.uint64) -> tuple[float, np.uint64]:
    """A uniform position within a random layer, and that layer."""
    layer = bits & U(_LAYERS - 1)
    return (2.0 * fraction(bits) - 1.0) * _EDGES[layer], layer


@helper
def _finish_normal(stream: Stream, lane: int, bits: np.uint64) -> float:
    while True:
        x, layer = _point(bits)
        inner = _EDGES[layer + U(1)]
        if abs(x) < inner:
            return x
        while layer == 0:
            excess = -log(1.0 - uniform(stream, lane)) / _TAIL
            if excess * excess < -2.0 * log(1.0 - uniform(stream, lane)):
                return math.copysign(_TAIL + excess, x)
        low, high = _HEIGHTS[layer], _HEIGHTS[layer + U(1)]
        height, t = low + uniform(stream, lane) * (high - low), 0.5 * (x * x - inner * inner)
        # The curve is at high·e⁻ᵗ. Two bounds on that settle nearly every point, and sooner than exp would.
        below, above = high * ((1.0 - _MARGIN) - t), high * ((1.0 + _MARGIN) - t * (1.0 - 0.5 * t))
        if height < below or (height < above and height < exp(-0.5 * x * x)):
            return x
        bits = raw(stream, lane)


@helper
def draw_normals(stream: Stream) -> None:
    """Fill `stream.normal` with standard normals."""
    for lanes in packs(stream.lanes):
        stream.bits[lanes] = raw(stream, lanes)
    unsettled = 0
    for start in range(0, stream.lanes, SHORT_PACK):
        lanes = short_pack_at(start)
        outer, inner = neighbours(_EDGES, stream.bits[lanes] & U(_LAYERS - 1))
        x = (2.0 * fraction(stream.bits[lanes]) - 1.0) * outer
        stream.normal[lanes] = x
        unsettled |= flags(abs(x) >= inner) << start
    unsettled = in_use(unsettled, stream.lanes)
    while unsettled:
        lane, unsettled = first_flag(unsettled), unsettled & (unsettled - 1)
        stream.normal[lane] = _finish_normal(stream, lane, stream.bits[lane])


@inlined
def gamma_constant(shape: Any) -> Any:
    """Marsaglia and Tsang's c, which callers keep for as long as the shape stays the same."""
    return 1.0 / sqrt(9.0 * _offset(shape))


@inlined
def _offset(shape: Any) -> Any:
    """Marsaglia and Tsang's d. A shape below 1 is raised by 1, and its variate scaled back afterwards."""
    return shape + where(shape < 1.0, 2 / 3, -1 / 3)


@helper
def _finish_gamma(stream: Stream, lane: int, d: float, c: float, x: float, u: float) -> float:
    while True:
        root = 1.0 + c * x
        cube = root * root * root
        if root > 0.0 and log(1.0 - u) < 0.5 * x * x + d * (1.0 - cube + log(cube)):
            return d * cube
        x, u = _finish_normal(stream, lane, raw(stream, lane)), uniform(stream, lane)


@helper
def draw_gammas(stream: Stream, shapes: Row, constants: Row) -> None:
    """Fill `stream.gamma` with gamma variates, by Marsaglia and Tsang's method.

    With y = cx, the log of the chance to accept is -3d∫₀ʸ s³/(1 + s) ds, which is at least
    -¾dy⁴/min(1, 1 + y). That squeeze tightens as the shape grows, where theirs does not.
    """
    draw_normals(stream)
    unsettled = 0
    for start in range(0, stream.lanes, PACK):
        lanes = pack_at(start)
        d, y, u = _offset(shapes[lanes]), constants[lanes] * stream.normal[lanes], uniform(stream, lanes)
        root = 1.0 + y
        doubtful = u * where(root < 1.0, root, 1.0) <= 0.75 * d * (y * y) * (y * y)
        stream.gamma[lanes], stream.spare[lanes] = where(doubtful, -1.0, d * (root * root * root)), u
        unsettled |= flags(doubtful | (shapes[lanes] < 1.0)) << start
    unsettled = in_use(unsettled, stream.lanes)
    while unsettled:
        lane, unsettled = first_flag(unsettled), unsettled & (unsettled - 1)
        if stream.gamma[lane] < 0.0:
            offset, c = _offset(shapes[lane]), constants[lane]
            stream.gamma[lane] = _finish_gamma(stream, lane, offset, c, stream.normal[lane], stream.spare[lane])
        if shapes[lane] < 1.0:
            stream.gamma[lane] *= exp(max(log(1.0 - uniform(stream, lane)) / shapes[lane], -690.0))
