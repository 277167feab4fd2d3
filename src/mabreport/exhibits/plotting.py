"""Hands charts to matplotlib, for PDF files and notebooks."""

import io
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from mabreport.exhibits import fonts, lettering
from mabreport.exhibits.chart import Chart, charts, legend
from mabreport.exhibits.figure import INK, Figure
from mabreport.exhibits.notes import Note
from mabreport.exhibits.style import FIXED, OURS, read_style
from mabreport.exhibits.traces import Trace

PANEL_INCHES = {False: (4.9, 3.1), True: (3.1, 2.3)}
"""The width and height of a usual and of a small panel without its legend, unless the style gives a size."""
GRID_INCHES = 7.0
"""The width of a file with all panels of a figure."""
_DEFAULT_LINE_WIDTH = 1.5


class NotebookFigure(mpl.figure.Figure):
    """Jupyter shows it even where pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def pdf_files(figures: Sequence[Figure], style_file: str | None) -> dict[str, bytes]:
    """A PDF file for each panel. Panels that share a legend also get one together, under the figure's name."""
    style, files = read_style(style_file or ""), {}
    size = style.get("figure.figsize")
    for figure in figures:
        drawn = charts(figure)
        with _styled(style, drawn) as families:
            fonts.require_glyphs(families, _texts(drawn))
            for chart in drawn:
                width, height = size or PANEL_INCHES[chart.panel.small]
                picture = _picture([chart], 1, width, height, grows=size is None)
                files[f"{figure.stem(chart.panel)}.pdf"] = _pdf(picture)
            if figure.shared_legend and drawn[1:]:
                files[f"{figure.name}.pdf"] = _pdf(_grid(drawn, size[0] if size else GRID_INCHES))
    return files


def notebook_figure(figure: Figure) -> mpl.figure.Figure:
    """All panels together, under one legend."""
    drawn = charts(figure)
    with _styled({}, drawn):
        if drawn[0].panel.small:
            return _grid(drawn, min(2.6 * len(drawn), 10.4))
        columns, (width, height) = min(len(drawn), 2), PANEL_INCHES[False]
        return _picture(drawn, columns, columns * width, math.ceil(len(drawn) / columns) * height, grows=True)


@contextmanager
def _styled(style: dict[str, Any], drawn: Sequence[Chart]) -> Iterator[list[str]]:
    """Puts the style in force, whatever a matplotlibrc says, with fonts for these charts. Gives their families."""
    logger = logging.getLogger("matplotlib.font_manager")  # it reports each font that lacks a weight
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with mpl.style.context(["default", OURS]):
            families = fonts.families_for(style, _texts(drawn))
            embedding = {"pdf.fonttype": 42 if fonts.are_truetype(families) else 3}
            with mpl.style.context([embedding | style | FIXED | {"font.family": families}]):
                yield families
    finally:
        logger.setLevel(level)


def _texts(drawn: Sequence[Chart]) -> list[str]:
    texts = list(legend(drawn))
    for chart in drawn:
        texts += [chart.panel.title, chart.x.label, chart.y.label, *chart.x.tick_labels, *chart.y.tick_labels]
        texts += [note.text for note in chart.notes]
    return [lettering.printable(text) for text in texts]


