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


@inlined
def _place_points(stream: Stream) -> int:
    """Put the `_point` of each lane's bits in `stream.normal`. Gives the flags of those that stick out."""
    unsettled = 0
    for start in range(0, stream.lanes, SHORT_PACK):
        lanes = short_pack_at(start)
        outer, inner = neighbours(_EDGES, stream.bits, lanes)
        stream.normal[lanes] = x = (2.0 * fraction(stream.bits[lanes]) - 1.0) * outer
        unsettled |= flags(abs(x) >= inner) << start
    return in_use(unsettled, stream.lanes)


@inlined
def _sticks_out(bits: np.uint64) -> bool:
    x, layer = _point(bits)
    return bool(abs(x) >= _EDGES[layer + U(1)])


@helper
def _finish_normal(stream: Stream, lane: int, bits: np.uint64, u: float) -> float:
    """Go on from a point that sticks out, given the stream's next uniform."""
    while True:
        x, layer = _point(bits)
        while layer == 0:
            excess = -log(1.0 - u) / _TAIL
            if excess * excess < -2.0 * log(1.0 - uniform(stream, lane)):
                return math.copysign(_TAIL + excess, x)
            u = uniform(stream, lane)
        inner, low, high = _EDGES[layer + U(1)], _HEIGHTS[layer], _HEIGHTS[layer + U(1)]
        height, t = low + u * (high - low), 0.5 * (x * x - inner * inner)
        # The curve is at high·e⁻ᵗ. Two bounds on that settle nearly every point, and sooner than exp would.
        below, above = high * ((1.0 - _MARGIN) - t), high * ((1.0 + _MARGIN) - t * (1.0 - 0.5 * t))
        if height < below or (height < above and height < exp(-0.5 * x * x)):
            return x
        bits = raw(stream, lane)
        if not _sticks_out(bits):
            return _point(bits)[0]
        u = uniform(stream, lane)


@helper
def draw_normals(stream: Stream) -> None:
    """Fill `stream.normal` with standard normals."""
    for lanes in packs(stream.lanes):
        stream.bits[lanes] = raw(stream, lanes)
    unsettled = _place_points(stream)
    while unsettled:
        lane, unsettled = first_flag(unsettled), unsettled & (unsettled - 1)
        stream.normal[lane] = _finish_normal(stream, lane, stream.bits[lane], uniform(stream, lane))


@inlined
def gamma_constant(shape: Any) -> Any:
    """Marsaglia and Tsang's c, which callers keep for as long as the shape stays the same."""
    return 1.0 / sqrt(9.0 * _offset(shape))


@inlined
def _offset(shape: Any) -> Any:
    """Marsaglia and Tsang's d. A shape below 1 is raised by 1, and its variate scaled back afterwards."""
    return shape + where(shape < 1.0, 2 / 3, -1 / 3)


@inlined
def _squeezed(d: Any, y: Any, u: Any) -> tuple[Any, Any]:
    """The candidate d(1 + y)³, and whether the squeeze leaves it in doubt.

    With y = cx, the log of the chance to accept is -3d∫₀ʸ s³/(1 + s) ds, which is at least
    -¾dy⁴/min(1, 1 + y). That squeeze tightens as the shape grows, where Marsaglia and Tsang's does not.
    """
    root = 1.0 + y
    return d * (root * root * root), u * where(root < 1.0, root, 1.0) <= 0.75 * d * (y * y) * (y * y)


@helper
def _finish_gamma(stream: Stream, lane: int, d: float, c: float, x: float, u: float) -> float:
    while True:
        root = 1.0 + c * x
        cube = root * root * root
        if root > 0.0 and log(1.0 - u) < 0.5 * x * x + d * (1.0 - cube + log(cube)):
            return d * cube
        bits = raw(stream, lane)
        x = _finish_normal(stream, lane, bits, uniform(stream, lane)) if _sticks_out(bits) else _point(bits)[0]
        u = uniform(stream, lane)


@inlined
def _settle_gamma(stream: Stream, lane: int, shape: float, c: float, u: float) -> None:
    """Finish one lane's variate, given its normal and its uniform."""
    d, x = _offset(shape), stream.normal[lane]
    gamma, doubtful = _squeezed(d, c * x, u)
    stream.gamma[lane] = _finish_gamma(stream, lane, d, c, x, u) if doubtful else gamma
    if shape < 1.0:
        stream.gamma[lane] *= exp(max(log(1.0 - uniform(stream, lane)) / shape, -690.0))


@helper
def draw_gammas(stream: Stream, shapes: Row, constants: Row) -> None:
    """Fill `stream.gamma` with gamma variates, by Marsaglia and Tsang's method.

    Each takes a normal and then a uniform. If the normal needs that uniform to finish, the lane draws another.
    """
    for lanes in packs(stream.lanes):
        stream.bits[lanes], stream.spare[lanes] = raw(stream, lanes), uniform(stream, lanes)
    sticking_out, others = _place_points(stream), 0
    for start in range(0, stream.lanes, PACK):
        lanes = pack_at(start)
        shape, y = shapes[lanes], constants[lanes] * stream.normal[lanes]
        stream.gamma[lanes], doubtful = _squeezed(_offset(shape), y, stream.spare[lanes])
        others |= flags(doubtful | (shape < 1.0)) << start
    unsettled = sticking_out
    while unsettled:
        lane, unsettled = first_flag(unsettled), unsettled & (unsettled - 1)
        stream.normal[lane] = _finish_normal(stream, lane, stream.bits[lane], stream.spare[lane])
        _settle_gamma(stream, lane, shapes[lane], constants[lane], uniform(stream, lane))
    unsettled = in_use(others & ~sticking_out, stream.lanes)
    while unsettled:
        lane, unsettled = first_flag(unsettled), unsettled & (unsettled - 1)
        _settle_gamma(stream, lane, shapes[lane], constants[lane], stream.spare[lane])
