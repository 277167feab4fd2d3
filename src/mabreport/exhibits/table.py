"""The vocabulary in which tables are described. A column is rounded for the page, and whole in the CSV file."""

import math
import re
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from mabreport.core.notation import decimals, fixed
from mabreport.core.spreadsheet import to_csv
from mabreport.exhibits import lettering
from mabreport.exhibits.latex import latex_text

VERDICTS = {"pass": "✓ pass", "fail": "✗ fail", "not_applicable": "not applied", None: ""}
LONGEST_UNBROKEN = 20
"""A cell with more characters may take several lines."""
PAGE_WIDTH, BROKEN_WIDTH, CELL_PADDING = 72, 11, 1
"""In units of a table's font, as style.css has them: a wide table, a cell of several lines, and a cell's margins."""


@dataclass(frozen=True)
class Column:
    """`cells` are what people see. `data` holds the CSV file's columns, of which there may be several."""

    heading: str
    cells: list[str]
    data: dict[str, list[Any]]
    kind: Literal["words", "number", "verdict"] = "number"
    leaders: frozenset[int] = frozenset()
    """The rows that are set in bold."""

    def breaks(self, cell: str) -> bool:
        """Whether this cell may take several lines."""
        return len(cell) > LONGEST_UNBROKEN and (self.kind != "number" or " (" in cell)

    def least_width(self) -> float:
        """In units of the font's size."""
        widths = [lettering.BOLD * lettering.width(word) for word in self.heading.split()]
        for row, (cell, padding) in enumerate(zip(self.cells, self.paddings, strict=True)):
            weight = lettering.BOLD if row in self.leaders else 1
            widths.append(BROKEN_WIDTH if self.breaks(cell) else weight * lettering.width(cell + padding))
        return CELL_PADDING + max(widths, default=0)

    @cached_property
    def paddings(self) -> list[str]:
        """For each cell, characters whose width must follow it for the numbers to line up.

        They line up at their ± or opening bracket, or in a column without those at the decimal point.
        """
        if self.kind != "number":
            return [""] * len(self.cells)
        anchor = "[±(]" if any(re.search("[±(]", cell) for cell in self.cells) else r"\."
        tails = ["".join(re.findall(f"{anchor}.*", cell)) for cell in self.cells]
        counts = [(tail.count(".") + tail.count(","), sum(map(str.isdigit, tail))) for tail in tails]
        most_points, most_digits = (max((count[kind] for count in counts), default=0) for kind in (0, 1))
        return ["." * (most_points - points) + "0" * (most_digits - digits) for points, digits in counts]

    def latex_alignment(self) -> str:
        """Its entry in a `tabular`'s list of columns. Sentences get a paragraph."""
        if self.kind == "number":
            return "r"
        return "p{20em}" if any(len(cell) > 2 * LONGEST_UNBROKEN for cell in self.cells) else "l"

    def latex_cells(self) -> list[str]:
        """The cells as LaTeX, with the leaders in bold."""
        cells = []
        for row, (cell, padding) in enumerate(zip(self.cells, self.paddings, strict=True)):
            latex = latex_text(cell).strip()
            latex = rf"\textbf{{\boldmath {latex}}}" if row in self.leaders else latex
            cells.append(latex + (padding and rf"\hphantom{{{padding}}}"))
        return cells


@dataclass(frozen=True)
class Table:
    """Its first shown column names the rows. `name` is what a text places it by, and names its files."""

    name: str
    title: str
    note: str
    columns: list[Column]
    front: tuple[str, ...] = ()
    """The headings of the columns that the page and LaTeX show first. The CSV file keeps the order of `columns`."""

    @property
    def shown_columns(self) -> list[Column]:
        """The columns in the order in which people see them."""
        place = {heading: number for number, heading in enumerate(self.front)}
        return sorted(self.columns, key=lambda column: place.get(column.heading, len(place)))

    def blocks(self) -> list[list[Column]]:
        """The shown columns, cut into as few blocks as fit the page side to side. Each repeats the first column."""
        names, *others = self.shown_columns
        widths, room = [column.least_width() for column in others], PAGE_WIDTH - names.least_width()
        for count in range(1, len(others) + 1):
            size = math.ceil(len(others) / count)
            starts = range(0, len(others), size)
            if size == 1 or all(sum(widths[start : start + size]) <= room for start in starts):
                return [[names, *others[start : start + size]] for start in starts]
        return [[names]]

    def csv(self) -> bytes:
        """Every value with all its digits."""
        return to_csv({heading: values for column in self.columns for heading, values in column.data.items()})

    def tex(self) -> bytes:
        """A booktabs `tabular`, rounded as on the page. The paper adds the float and the caption."""
        alignment = "".join(column.latex_alignment() for column in self.shown_columns)
        rows = zip(*(column.latex_cells() for column in self.shown_columns), strict=True)
        lines = [
            f"% {latex_text(' '.join(f'{self.title}. {self.note}'.split()))}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _latex_row(latex_text(column.heading) for column in self.shown_columns),
            r"\midrule",
            *map(_latex_row, rows),
            r"\bottomrule",
            r"\end{tabular}%",
        ]
        return "\n".join([*lines, ""]).encode()


def _latex_row(cells: Iterable[str]) -> str:
    """The braces keep a first cell that starts with [ or * from being read as part of the command before it."""
    first, *others = cells
    return " & ".join([f"{{{first}}}", *others]) + r" \\"


def words(heading: str, values: Iterable[str]) -> Column:
    """A column of text."""
    values = list(values)
    return Column(heading, values, {heading: values}, "words")


def verdicts(heading: str, values: Iterable[str | None]) -> Column:
    """A column of checks' verdicts, each one of `VERDICTS`."""
    values = list(values)
    return Column(heading, [VERDICTS[value] for value in values], {heading: values}, "verdict")


def numbers(heading: str, values: Iterable[Any], style: int | Callable[[Any], str]) -> Column:
    """`style` is the number of decimals, or a function that writes a value."""
    values = list(values)
    cells = [fixed(value, style) if isinstance(style, int) else style(value) for value in values]
    return Column(heading, cells, {heading: values})


def common_decimals(sizes: Iterable[float | None], default: int = 3) -> int:
    """For a whole column: two digits of its largest size and, unless that is an outlier, about one of its smallest."""
    known = [abs(size) for size in sizes if size and abs(size) > 1e-11]
    if not known:
        return default
    wanted = max(decimals(max(known)), decimals(min(known) / 0.3))
    return min(wanted, decimals(statistics.median_low(known)) + 2)
