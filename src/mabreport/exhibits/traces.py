"""The lines, markers and areas that stand for one series."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mabreport.exhibits.axes import Axis, Values, drawable
from mabreport.exhibits.figure import Series

DASHES: tuple[tuple[float, ...], ...] = (
    (),
    (7, 2),
    (1.6, 1.6),
    (7, 1.6, 1.6, 1.6),
    (15, 2.5),
    (7, 1.6, 1.6, 1.6, 1.6, 1.6),
    (3.6, 1.2),
    (12, 1.6, 3.6, 1.6),
    (1.6, 1.2, 1.6, 4),
    (14, 1.6, 1.6, 1.6),
)
"""Lengths in points, on and off, for each value of `Series.dashes`."""
THEORY_DASHES = (4.0, 4.0)
"""Thinner and more open than any of `DASHES`."""
MARKERS = "os^DvPX<>*"
"""For each value of `Series.dashes`, by matplotlib's names."""
LINE_WIDTHS = {"line": 1.6, "fine": 1.1, "thin": 0.6, "dashed": 0.8, "joined": 1.3}
MARKER_SIZES = {"dots": 6.5, "rings": 11, "joined": 4.5}
BOX_HEIGHT = 0.56
"""As a share of a box's row."""


class Points(NamedTuple):
    """In the data's units. NaN lifts the pen."""

    x: Values
    y: Values


NOWHERE = Points(np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Trace:
    """One series as it is drawn. Sizes are in points."""

    series: Series
    line: Points = NOWHERE
    line_width: float = 0
    dashes: tuple[float, ...] = ()
    markers: Points = NOWHERE
    marker: str = "o"
    marker_size: float = 4
    hollow: bool = False
    whiskers: Points = NOWHERE
    """Solid strokes: error bars, and the outline of a box."""
    areas: list[Points] = field(default_factory=list)
    opacity: float = 1
    """Of the areas."""

    @property
    def is_filled(self) -> bool:
        """Whether a legend shows it as a patch of colour."""
        return self.series.style in ("bars", "boxes")

    @property
    def is_marked(self) -> bool:
        """Whether a legend shows its marker."""
        return self.series.style in MARKER_SIZES or (len(self.line.x) == 1 and not self.is_filled)


def trace(series: Series, x_axis: Axis, y_axis: Axis, bands: int) -> Trace:
    """`bands` counts those of the whole panel: the more of them overlap, the fainter each is."""
    x, y = drawable(series.x, x_axis.log), drawable(series.y, y_axis.log)
    if series.style == "bars":
        floor = y_axis.limits[0]
        return Trace(series, areas=[Points(x.repeat(2), np.r_[floor, np.nan_to_num(y, nan=floor).repeat(2), floor])])

    has_line, has_markers = series.style in LINE_WIDTHS, series.style in MARKER_SIZES
    known = ~np.isnan(x + y)
    alone = known & ~np.r_[False, known[:-1]] & ~np.r_[known[1:], False]  # a line cannot show these
    marked = known if has_markers else alone
    whiskers, areas = NOWHERE, []
    if series.low is not None:
        low, high = _down_to_the_axis(series.low, y_axis), drawable(series.high, y_axis.log)
        whiskers = _segments(x[marked], low[marked], x[marked], high[marked])
        areas = [] if has_markers else _band(x, low, high)
    return Trace(
        series,
        line=Points(x, y) if has_line else NOWHERE,
        line_width=LINE_WIDTHS.get(series.style, 0),
        dashes=THEORY_DASHES if series.style == "dashed" else DASHES[series.dashes % len(DASHES)],
        markers=Points(x[marked], y[marked]),
        marker=MARKERS[series.dashes % len(MARKERS)],
        marker_size=MARKER_SIZES.get(series.style, 4 if len(x) == 1 else 2),
        hollow=series.style == "rings",
        whiskers=whiskers,
        areas=areas,
        opacity=min(0.18, max(0.6 / max(bands, 1), 0.06)),
    )


def _down_to_the_axis(values: Any, axis: Axis) -> Values:
    """A log axis has no place for zero and below, so an interval that reaches them runs off its end."""
    values = drawable(values, log=False)
    return np.where(values <= 0, axis.limits[0], values) if axis.log else values


def _segments(x_from: Values, y_from: Values, x_to: Values, y_to: Values) -> Points:
    gaps = np.full(len(x_from), np.nan)
    return Points(np.column_stack([x_from, x_to, gaps]).ravel(), np.column_stack([y_from, y_to, gaps]).ravel())


def stretches(known: Any) -> list[slice]:
    """Each unbroken stretch of true values."""
    padded = np.concatenate([[False], known, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _band(x: Values, low: Values, high: Values) -> list[Points]:
    return [
        Points(np.concatenate([x[part], x[part][::-1]]), np.concatenate([low[part], high[part][::-1]]))
        for part in stretches(~np.isnan(x + low + high))
    ]


def trace_in_rows(series: Series, rows: Axis, values: Axis, offset: float) -> Trace:
    """For a chart on its side. Dots move off the middle of their row by the offset, so that none hides another."""
    if series.style == "boxes":
        return _boxes(series, values)
    upright = trace(series, rows, values, bands=0)
    markers, whiskers = (Points(points.y, points.x + offset) for points in (upright.markers, upright.whiskers))
    return replace(upright, markers=markers, whiskers=whiskers, marker_size=5)


def _boxes(series: Series, axis: Axis) -> Trace:
    assert series.quartiles is not None
    rows = np.asarray(series.x, float)
    ends = (series.y, series.y) if series.low is None else (series.low, series.high)
    median, lower, upper, low, high = (_down_to_the_axis(v, axis) for v in (series.y, *series.quartiles, *ends))
    top, bottom = rows - BOX_HEIGHT / 2, rows + BOX_HEIGHT / 2
    strokes = [
        *(_segments(start, rows, end, rows) for start, end in ((low, lower), (upper, high))),
        *(_segments(lower, edge, upper, edge) for edge in (top, bottom)),
        *(_segments(at, top, at, bottom) for at in (lower, median, upper)),
    ]
    corners = zip(
        np.column_stack([lower, upper, upper, lower]), np.column_stack([top, top, bottom, bottom]), strict=True
    )
    return Trace(
        series,
        markers=Points(median, rows),
        whiskers=Points(*np.concatenate(strokes, axis=1)),
        areas=[Points(x, y) for x, y in corners],
        opacity=0.3,
    )
