"""Turns a panel into a chart: every decision about its look that SVG, PDF and notebooks have in common."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mabreport.exhibits import lettering
from mabreport.exhibits.axes import Axis, Range, data_range, ticks
from mabreport.exhibits.figure import Figure, Mark, Panel
from mabreport.exhibits.traces import Trace, trace

NAME_WIDTH = 14
"""The room for a box's name, in units of the font's size."""
_PLOT_SIZE = {False: (30, 18), True: (14, 10)}
"""About how wide and high a usual and a small plot are, in units of the font's size."""


@dataclass(frozen=True)
class Note:
    """A mark with a place for its text, in fractions of the axes. The text is empty if there is no room for it."""

    mark: Mark
    text: str
    x: float
    """The left end of the text."""
    y: float
    """The middle of the text's height."""


@dataclass(frozen=True)
class Chart:
    panel: Panel
    x: Axis
    y: Axis
    traces: list[Trace]
    """Back to front."""
    notes: list[Note]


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
    parts, y_range = 5 if panel.small else 6, panel.y_range or y_range
    if panel.has_only("boxes"):
        x, y = Axis(panel.y_label, y_range, panel.log_y, *ticks(y_range, panel.log_y, 4)), _rows_of_boxes(panel)
    else:
        x = _x_axis(panel, x_range, 3 if panel.small else parts)
        y = Axis(panel.y_label, y_range, panel.log_y, *ticks(y_range, panel.log_y, parts))
    bands = sum(series.low is not None for series in panel.series)
    thin_ones_behind = sorted(panel.series, key=lambda series: series.style != "thin")
    return Chart(panel, x, y, [trace(series, x, y, bands) for series in thin_ones_behind], _notes(panel, x, y))


def _x_axis(panel: Panel, limits: Range, parts: int) -> Axis:
    if panel.x_names:
        room = _PLOT_SIZE[panel.small][0]
        names = [lettering.wrapped(name, max(room / len(panel.x_names) - 1, 6)) for name in panel.x_names]
        stride = math.ceil(len(names) * (max(map(lettering.width, names)) + 0.8) / room)
        return Axis(panel.x_label, limits, False, range(0, len(names), stride), names[::stride])
    whole = all(np.asarray(series.x).dtype.kind in "iu" for series in panel.series)
    return Axis(panel.x_label, limits, panel.log_x, *ticks(limits, panel.log_x, parts, whole))


def _rows_of_boxes(panel: Panel) -> Axis:
    """The first name is at the top."""
    names = [lettering.wrapped(name, NAME_WIDTH) for name in panel.x_names or []]
    return Axis("", (len(names) - 0.5, -0.5), False, range(len(names)), names, categories=True)


def _notes(panel: Panel, x_axis: Axis, y_axis: Axis) -> list[Note]:
    """Each text goes beside its mark, in the nearest line that is free. One that repeats a neighbour's is left out."""
    plot_width, plot_height = _PLOT_SIZE[panel.small]
    line, notes = 1.3 / plot_height, list[Note]()

    def width(text: str) -> float:
        return lettering.width(text) / plot_width

    def in_the_way(x: float, y: float, text: str) -> list[str]:
        level = (note for note in notes if note.text and abs(note.y - y) < 0.9 * line)
        return [note.text for note in level if -width(text) < x - note.x < width(note.text)]

    for mark in panel.marks:
        if (x_axis.log and mark.x <= 0) or (y_axis.log and mark.y is not None and mark.y <= 0):
            continue
        text, gap = lettering.wrapped(mark.text, plot_width * 0.6, 1), (0.3 if mark.y is None else 0.9) / plot_width
        x, y = float(x_axis.fraction(mark.x)), 1 + line / 2 if mark.y is None else float(y_axis.fraction(mark.y))
        x = x + gap if x + gap + width(text) <= 1 else max(x - gap - width(text), 0)
        heights = [
            height for step in (1, -1, 2, -2, -3) if line / 3 < (height := y + step * line * 0.95) < 1 - line / 3
        ]
        free = [height for height in heights if not in_the_way(x, height, text)]
        repeats = bool(heights) and text in in_the_way(x, heights[0], text)
        notes.append(Note(mark, text, x, free[0]) if free and not repeats else Note(mark, "", x, y))
    return notes


def legend(of: Sequence[Chart]) -> dict[str, Trace]:
    """The text of each entry, and a trace that shows its look. Curves are listed as they end, from the top down."""
    entries, heights = dict[str, Trace](), defaultdict[str, list[float]](list)
    for chart in of:
        for drawn in chart.traces:
            if text := drawn.series.legend_text:
                entries.setdefault(text, drawn)
                ends = drawn.line.y[~np.isnan(drawn.line.y)][-1:]
                heights[text] += chart.y.fraction(ends).tolist()
    all_curves = all(drawn.line_width for drawn in entries.values())

    def place(text: str) -> tuple[bool, float]:
        in_the_background = entries[text].series.style == "thin"
        if not all_curves:
            return in_the_background, 0
        return in_the_background, -float(np.mean(heights[text])) if heights[text] else math.inf

    return {text: entries[text] for text in sorted(entries, key=place)}
