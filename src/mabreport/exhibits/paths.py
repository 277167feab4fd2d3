"""The outlines of SVG paths, as short as they can be without a visible change. Coordinates are whole numbers."""

import math

import numpy as np

from mabreport.exhibits.axes import Values
from mabreport.exhibits.traces import stretches

_PASSES, _TOLERANCE = 5, 0.5
"""Each pass may move a line by the tolerance."""
_FAR = 1e6


def _regular(corners: int, radii: tuple[float, ...], turn: float) -> list[tuple[float, float]]:
    angles = (math.radians(turn + 360 * corner / corners) for corner in range(corners))
    return [(radii[i % len(radii)] * math.sin(a), -radii[i % len(radii)] * math.cos(a)) for i, a in enumerate(angles)]


_MARKER_CORNERS = {
    "s": _regular(4, (1.25,), 45),
    "D": _regular(4, (1.3,), 0),
    "P": _regular(8, (1.5, 0.5), 0),
    "X": _regular(8, (1.5, 0.5), 45),
    "*": _regular(10, (1.5, 0.65), 0),
    **{name: _regular(3, (1.4,), turn) for name, turn in (("^", 0), (">", 90), ("v", 180), ("<", 270))},
}


def polyline(x: Values, y: Values) -> str:
    """A line through the points, with a gap wherever one is NaN."""
    return "".join(_connected(*_simplified(x[part], y[part])) for part in stretches(~np.isnan(x + y)))


def markers(x: Values, y: Values, marker: str, radius: float) -> str:
    """One of `traces.MARKERS` at each point. Each starts with a move to its centre."""
    if marker == "o":
        r = round(radius)
        shape = f"m{-r} 0a{r} {r} 0 1 0 {2 * r} 0a{r} {r} 0 1 0 {-2 * r} 0z"
    else:
        shape = "m" + _connected(*(radius * np.array(_MARKER_CORNERS[marker])).T)[1:] + "z"
    centres = zip(x.tolist(), y.tolist(), strict=True)
    return "".join(f"M{round(x)} {round(y)}{shape}" for x, y in centres if abs(x) + abs(y) < _FAR)


def _simplified(x: Values, y: Values) -> tuple[Values, Values]:
    """Again and again, drops every second point if it lies on the line between its neighbours."""
    for _ in range(_PASSES):
        if len(x) < 8:
            break
        before, middle, after = slice(0, -2, 2), slice(1, -1, 2), slice(2, None, 2)
        with np.errstate(all="ignore"):
            share = (x[middle] - x[before]) / (x[after] - x[before])
            off_the_line = np.abs(y[before] + share * (y[after] - y[before]) - y[middle])
        keep = np.ones(len(x), bool)
        keep[middle] = ~((off_the_line < _TOLERANCE) & (np.abs(share - 0.5) <= 0.5))
        x, y = x[keep], y[keep]
    return x, y


def _connected(x: Values, y: Values) -> str:
    points = np.column_stack([x, y]).clip(-_FAR, _FAR).round().astype(int)
    moves = " ".join(map(str, (points[1:] - points[:-1]).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}" + (moves and f"l{moves}")
