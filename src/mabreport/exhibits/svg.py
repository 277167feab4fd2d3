"""Writes charts as SVG that stands alone in a file, and that the page can hold, recolour and point at.

Text and rules are `currentColor`, and no element has an id. The `data-` attributes are for pointing.js.j2.
"""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from mabreport.exhibits import lettering, paths
from mabreport.exhibits.axes import Values
from mabreport.exhibits.chart import Chart
from mabreport.exhibits.figure import INK
from mabreport.exhibits.notes import Note
from mabreport.exhibits.readout import Readout, readout
from mabreport.exhibits.traces import Points, Trace

UNIT = 10
"""Coordinates are tenths of a point."""
FONT = 10 * UNIT
LINE = round(lettering.LINE_HEIGHT * FONT)
WIDTH, PLOT_HEIGHT = {False: 3530, True: 1900}, {False: 1850, True: 1100}
"""Of a usual and of a small panel."""
SAMPLE_WIDTH = 280
"""Of the piece of line in a legend."""
_LINK_WIDTH = 300
"""Kept free at the top right, for the page's link to the data."""


@dataclass(frozen=True)
class Frame:
    """The width of a picture, and where its plot lies in it."""

    full_width: int
    left: int
    top: int
    width: int
    height: int

    def place(self, chart: Chart, points: Points) -> tuple[Values, Values]:
        """Data as coordinates within the plot."""
        return self.width * chart.x.fraction(points.x), self.height * (1 - chart.y.fraction(points.y))


def common_frame(charts: Sequence[Chart]) -> Frame:
    """One frame that has room for the labels of each of these charts, so that their plots line up."""
    small = charts[0].panel.small
    y_labels = [label for chart in charts for label in chart.y.tick_labels]
    left = round(FONT * max(map(lettering.width, y_labels), default=0)) + 60 + (LINE + 30) * bool(charts[0].y.label)
    last_x_labels = [label for chart in charts for label in chart.x.tick_labels[-1:]]
    right = max(round(FONT * max(map(lettering.width, last_x_labels), default=0) / 2), 60)
    title_lines = max(lettering.line_count(_title(chart)) for chart in charts)
    height = PLOT_HEIGHT[small]
    if charts[0].y.categories:
        height = round(FONT * max(chart.height_of_rows for chart in charts))
    return Frame(WIDTH[small], left, LINE * max(title_lines, 1) + 50, WIDTH[small] - left - right, height)


@dataclass(frozen=True)
class Picture:
    """A chart without its legend."""

    width: int
    height: int
    alt: str
    elements: str = ""

    def svg(self, entries: dict[str, Trace]) -> bytes:
        """The whole file, with these entries as its legend."""
        legend, legend_height = _legend(entries, self.width, self.height)
        width, height = self.width, self.height + legend_height
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width / UNIT:g}pt" height="{height / UNIT:g}pt" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{_escaped(self.alt)}" color="{INK}" '
            f'fill="currentColor" font-family="system-ui, sans-serif" font-size="{FONT}">'
            f'<rect class="paper" width="100%" height="100%" fill="#fff"/>{self.elements}{legend}</svg>\n'
        ).encode()


LEGEND_ALONE = Picture(WIDTH[False], 20, "Legend")


