"""Draws figures with matplotlib, to the same bytes wherever it runs."""

import io
import logging
import re
import textwrap
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.font_manager import fontManager
from matplotlib.ticker import NullLocator

from mabreport.core.notation import listed
from mabreport.exhibits.axes import Range, data_range, ticks
from mabreport.exhibits.figure import INK, Figure, Panel, Series
from mabreport.exhibits.index import INDEX, DrawnFigure, DrawnPanel, write_index

STYLE: Any = {
    "font.size": 10,
    "font.family": ["sans-serif"],
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "mabreport",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "grid.color": "#e6e6e6",
    "xtick.bottom": False,
    "ytick.left": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
    "path.simplify_threshold": 0.2,
}
MARKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "fine": {"linewidth": 0.9},
    "thin": {"linewidth": 0.7, "zorder": 1.9},
    "dashed": {"linewidth": 1.0, "dashes": (4, 3)},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4.5, "zorder": 3},
    "rings": {"linestyle": "", "marker": "o", "markersize": 9, "markerfacecolor": "none"},
    "joined": {"linewidth": 1.2, "marker": "o", "markersize": 4},
}
# A browser draws an SVG's text with its own fonts. A PDF carries them, and DejaVu has no Chinese, Japanese or Korean.
PDF_FALLBACKS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Arial Unicode MS")
_BEFORE_CJK = "\u2e7f"
NO_METADATA = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "pdf": {"CreationDate": None}}


def draw(figures: Iterable[Figure], pdf: bool, pdf_style: str | None = None) -> dict[str, bytes]:
    """Each panel's SVG, CSV and perhaps PDF by file name, and an `INDEX` that describes them."""
    files, index = dict[str, bytes](), []
    installed = {font.name for font in fontManager.ttflist}
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with mpl.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvases = {"svg": _Canvas(STYLE["font.family"])}
        if pdf:
            canvases["pdf"] = _Canvas(["DejaVu Sans", *(name for name in PDF_FALLBACKS if name in installed)])
        for figure in figures:
            panels = []
            for panel in figure.panels:
                stem, limits = figure.stem(panel), _limits(figure, panel)
                files |= {f"{stem}.{kind}": canvas.draw(panel, limits, kind) for kind, canvas in canvases.items()}
                files[f"{stem}.csv"] = panel.csv()
                sizes = (len(files[f"{stem}.{kind}"]) for kind in ("svg", "csv"))
                panels.append(DrawnPanel(stem, _alt(panel), panel.small, *sizes))
            index.append(DrawnFigure(figure.name, figure.title, figure.reading, panels))
    return files | {INDEX: write_index(index)}


def _limits(figure: Figure, panel: Panel) -> tuple[Range, Range]:
    def sharing(shared: bool) -> list[Series]:
        return [series for other in (figure.panels if shared else [panel]) for series in other.series]

    ys = [y for s in sharing(figure.share_y) if s.sets_range for y in (s.y, s.low, s.high)]
    bars = panel.series[0].style == "bars"
    y_range = panel.y_range or data_range(ys, panel.log_y, 0.05)
    x_range = data_range([s.x for s in sharing(figure.share_x)], panel.log_x, 0.08 if panel.x_names else 0.03)
    return x_range, (0.0, 1.05 * panel.series[0].y.max()) if bars else y_range


def _legend_text(series: Series) -> str:
    return series.legend if isinstance(series.legend, str) else series.label * series.legend


def _alt(panel: Panel) -> str:
    names = listed(list(dict.fromkeys(filter(None, map(_legend_text, panel.series)))))
    chart = f"{panel.y_label} against {panel.x_label}" + (f", for {names}" if names else "")
    return f"{panel.title}: {chart}" if panel.title else chart


