"""The vocabulary in which figures are described."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mabreport.core.spreadsheet import to_csv
from mabreport.exhibits.index import INDEX as INDEX

INK = "#222222"
GREY = "#bbbbbb"
# Okabe and Ito's palette without its yellow, and Paul Tol's muted one. Colour-blind readers can tell both apart.
AGENT_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933", "#882255")
ARM_COLOURS = (
    *("#cc6677", "#332288", "#44aa99", "#ddcc77", "#88ccee"),
    *("#882255", "#117733", "#aa4499", "#999933", "#777777"),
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


@dataclass(frozen=True)
class Mark:
    """Points out a place: the point (x, y), or without `y` the whole vertical line at x."""

    text: str
    x: float
    y: float | None = None


@dataclass(frozen=True)
class Panel:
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

    def csv(self) -> bytes:
        """One row for each x, and a column for each series."""
        if self.series[0].style == "bars":
            edges, heights = self.series[0].x.tolist(), self.series[0].y.tolist()
            return to_csv({"from": edges[:-1], "to": edges[1:], self.y_label: heights})
        xs = sorted({x for series in self.series for x in np.asarray(series.x).tolist()})
        columns: dict[str, Any] = {self.x_label: [self.x_names[x] for x in xs] if self.x_names else xs}
        for series in self.series:
            for ending, values in (("", series.y), (" (low)", series.low), (" (high)", series.high)):
                if values is not None:
                    rounded = (float(f"{value:.9g}") for value in np.asarray(values, float).tolist())
                    by_x = dict(zip(np.asarray(series.x).tolist(), rounded, strict=True))
                    name = series.label + ending
                    columns[f"{name} (series)" if name in columns else name] = [by_x.get(x) for x in xs]
        return to_csv(columns)


@dataclass(frozen=True)
class Figure:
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
        return f"{self.name}-{panel.name}" if len(self.panels) > 1 else self.name