def picture(chart: Chart, frame: Frame, alt: str) -> Picture:
    """The chart, drawn in this frame."""
    tick_lines = max(map(lettering.line_count, chart.x.tick_labels), default=1)
    x_label = lettering.wrapped(chart.x.label, frame.width / FONT)
    y_label = lettering.wrapped(chart.y.label, (frame.height + 4 * LINE) / FONT, 1)
    label_top = frame.top + frame.height + 50 + LINE * tick_lines
    elements = [
        _text(_title(chart), 20, FONT + 10, 'font-weight="600" font-size="95"'),
        f'<g text-anchor="middle">{_text(x_label, frame.left + frame.width // 2, label_top + FONT)}',
        _text(y_label, -(frame.top + frame.height // 2), FONT, 'transform="rotate(-90)"') + "</g>",
        *_ticks(chart, frame),
        *_plot(chart, frame),
    ]
    return Picture(frame.full_width, label_top + LINE * lettering.line_count(x_label) + 50, alt, "".join(elements))


def _title(chart: Chart) -> str:
    return lettering.wrapped(
        chart.panel.title, (WIDTH[chart.panel.small] - _LINK_WIDTH) / (0.95 * FONT * lettering.BOLD)
    )


def _escaped(text: str) -> str:
    return escape(lettering.printable(text))


def _text(text: str, x: float, baseline: float, attributes: str = "") -> str:
    start = f'<text {attributes} x="{x:.0f}"' if attributes else f'<text x="{x:.0f}"'
    lines = enumerate(text.splitlines())
    return "".join(f'{start} y="{baseline + LINE * number:.0f}">{escape(line)}</text>' for number, line in lines)


def _ticks(chart: Chart, frame: Frame) -> Iterator[str]:
    xs, ys = frame.place(chart, Points(np.array(chart.x.ticks), np.array(chart.y.ticks)))
    xs, ys, bottom = xs + frame.left, ys + frame.top, frame.top + frame.height
    grid = [f"M{x:.0f} {frame.top}V{bottom}" for x in xs]
    rules = (ys[:-1] + ys[1:]) / 2 if chart.y.categories else ys
    grid += [f"M{frame.left} {y:.0f}h{frame.width}" for y in rules]
    yield f'<g fill="none" stroke="currentColor" stroke-width="8"><path opacity=".13" d="{"".join(grid)}"/>'
    yield f'<path opacity=".6" d="M{frame.left} {frame.top}V{bottom}h{frame.width}"/></g>'
    yield '<g class="x-ticks" text-anchor="middle">'
    yield from (_text(label, x, bottom + 40 + FONT) for x, label in zip(xs, chart.x.tick_labels, strict=True))
    yield '</g><g class="y-ticks" text-anchor="end">'
    for y, label in zip(ys, chart.y.tick_labels, strict=True):
        yield _text(label, frame.left - 50, y + 0.35 * FONT - LINE * (lettering.line_count(label) - 1) / 2)
    yield "</g>"


def _plot(chart: Chart, frame: Frame) -> Iterator[str]:
    """An `svg` within an `svg` cuts off what lies beyond its edges."""
    values = readout(chart)
    yield (
        f'<svg class="plot" x="{frame.left}" y="{frame.top}" width="{frame.width}" height="{frame.height}" '
        f'fill="none" stroke-linejoin="round" data-stops=\'{_stops(chart, frame, values)}\'>'
    )
    for trace, texts in zip(chart.traces, values.values, strict=True):
        areas = "".join(paths.polyline(*frame.place(chart, area)) + "z" for area in trace.areas)
        placed = (frame.place(chart, points) for points in (trace.whiskers, trace.line, trace.markers))
        series, joined = trace.series, "|".join(texts).replace("\n", "&#10;")
        yield (
            f'<g class="series"{_colour(trace)} data-name="{_escaped(series.label)}" '
            f'data-entry="{_escaped(series.legend_text)}" data-values="{joined}">'
        )
        yield f"{_shapes(trace, areas, *placed)}</g>"
    yield from (_note(note, chart, frame) for note in chart.notes)
    yield "</svg>"


def _stops(chart: Chart, frame: Frame, values: Readout) -> str:
    """JSON for an attribute in single quotes: each stop's heading, and its x and y in the plot or null."""
    xs, ys = (np.array([stop[axis] for stop in values.stops], float) for axis in (1, 2))
    with np.errstate(all="ignore"):
        places = np.column_stack(frame.place(chart, Points(xs, ys))).tolist()
    stops = [
        [lettering.printable(stop.heading), *(round(c) if math.isfinite(c) else None for c in place)]
        for stop, place in zip(values.stops, places, strict=True)
    ]
    return escape(json.dumps(stops, ensure_ascii=False, separators=(",", ":")), quote=False).replace("'", "&#39;")


def _colour(trace: Trace) -> str:
    """Ink is inherited, so that it follows the page into dark mode."""
    return "" if trace.series.colour == INK else f' color="{escape(trace.series.colour)}"'


def _shapes(
    trace: Trace,
    areas: str,
    whiskers: tuple[Values, Values],
    line: tuple[Values, Values],
    markers: tuple[Values, Values],
) -> str:
    dashes = " ".join(f"{UNIT * length:g}" for length in trace.dashes)
    pen = f'stroke-width="{UNIT * trace.line_width:g}"' + (dashes and f' stroke-dasharray="{dashes}"')
    outlines = {
        f'class="area" fill="currentColor" fill-opacity="{trace.opacity:.2g}"': areas,
        'class="whiskers" stroke="currentColor" stroke-width="11"': paths.polyline(*whiskers),
        f'class="line" stroke="currentColor" {pen}': paths.polyline(*line),
        'class="markers" ' + ('stroke="currentColor" stroke-width="10"' if trace.hollow else 'fill="currentColor"'): (
            paths.markers(*markers, trace.marker, UNIT * trace.marker_size / 2)
        ),
    }
    return "".join(f'<path {look} d="{outline}"/>' for look, outline in outlines.items() if outline)


def _note(note: Note, chart: Chart, frame: Frame) -> str:
    x, y = frame.place(chart, Points(np.array([note.mark.x]), np.array([note.mark.y], float)))
    if note.mark.y is None:
        shape = f'<path stroke="currentColor" stroke-width="7" opacity=".55" d="M{x[0]:.0f} 0V{frame.height}"/>'
    else:
        shape = f'<path stroke="currentColor" stroke-width="9" d="{paths.markers(x, y, "o", 6 * UNIT)}"/>'
    halo = 'class="halo" fill="currentColor" stroke="#fff" stroke-width="25" paint-order="stroke" font-size="92"'
    text = _text(note.text, frame.width * note.x, frame.height * (1 - note.y) + 0.35 * FONT, halo)
    return f'<g class="mark">{shape}{text}</g>'


def _legend(entries: dict[str, Trace], width: int, top: int) -> tuple[str, int]:
    """The legend and its height. It reads down each column, as the lines do."""
    if not entries:
        return "", 0
    size, indent = 0.92 * FONT, SAMPLE_WIDTH + 50
    texts = [lettering.wrapped(text, (width - indent - 100) / size) for text in entries]
    column_width = indent + round(size * max(map(lettering.width, texts))) + 80
    rows = math.ceil(len(texts) / max(width // column_width, 1))
    left = (width - column_width * math.ceil(len(texts) / rows)) // 2 + 40
    parts, bottom, y = [], top, top
    for number, ((name, trace), text) in enumerate(zip(entries.items(), texts, strict=True)):
        x, y = left + column_width * (number // rows), y if number % rows else top
        height = LINE * lettering.line_count(text) + 25
        parts.append(
            f'<g class="entry" data-entry="{_escaped(name)}" transform="translate({x} {y})">'
            f'<rect width="{column_width - 50}" height="{height}" fill-opacity="0"/>'
            f'<g fill="none"{_colour(trace)}>{_sample(trace)}</g>{_text(text, indent, FONT + 5)}</g>'
        )
        y += height
        bottom = max(bottom, y)
    return f'<g class="legend" font-size="{size:g}">{"".join(parts)}</g>', bottom - top + 20


def _sample(trace: Trace) -> str:
    middle, nothing = 72.0, (np.empty(0), np.empty(0))
    line = (np.array([0.0, SAMPLE_WIDTH]), np.array([middle, middle])) if trace.line_width else nothing
    marker = (np.array([SAMPLE_WIDTH / 2]), np.array([middle])) if trace.is_marked else nothing
    return _shapes(trace, f"M0 32h{SAMPLE_WIDTH}v80H0z" if trace.is_filled else "", nothing, line, marker)