class _Canvas:
    """One set of axes for every panel: making axes and their ticks costs far more than drawing on them."""

    def __init__(self, fonts: list[str]) -> None:
        self.fonts: Any = {"font.family": fonts}
        with mpl.rc_context(self.fonts):
            self.figure = mpl.figure.Figure()
            self.axes = self.figure.add_axes((0, 0, 1, 1))
            self.axes.set_autoscale_on(False)

    def draw(self, panel: Panel, limits: tuple[Range, Range], kind: str) -> bytes:
        # Some viewers show nothing of a CJK font that is embedded as TrueType, so it goes in as outlines.
        outlines = any(char > _BEFORE_CJK for series in panel.series for char in series.label)
        with mpl.rc_context(self.fonts | {"pdf.fonttype": 3 if outlines else 42}):
            margin = self._set_axes(panel, *limits)
            handles = {_legend_text(series): self._plot(series, panel.log_y) for series in panel.series}
            handles.pop("", None)
            self._lay_out(panel, margin, handles)
            self.figure.savefig(file := io.BytesIO(), format=kind, metadata=NO_METADATA[kind])
        for artist in (*self.axes.lines, *self.axes.collections, *self.axes.patches, *self.figure.legends):
            artist.remove()
        return _trimmed(file.getvalue()) if kind == "svg" else file.getvalue()

    def _set_axes(self, panel: Panel, x_range: Range, y_range: Range) -> float:
        """Returns the inches that the y axis's labels need."""
        axes, whole = self.axes, np.asarray(panel.series[0].x).dtype.kind == "i"
        axes.set(xlim=(1, 2), ylim=(1, 2))  # valid on either scale
        axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
        x_ticks = ticks(x_range, panel.log_x, 4 if panel.small else 6, whole)
        y_ticks = ticks(y_range, panel.log_y, 4 if panel.small else 6)
        if panel.x_names:
            stride = -(-sum(len(name) + 2 for name in panel.x_names) // 45)
            x_ticks = list(map(float, range(0, len(panel.x_names), stride))), panel.x_names[::stride]
        for axis, (values, labels) in ((axes.xaxis, x_ticks), (axes.yaxis, y_ticks)):
            axis.set_minor_locator(NullLocator())
            axis.set_ticks(values, labels)
        axes.set(xlim=x_range, ylim=y_range, xlabel=panel.x_label, ylabel=panel.y_label, title=panel.title)
        return 0.36 + 0.083 * max(4, *map(len, ["", *y_ticks[1]]))

    def _plot(self, series: Series, log_y: bool) -> Any:
        x, colour = np.asarray(series.x), series.colour
        y, low, high = (_drawable(values, log_y) for values in (series.y, series.low, series.high))
        if series.style == "bars":
            return self.axes.fill(x.repeat(2), [0, *y.repeat(2), 0], color=colour, linewidth=0.6)[0]
        marks: dict[str, Any] = MARKS[series.style] | ({"marker": "o", "markersize": 4} if len(x) == 1 else {})
        if series.low is not None and "marker" in marks:
            self.axes.vlines(x, low, high, colors=colour, linewidth=1.2)
        elif series.low is not None and (known := np.isfinite(low + high)).any():
            outline = np.r_[x[known], x[known][::-1]], np.r_[low[known], high[known][::-1]]
            self.axes.fill(*outline, color=colour, alpha=0.18, linewidth=0)
        return self.axes.plot(x, y, color=colour, **(marks | MARKS[series.style]))[0]

    def _lay_out(self, panel: Panel, left: float, handles: dict[str, Any]) -> None:
        """Margins are worked out from the labels' lengths: measuring them would take a second drawing."""
        width, height = (3.1, 1.55) if panel.small else (4.9, 2.45)
        labels = ["\n".join(textwrap.wrap(label, 56, max_lines=3, placeholder="…")) for label in handles]
        longest = max(len(line) + sum(c > _BEFORE_CJK for c in line) for line in "\n".join(labels).split("\n"))
        columns = max(min(int(width / (0.55 + 0.068 * longest)), len(labels)), 1)
        legend = 0.195 * (-(-len(labels) // columns) + sum(label.count("\n") for label in labels))
        bottom, top = 0.55 + legend, 0.32 if panel.title else 0.12
        total = bottom + height + top
        self.figure.set_size_inches(width, total)
        self.axes.set_position((left / width, bottom / total, 1 - (left + 0.22) / width, height / total))
        self.axes.xaxis.set_label_coords(0.5, -0.3 / height)
        self.axes.yaxis.set_label_coords(-(left - 0.2) / (width - left - 0.22), 0.5)
        if labels:
            place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, (legend + 0.1) / total)}
            self.figure.legend(list(handles.values()), labels, ncols=columns, **place)


def _drawable(values: Any, log: bool) -> Any:
    values = np.asarray(values, float)
    return np.where(np.isfinite(values) & ((values > 0) | (not log)), values, np.nan)


def _trimmed(svg: bytes) -> bytes:
    """Paths to a tenth of a point, which halves the file."""

    def trim(path: re.Match[bytes]) -> bytes:
        return re.sub(rb"(\.\d)\d+|\s(?=\n)", rb"\1", path[0]).replace(b"\n", b" ")

    return re.sub(rb'<path d="[^"]*"', trim, svg)
