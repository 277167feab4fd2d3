"""Draws figures: as files for the page and for papers, and as matplotlib figures for notebooks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mabreport.core.notation import listed
from mabreport.exhibits import svg
from mabreport.exhibits.chart import charts, legend
from mabreport.exhibits.figure import Figure, Panel
from mabreport.exhibits.index import INDEX, DrawnFigure, DrawnPanel, write_index

if TYPE_CHECKING:
    import matplotlib.figure


def draw(figures: Iterable[Figure], pdf: bool, pdf_style: str | None = None) -> dict[str, bytes]:
    """Each panel's SVG, CSV and perhaps PDF by file name, and an `INDEX` that describes them.

    `pdf_style` is the content of a matplotlib style file. Only PDF files need matplotlib, which is slow to import.
    """
    figures, files = list(figures), dict[str, bytes]()
    index = [_add_page_files(figure, files) for figure in figures]
    if pdf:
        from mabreport.exhibits.plotting import pdf_files

        files |= pdf_files(figures, pdf_style)
    return files | {INDEX: write_index(index)}


def matplotlib_figure(figure: Figure) -> "matplotlib.figure.Figure":
    """All panels in one matplotlib figure, with an `Axes` for each. Neither pyplot nor `rcParams` learns of it."""
    from mabreport.exhibits.plotting import notebook_figure

    return notebook_figure(figure)


def _add_page_files(figure: Figure, files: dict[str, bytes]) -> DrawnFigure:
    drawn, panels = charts(figure), []
    frame = svg.common_frame(drawn)
    for chart in drawn:
        stem, alt = figure.stem(chart.panel), _alt_text(chart.panel)
        files[f"{stem}.svg"] = picture = svg.chart_svg(
            chart, frame, {} if figure.shared_legend else legend([chart]), alt
        )
        files[f"{stem}.csv"] = data = chart.panel.csv()
        panels.append(DrawnPanel(stem, alt, chart.panel.small, len(picture), len(data)))
    legend_file = None
    if figure.shared_legend and (entries := legend(drawn)):
        files[legend_file := f"{figure.name}.legend.svg"] = svg.legend_svg(entries)
    return DrawnFigure(figure.name, figure.title, figure.reading, panels, legend_file)


def _alt_text(panel: Panel) -> str:
    names = listed(list(dict.fromkeys(series.legend_text for series in panel.series if series.legend_text)))
    chart = f"{panel.y_label} against {panel.x_label}" + (f", for {names}" if names else "")
    return f"{panel.title}: {chart}" if panel.title else chart
