"""The vocabulary in which figures are described."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mabreport.core.spreadsheet import to_csv

INK = "#222222"
"""For theory and totals. On the page it is the colour of text, in dark mode too."""
GREY = "#a0a0a0"
SLATE = "#62809f"
"""For what belongs to no agent and no arm."""
# Every colour but ink shows on white and on black, so that dark mode changes none. The agents' first six are Okabe
# and Ito's, and the arms' are Paul Tol's muted ones, with the darkest and the palest moved towards the middle.
AGENT_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a63f0", "#999933", "#c0305c")
ARM_COLOURS = (
    *("#cc6677", "#6655cc", "#44aa99", "#cfa92e", "#5fb0e0"),
    *("#b03a6e", "#238a3f", "#c36fd0", "#8f7420", "#777777"),
)

Style = Literal["line", "fine", "thin", "dashed", "dots", "rings", "joined", "bars", "boxes"]


@dataclass(frozen=True)
class Series:
    """`low` and `high` are a band around a line, and error bars on dots. The `x` of bars are their edges."""

    label: str
    x: Any
    y: Any
    colour: str = INK
    style: Style = "line"
    low: Any = None
    high: Any = None
    legend: str | bool = True
    """False for no entry, or the text of an entry that several series share."""
    sets_range: bool = True
    dashes: int = 0
    """Which pattern of dashes, and which marker, tells it from the other series without colour."""
    quartiles: tuple[Any, Any] | None = None
    """For "boxes": the ends of each box. `y` is then the median, and `low` and `high` end the whiskers."""
    margins: Any = None
    """Half-widths of intervals that are not drawn. Pointing rounds each value by its own, as the tables do."""

    @property
    def legend_text(self) -> str:
        """Empty if it has no entry in the legend."""
        if isinstance(self.legend, str):
            return self.legend
        return self.label if self.legend else ""


@dataclass(frozen=True)
class Mark:
    """Points out a place: the point (x, y), or without `y` the whole vertical line at x."""

    text: str
    x: float
    y: float | None = None


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `name` goes into its files' names."""

    name: str
    x_label: str
    y_label: str
    series: list[Series]
    title: str = ""
    log_x: bool = False
    log_y: bool = False
    x_names: list[str] | None = None
    """If x counts categories."""
    y_range: tuple[float, float] | None = None
    small: bool = False
    marks: tuple[Mark, ...] = ()
    x_range: tuple[float, float] | None = None

    def has_only(self, *styles: Style) -> bool:
        """Whether there are series, and each has one of these styles."""
        return bool(self.series) and all(series.style in styles for series in self.series)

    @property
    def has_rows(self) -> bool:
        """Boxes, and dots by category, are drawn in rows so that names can be long: y then runs from left to right."""
        return bool(self.x_names) and self.has_only("boxes", "dots")

    def csv(self) -> bytes:
        """One row for each x and a column for each series; but a row for each bar, each box and each lone dot."""
        if self.has_only("bars"):
            edges, heights = self.series[0].x.tolist(), self.series[0].y.tolist()
            return to_csv({"from": edges[:-1], "to": edges[1:], self.y_label: heights})
        if self.has_only("boxes") or (self.has_only("dots") and all(len(series.x) == 1 for series in self.series)):
            return to_csv(self._row_for_each_point())
        xs = sorted({x for series in self.series for x in np.asarray(series.x).tolist()})
        columns: dict[str, Any] = {self.x_label: self._named(xs)}
        for series in self.series:
            own_xs = np.asarray(series.x).tolist()
            for name, values in _columns(series, series.label).items():
                by_x = values if own_xs == xs else map(dict(zip(own_xs, values, strict=True)).get, xs)
                columns[f"{name} (series)" if name in columns else name] = by_x
        return to_csv(columns)

    def _row_for_each_point(self) -> dict[str, list[Any]]:
        rows = []
        for series in self.series:
            xs = np.asarray(series.x).tolist()
            columns = {} if series.style == "boxes" else {"series": [series.label] * len(xs)}
            columns |= {self.x_label: self._named(xs)} | _columns(series, self.y_label)
            rows += [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}

    def _named(self, xs: list[Any]) -> list[Any]:
        return [self.x_names[round(x)] for x in xs] if self.x_names else xs


def _columns(series: Series, name: str) -> dict[str, list[Any]]:
    """A series' values to nine digits, under headings that start with `name`."""
    columns = {" (median)" if series.quartiles else "": series.y, " (low)": series.low, " (high)": series.high}
    columns |= dict(zip((" (lower quartile)", " (upper quartile)"), series.quartiles or (), strict=False))
    return {
        name + ending: [float(f"{value:.9g}") for value in np.asarray(values, float).tolist()]
        for ending, values in columns.items()
        if values is not None
    }


@dataclass(frozen=True)
class Figure:
    """Panels under one caption. `name` is what a text places it by."""

    name: str
    title: str
    reading: str
    """How to read it. It describes the marks, and asserts nothing about the results."""
    panels: list[Panel]
    share_x: bool = False
    share_y: bool = False
    shared_legend: bool = False
    """One legend stands above all panels, in place of one under each."""

    def stem(self, panel: Panel) -> str:
        """The name of a panel's files, without the ending."""
        return f"{self.name}-{panel.name}" if len(self.panels) > 1 else self.name
