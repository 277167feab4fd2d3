"""Turns a panel into a chart: every decision about its look that SVG, PDF and notebooks have in common."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mabreport.exhibits import lettering
from mabreport.exhibits.axes import Axis, Range, data_range, ticks
from mabreport.exhibits.figure import Figure, Panel
from mabreport.exhibits.notes import Note, place_notes
from mabreport.exhibits.traces import Trace, trace, trace_in_rows

NAME_WIDTH = 14
"""The room for a row's name, in units of the font's size."""
_PLOT_SIZE = {False: (30, 18), True: (14, 10)}
"""About how wide and high a usual and a small plot are, in units of the font's size."""


@dataclass(frozen=True)
class Chart:
    panel: Panel
    x: Axis
    y: Axis
    traces: list[Trace]
    """Back to front."""
    notes: list[Note]

    @property
    def height_of_rows(self) -> float:
        """What a chart on its side needs, in units of the font's size."""
        name_lines = max(map(lettering.line_count, self.y.tick_labels), default=1)
        dots = min(sum(trace.series.style == "dots" for trace in self.traces), 6)
        return len(self.y.ticks) * (max(lettering.LINE_HEIGHT * name_lines, 0.4 * dots) + 0.6)


def charts(figure: Figure) -> list[Chart]:
    """One for each panel."""

    def ranges(axis: str, shared: bool) -> list[Range]:
        if shared:
            return [_range(axis, figure.panels)] * len(figure.panels)
        return [_range(axis, [panel]) for panel in figure.panels]

    return list(map(_chart, figure.panels, ranges("x", figure.share_x), ranges("y", figure.share_y)))


def _range(axis: str, panels: Sequence[Panel]) -> Range:
    first, series = panels[0], [series for panel in panels for series in panel.series]
    if axis == "x":
        margin = 0.08 if first.x_names else 0.05 if first.has_only("dots", "rings", "joined") else 0.03
        return data_range((s.x for s in series), first.log_x, margin)
    if first.has_only("bars") and not first.log_y:
        return 0.0, data_range([[0], *(s.y for s in series)], log=False, margin=0.05)[1]
    return data_range((y for s in series if s.sets_range for y in (s.y, s.low, s.high)), first.log_y, 0.05)


def _chart(panel: Panel, x_range: Range, y_range: Range) -> Chart:
    x_range, y_range = panel.x_range or x_range, panel.y_range or y_range
    if panel.has_rows:
        return _chart_in_rows(panel, y_range)
    x = _x_axis(panel, x_range, 3 if panel.small else 6)
    y = Axis(panel.y_label, y_range, panel.log_y, *ticks(y_range, panel.log_y, 5 if panel.small else 6))
    bands = sum(series.low is not None for series in panel.series)
    thin_ones_behind = sorted(panel.series, key=lambda series: series.style != "thin")
    traces = [trace(series, x, y, bands) for series in thin_ones_behind]
    return Chart(panel, x, y, traces, place_notes(panel.marks, x, y, traces, _PLOT_SIZE[panel.small]))


def _chart_in_rows(panel: Panel, limits: Range) -> Chart:
    """The first name is at the top."""
    names, count = [lettering.wrapped(name, NAME_WIDTH) for name in panel.x_names or []], len(panel.series)
    rows = Axis("", (len(names) - 0.5, -0.5), False, range(len(names)), names, categories=True)
    values = Axis(panel.y_label, limits, panel.log_y, *ticks(limits, panel.log_y, 5))
    offsets = (0.7 * ((number + 0.5) / count - 0.5) for number in range(count))
    traces = [trace_in_rows(series, rows, values, offset) for series, offset in zip(panel.series, offsets, strict=True)]
    return Chart(panel, values, rows, traces, [])


def _x_axis(panel: Panel, limits: Range, parts: int) -> Axis:
    if panel.x_names:
        room = _PLOT_SIZE[panel.small][0]
        names = [lettering.wrapped(name, max(room / len(panel.x_names) - 1, 6)) for name in panel.x_names]
        stride = math.ceil(len(names) * (max(map(lettering.width, names)) + 0.8) / room)
        return Axis(panel.x_label, limits, False, range(0, len(names), stride), names[::stride])
    whole = all(np.asarray(series.x).dtype.kind in "iu" for series in panel.series)
    return Axis(panel.x_label, limits, panel.log_x, *ticks(limits, panel.log_x, parts, whole))


def legend(of: Sequence[Chart]) -> dict[str, Trace]:
    """The text of each entry, and a trace that shows its look. Series are listed as they end, from the top down."""
    entries, heights = dict[str, Trace](), defaultdict[str, list[float]](list)
    for chart in of:
        for drawn in chart.traces:
            if text := drawn.series.legend_text:
                entries.setdefault(text, drawn)
                x, y = drawn.line if drawn.line_width else drawn.markers
                if (known := ~np.isnan(x + y)).any() and not chart.panel.has_rows:
                    heights[text].append(float(chart.y.fraction(y[known][x[known].argmax()])))

    def place(text: str) -> tuple[bool, float]:
        in_the_background = entries[text].series.style == "thin"
        return in_the_background, -fmean(heights[text]) if heights[text] else math.inf

    return {text: entries[text] for text in sorted(entries, key=place)}
