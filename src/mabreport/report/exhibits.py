"""Figures and tables on the page: their numbers, their anchors, and whether their files are embedded or linked."""

import base64
import codecs
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from html import escape
from itertools import islice
from typing import Any, Literal, get_args
from urllib.parse import quote

from markupsafe import Markup

from mabreport.core.errors import TextError
from mabreport.core.notation import listed
from mabreport.exhibits.table import Column
from mabreport.report.scope import Level, Scope

Part = Literal["pictures", "tables", "data"]
"""What a page can hold or link to: a scope's pictures, its tables' CSV files, and its pictures' CSV files."""
_MOST_NEEDED_FIRST: list[tuple[Level, Part]] = [
    ("study", "pictures"),
    ("study", "tables"),
    ("environment", "pictures"),
    ("study", "data"),
    ("run", "pictures"),
    ("environment", "tables"),
    ("run", "tables"),
    ("environment", "data"),
    ("run", "data"),
]
BUDGET = 13_000_000
"""Bytes of tables, pictures and data in the page. What does not fit is linked."""
ROWS = 4_000
"""Shown of one table. Environments share them, and so do runs. CSV files have every row."""
FEWEST_ROWS = {"study": ROWS, "environment": 40, "run": 10}
_CELL_MARKUP, _EXHIBIT_MARKUP = 25, 1_200
"""About how many bytes of HTML surround a cell, and a table or panel with its caption."""
_QUOTED_GROWTH = 1.1
"""About how much longer a CSV file is as an address."""


