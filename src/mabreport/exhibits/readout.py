"""What the page shows to a reader who points at a chart. The numbers are rounded here, as everywhere else."""

import bisect
import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mabreport.core.notation import NONE, decimals, exact, fixed, plus_minus, significant
from mabreport.exhibits.axes import drawable
from mabreport.exhibits.chart import Chart
from mabreport.exhibits.figure import Series

MOST_STOPS = 60
"""A curve with more points can be read at its roundest ones, which also makes step 1,000 easy to hit."""


class Stop(NamedTuple):
    """A place where values can be read, in the chart's data units. With one coordinate, it is a whole line."""

    heading: str
    x: float | None
    y: float | None = None


@dataclass(frozen=True)
class Readout:
    stops: list[Stop]
    values: list[list[str]]
    """For each of the chart's traces, its value at each stop, or an empty text."""


def readout(chart: Chart) -> Readout:
    """The stops of a chart, and each series' value there."""
    if chart.panel.has_only("bars"):
        return _of_bars(chart)
    if chart.panel.has_only("dots") and not chart.panel.has_rows:
        return _of_scattered_dots(chart)
    xs = _xs_to_stop_at(chart)
    stops = [Stop(_heading(chart, x), *((None, x) if chart.panel.has_rows else (x, None))) for x in xs]
    return Readout(stops, [_values_at(xs, trace.series) for trace in chart.traces])


def _of_bars(chart: Chart) -> Readout:
    edges = np.asarray(chart.panel.series[0].x, float).tolist()
    places = decimals(edges[1] - edges[0])
    stops = [
        Stop(f"{chart.x.label} {fixed(left, places)} to {fixed(right, places)}", (left + right) / 2)
        for left, right in pairwise(edges)
    ]
    return Readout(stops, [[significant(float(y)) for y in trace.series.y] for trace in chart.traces])


def _of_scattered_dots(chart: Chart) -> Readout:
    """Each dot has a stop. Dots in the same place share one."""
    texts = []
    for series in (trace.series for trace in chart.traces):
        xs, ys = (np.asarray(values, float).tolist() for values in (series.x, series.y))
        dots = zip(xs, ys, _values_at(xs, series), strict=True)
        texts.append({Stop(_heading(chart, x), x, y): text for x, y, text in dots if text and math.isfinite(x)})
    stops = list(dict.fromkeys(stop for by_stop in texts for stop in by_stop))
    return Readout(stops, [[by_stop.get(stop, "") for stop in stops] for by_stop in texts])


def _box(series: Series, index: int) -> str:
    margin = None if series.margins is None else float(np.nan_to_num(series.margins[index]))

    def between(*ends: Any) -> str:
        values = [float(end[index]) for end in ends]
        return " to ".join(fixed(value, decimals(margin, value)) if math.isfinite(value) else NONE for value in values)

    whiskers = "" if series.low is None else f"\nwhiskers {between(series.low, series.high)}"
    return f"median {between(series.y)}\nbox {between(*series.quartiles or ())}{whiskers}"


def _heading(chart: Chart, x: float) -> str:
    if chart.panel.x_names:
        return chart.panel.x_names[round(x)]
    return f"{chart.panel.x_label} {exact(x if x == int(x) else float(f'{x:.4g}'))}"


def _xs_to_stop_at(chart: Chart) -> list[float]:
    """All that the series have, or else the ends, the marks and the roundest others that leave room between them."""
    if chart.panel.x_names:
        return list(map(float, range(len(chart.panel.x_names))))
    every_x = drawable(np.concatenate([[], *(series.x for series in chart.panel.series)]), chart.x.log)
    xs: list[float] = np.unique(every_x[~np.isnan(every_x)]).tolist()
    if len(xs) <= MOST_STOPS:
        return xs
    wanted = {xs[0], xs[-1], *(mark.x for mark in chart.panel.marks)}
    gap = (2 if chart.panel.small else 1) / MOST_STOPS
    position = dict(zip(xs, chart.x.fraction(xs).tolist(), strict=True))
    taken, chosen = [-math.inf, math.inf], []
    for x in sorted(xs, key=lambda x: (x not in wanted, _unevenness(x, chart.x.log))):
        after = bisect.bisect(taken, position[x])
        if x in wanted or min(position[x] - taken[after - 1], taken[after] - position[x]) >= gap:
            taken.insert(after, position[x])
            chosen.append(x)
    return sorted(chosen)


@lru_cache(maxsize=4096)
def _unevenness(x: float, log: bool) -> tuple[int, bool, bool]:
    """Sorts 1,000 before 500, that before 300, and that before 320. On a log axis, 10 is as round as 1,000."""
    mantissa, power = f"{abs(x):.8e}".split("e")
    digits = mantissa.replace(".", "").rstrip("0")
    return len(digits) - (0 if log else int(power)), digits != "1", not digits.endswith("5")


def _values_at(xs: list[float], series: Series) -> list[str]:
    index = {x: i for i, x in enumerate(np.asarray(series.x).tolist())}
    if series.style == "boxes":
        return [_box(series, index[x]) if x in index else "" for x in xs]
    y = np.asarray(series.y, float)
    margins = np.asarray(np.nan if series.margins is None else series.margins, float)
    ends = (y - margins, y + margins) if series.low is None else (series.low, series.high)
    points, whole = np.column_stack([y, *ends]).astype(float).tolist(), bool(np.all(y == y.round()))
    is_level = len(y) == 2 and y[0] == y[1] and series.style in ("fine", "dashed")  # it has that value at every x
    indices = (index.get(x, 0 if is_level else None) for x in xs)
    return ["" if i is None else _value(*points[i], whole=whole) for i in indices]


def _value(y: float, low: float, high: float, *, whole: bool) -> str:
    if not math.isfinite(y):
        return ""
    if not math.isfinite(low + high):
        return fixed(y, 0) if whole else plus_minus(y, None)
    if abs((high - y) - (y - low)) <= 1e-3 * (high - low) + 1e-12 * abs(y):
        return plus_minus(y, (low, high))
    places = decimals((high - low) / 2, y)
    return f"{fixed(y, places)} ({fixed(low, places)} to {fixed(high, places)})"