def _pdf(picture: mpl.figure.Figure) -> bytes:
    picture.savefig(file := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def _inches(font_setting: Any) -> float:
    """The size of one of the style's fonts."""
    return FontProperties(size=mpl.rcParams[font_setting]).get_size_in_points() / 72


def _grid(drawn: Sequence[Chart], width: float) -> mpl.figure.Figure:
    font = _inches("font.size")
    rows = math.ceil(len(drawn) / max(int(width / (14 * font)), 1))
    columns = math.ceil(len(drawn) / rows)
    return _picture(drawn, columns, width, rows * max(13 * font, 0.65 * width / columns), grows=True)


def _picture(drawn: Sequence[Chart], columns: int, width: float, height: float, grows: bool) -> mpl.figure.Figure:
    """The charts above their legend. That adds to the height if the picture `grows`, or else would crush the plots."""
    entries, font = legend(drawn), _inches("legend.fontsize")
    sample = sum(mpl.rcParams[key] for key in ("legend.handlelength", "legend.handletextpad", "legend.columnspacing"))
    labels = [lettering.wrapped(text, max(width / font - sample, 4)) for text in entries]
    column_width = font * (sample + max(map(lettering.width, labels), default=0))
    legend_columns = max(min(int(width / column_width), len(labels)), 1)
    legend_lines = math.ceil(len(labels) / legend_columns) + sum(label.count("\n") for label in labels)
    legend_height = font * (1.1 + mpl.rcParams["legend.labelspacing"]) * legend_lines
    least = max(map(_least_height, drawn)) + legend_height

    picture = NotebookFigure((width, max(height + legend_height * grows, least)), layout="constrained")
    for number, chart in enumerate(drawn, 1):
        _plot(picture.add_subplot(math.ceil(len(drawn) / columns), columns, number), chart, width / columns)
    if entries:
        picture.legend(list(map(_sample, entries.values())), labels, ncols=legend_columns, loc="outside lower center")
    return picture


def _least_height(chart: Chart) -> float:
    """In inches, with its title and the labels of its axes."""
    return (4 + (0.8 * chart.height_of_rows if chart.y.categories else 6)) * _inches("ytick.labelsize")


def _plot(axes: Axes, chart: Chart, width: float) -> None:
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    for axis, ours in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_minor_locator(NullLocator())
        axis.set_ticks(list(ours.ticks), ours.tick_labels)
        axis.set_label_text(lettering.printable(ours.label))
        if ours.categories:
            axis.set_ticks([tick + 0.5 for tick in ours.ticks[:-1]], minor=True)
            axis.set_tick_params(which="minor", length=0, gridOn=mpl.rcParams["axes.grid"])
            axis.grid(False, which="major")
    axes.set(xlim=chart.x.limits, ylim=chart.y.limits)
    axes.set_title(lettering.wrapped(chart.panel.title, max(width / _inches("axes.titlesize") - 4, 4)))
    for trace in chart.traces:
        _add_trace(axes, trace)
    for note in chart.notes:
        _add_note(axes, note)


def _line_look(trace: Trace) -> dict[str, Any]:
    width = trace.line_width * mpl.rcParams["lines.linewidth"] / _DEFAULT_LINE_WIDTH
    return {"color": trace.series.colour, "linewidth": width, "linestyle": (0, trace.dashes) if trace.dashes else "-"}


def _marker_look(trace: Trace) -> dict[str, Any]:
    colour = trace.series.colour
    fill = {"markerfacecolor": "none", "markeredgewidth": 1} if trace.hollow else {"markeredgewidth": 0}
    return {"color": colour, "marker": trace.marker, "markersize": trace.marker_size} | fill


def _add_trace(axes: Axes, trace: Trace) -> None:
    """Its line, or without one its markers, carries the series' label, so that a notebook can find it."""
    colour, label = trace.series.colour, trace.series.label
    for area in trace.areas:
        axes.fill(*area, color=colour, alpha=trace.opacity, linewidth=0)
    if len(trace.whiskers.x):
        axes.add_line(Line2D(*trace.whiskers, color=colour, linewidth=1.1, linestyle="-"))
    if trace.line_width:
        axes.add_line(Line2D(*trace.line, label=label, **_line_look(trace)))
    if len(trace.markers.x):
        axes.add_line(Line2D(*trace.markers, label="" if trace.line_width else label, ls="", **_marker_look(trace)))


def _sample(trace: Trace) -> Line2D | Patch:
    if trace.is_filled:
        return Patch(color=trace.series.colour, alpha=trace.opacity, linewidth=0)
    return Line2D([], [], **_line_look(trace) | (_marker_look(trace) if trace.is_marked else {}))


def _add_note(axes: Axes, note: Note) -> None:
    if note.mark.y is None:
        axes.axvline(note.mark.x, color=INK, linewidth=0.7, alpha=0.55)
    else:
        axes.plot(note.mark.x, note.mark.y, "o", color=INK, markersize=12, markerfacecolor="none")
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    axes.text(note.x, note.y, note.text, transform=axes.transAxes, va="center", size="small", bbox=backing)
