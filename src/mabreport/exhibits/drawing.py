"""Draws figures: as files for the page and for papers, and as matplotlib figures for notebooks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mabreport.core.notation import listed
from mabreport.exhibits import svg
from mabreport.exhibits.chart import charts, legend
from mabreport.exhibits.figure import Figure, Panel
from mabreport.exhibits.index import INDEX, INLINE, DrawnFigure, DrawnPanel, write_index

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
    """An SVG file always has its own legend, since it may be used by itself."""
    drawn, panels, legend_file = charts(figure), [], None
    frame = svg.common_frame(drawn)
    if figure.shared_legend and (entries := legend(drawn)):
        legend_file = f"{figure.name}.legend{INLINE}"
        files[legend_file] = svg.LEGEND_ALONE.svg(entries)
    for chart in drawn:
        stem, picture = figure.stem(chart.panel), svg.picture(chart, frame, _alt_text(chart.panel))
        files |= {f"{stem}.svg": picture.svg(legend([chart])), f"{stem}.csv": chart.panel.csv()}
        inline = stem + (INLINE if legend_file else ".svg")
        if legend_file:
            files[inline] = picture.svg({})
        sizes = len(files[inline]), len(files[f"{stem}.csv"])
        panels.append(DrawnPanel(stem, inline, picture.alt, chart.panel.small, *sizes))
    return DrawnFigure(figure.name, figure.title, figure.reading, panels, legend_file)


def _alt_text(panel: Panel) -> str:
    names = listed(list(dict.fromkeys(series.legend_text for series in panel.series if series.legend_text)))
    chart = f"{panel.y_label} against {panel.x_label}" + (f", for {names}" if names else "")
    return f"{panel.title}: {chart}" if panel.title else chart