@dataclass
class Shown:
    """How much of one scope the page holds. The macros of exhibits.html.j2 ask it for pictures and links."""

    scope: Scope
    rows: int
    embedded: set[Part] = field(default_factory=set)

    def svg(self, file: str) -> Markup:
        """A drawn picture, in which drawing has escaped all text."""
        return Markup(self.scope.files[file].decode())

    def table_rows(self, columns: Sequence[Column]) -> Markup:
        """The `tr` elements of these columns. A template would take far longer over the cells of a large study."""
        rows = islice(zip(*map(_html_cells, columns), strict=True), self.rows)
        return Markup("\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows))

    def data_address(self, file: str) -> str:
        """Where the link to a panel's CSV file points."""
        return _csv_address(self.scope.files[file]) if "data" in self.embedded else self.scope.figure_path(file)

    def table_address(self, name: str) -> str:
        """Where the link to a table's CSV file points."""
        if "tables" in self.embedded:
            return _csv_address(self.scope.table_csvs[name])
        return self.scope.table_path(f"{name}.csv")

    def download_name(self, file: str) -> str:
        """The name under which a browser saves the file. It says whose data it holds."""
        return self.scope.qualified(file).replace("/", "-")


def _html_cells(column: Column) -> Iterator[str]:
    for row, (cell, padding) in enumerate(zip(column.cells, column.paddings, strict=True)):
        classes: list[str] = [] if column.kind == "number" else [column.kind]
        if column.kind == "verdict" and (verdict := column.data[column.heading][row]):
            classes.append(verdict)
        if column.breaks(cell):
            classes.append("long")
            cell = (
                cell.replace(" to ", "\u00a0to\u00a0") if column.kind == "number" else cell
            )  # an interval stays whole
        named = (("class", " ".join(classes)), ("data-pad", padding))
        attributes = "".join(f' {name}="{escape(value)}"' for name, value in named if value)
        yield f"<td{attributes}>{f'<b>{escape(cell)}</b>' if row in column.leaders else escape(cell)}</td>"


def _csv_address(data: bytes) -> str:
    """Excel reads a CSV file as UTF-8 only if it starts with a byte-order mark."""
    return f"data:text/csv;charset=utf-8,{quote(codecs.BOM_UTF8 + data, safe=',')}"


class Exhibits:
    """All figures and tables of a page. Each is numbered and shown where it is first placed, and linked to after that.

    `scopes` come in order of importance, the study first. `macros` gives those of exhibits.html.j2.
    """

    def __init__(self, scopes: Sequence[Scope], macros: Callable[[], Any]) -> None:
        sharing = Counter(scope.level for scope in scopes)
        self._shown = {s: Shown(s, max(ROWS // sharing[s.level], FEWEST_ROWS[s.level])) for s in scopes}
        self._study, self._macros = scopes[0], macros
        self._numbers = {kind: dict[str, int]() for kind in ("figure", "table")}
        _embed_what_fits(list(self._shown.values()))

    def names(self, kind: str, scope: Scope | None = None) -> list[str]:
        """The names of a scope's exhibits of this kind, "figure" or "table". The default scope is the study."""
        scope = scope or self._study
        return list(scope.figures if kind == "figure" else scope.tables)

    def fetch(self, kind: str, name: str, scope: Scope | None = None) -> Callable[[], Markup]:
        """Checks the name now, and returns a function that places the exhibit and gives its HTML."""
        scope = scope or self._study
        if name not in (known := self.names(kind, scope)):
            choices = f"Use {listed(known, most=30, last='or')}." if known else f"This {scope.level} has no {kind}s."
            others = "" if scope.level == "run" else f" Each agent has its own too, as in agent(…).{kind}(…)."
            raise TextError(f"there is no {kind} {name!r}. {choices}{others}")
        return partial(self._place, kind, name, scope)

    def download(self, name: str, content: bytes) -> Markup:
        """A link that holds this file, byte for byte."""
        address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
        return Markup(self._macros().download(name, address))

    def linked_note(self) -> Markup:
        """A paragraph on what the page leaves to the files beside it, or nothing if it holds everything."""
        linked = {part for shown in self._shown.values() for part in get_args(Part) if part not in shown.embedded}
        return Markup(self._macros().linked_note("pictures" in linked) if linked else "")

    def _place(self, kind: str, name: str, scope: Scope) -> Markup:
        exhibit = scope.figures[name] if kind == "figure" else scope.tables[name]
        anchor, numbers = f"{kind}-{scope.qualified(name)}", self._numbers[kind]
        if anchor in numbers:
            return Markup(self._macros().pointer(kind, exhibit, anchor, numbers[anchor]))
        numbers[anchor] = len(numbers) + 1
        return Markup(getattr(self._macros(), kind)(exhibit, anchor, numbers[anchor], self._shown[scope]))


def _embed_what_fits(ranked: list[Shown]) -> None:
    left = BUDGET - sum(map(_bytes_in_any_case, ranked))
    for level, part in _MOST_NEEDED_FIRST:
        for shown in (shown for shown in ranked if shown.scope.level == level):
            if (size := _bytes_of(part, shown.scope)) <= max(left, 0):
                shown.embedded.add(part)
                left -= size


def _bytes_of(part: Part, scope: Scope) -> int:
    figures = scope.figures.values()
    if part == "pictures":
        legends = sum(len(scope.files[figure.legend]) for figure in figures if figure.legend)
        return legends + sum(panel.svg_bytes for figure in figures for panel in figure.panels)
    if part == "tables":
        return round(_QUOTED_GROWTH * sum(map(len, scope.table_csvs.values())))
    return round(_QUOTED_GROWTH * sum(panel.csv_bytes for figure in figures for panel in figure.panels))


def _bytes_in_any_case(shown: Shown) -> int:
    """Captions and cells are never left to other files."""
    tables, figures = shown.scope.tables.values(), shown.scope.figures.values()
    cells = (cell for table in tables for c in table.columns for cell in (c.heading, *c.cells[: shown.rows]))
    exhibits = len(tables) + sum(len(figure.panels) for figure in figures)
    return _EXHIBIT_MARKUP * exhibits + sum(len(cell) + _CELL_MARKUP for cell in cells)
