"""Figures and tables on the page: their numbers, their anchors, and whether their files are embedded or linked."""

import base64
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from mabreport.core.errors import TextError
from mabreport.core.experiment import Json
from mabreport.core.notation import listed
from mabreport.exhibits.figure import INDEX
from mabreport.exhibits.table import Table
from mabreport.report.findings import Findings
from mabreport.report.float16_tables import float16_tables
from mabreport.report.result_tables import arms, result_tables
from mabreport.report.theory_tables import theory_tables

Files = Mapping[str, bytes]
BUDGET = 11_000_000
"""Bytes of embedded files. Past it, the detail of agents is linked: first its data, then its pictures."""
ROWS = 4_000
"""Shown of one table, and of all agents' own tables together. CSV files have every row."""
LARGEST_TABLE = 300_000


@dataclass
class Scope:
    """The exhibits across agents, or those of one agent."""

    agent: Json | None
    files: Files
    tables: dict[str, Table]
    rows: int
    embeds_pictures: bool = True
    embeds_data: bool = True

    def __post_init__(self) -> None:
        self.figures = {figure["name"]: figure for figure in json.loads(self.files[INDEX])}

    def folder(self, kind: str) -> str:
        return f"agents/{self.agent['id']}" if self.agent else f"{kind}s"

    def size(self, kind: str) -> int:
        return sum(panel["bytes"][kind] for figure in self.figures.values() for panel in figure["panels"])

    def address(self, name: str) -> str:
        """Of one of a figure's files."""
        if name.endswith(".svg") and self.embeds_pictures:
            return f"data:image/svg+xml;base64,{base64.b64encode(self.files[name]).decode()}"
        return csv_address(self.files[name]) if self.embeds_data else f"{self.folder('figure')}/{name}"

    def table_file(self, table: Table) -> str:
        return f"{self.folder('table')}/{'final_' * bool(self.agent)}{table.name}.csv"

    def table_address(self, table: Table) -> str:
        embedded = self.embeds_data and len(data := table.csv()) <= LARGEST_TABLE
        return csv_address(data) if embedded else self.table_file(table)


def csv_address(data: bytes) -> str:
    return f"data:text/csv;charset=utf-8,{quote(data, safe=',')}"


class Exhibits:
    """Each is numbered and shown where it is first placed. Placing it again gives a link."""

    def __init__(self, found: Findings, overview: Files, details: Sequence[Files], macros: Callable[[], Any]) -> None:
        def by_name(tables: Iterable[Table]) -> dict[str, Table]:
            return {table.name: table for table in tables}

        rows = max(ROWS // len(details), 10)
        self.overview = Scope(
            None, overview, by_name([*result_tables(found), *theory_tables(found), *float16_tables(found)]), ROWS
        )
        self.details = [
            Scope(a, f, by_name([arms(found, a)]), rows) for a, f in zip(found.agents, details, strict=True)
        ]
        self._fit_budget([self.details[place["agent"]] for place in found.summary["ranking"]])
        self._macros, self._numbers, self._counts = macros, dict[str, int](), Counter[str]()

    def _fit_budget(self, ranked: list[Scope]) -> None:
        used = self.overview.size("csv")
        for scope in (self.overview, *ranked):
            used += scope.size("svg") * 4 // 3
            scope.embeds_pictures = scope is self.overview or used <= BUDGET
        embeds_data = used + sum(scope.size("csv") for scope in ranked) <= BUDGET
        for scope in ranked:
            scope.embeds_data = embeds_data

    def names(self, kind: str, agent: int | None = None) -> list[str]:
        scope = self._scope(agent)
        return list(scope.figures if kind == "figure" else scope.tables)

    def fetch(self, kind: str, name: str, agent: int | None = None) -> Callable[[], str]:
        if name not in (known := self.names(kind, agent)):
            whose = f" Each agent has its own too, as in agent(…).{kind}(…)." if agent is None else ""
            raise TextError(f"there is no {kind} {name!r}. Use {listed(known, most=30, last='or')}.{whose}")
        return partial(self._place, kind, name, self._scope(agent))

    def _scope(self, agent: int | None) -> Scope:
        return self.overview if agent is None else self.details[agent]

    def _place(self, kind: str, name: str, scope: Scope) -> str:
        exhibit = scope.figures[name] if kind == "figure" else scope.tables[name]
        anchor = f"{kind}-{scope.agent['id']}-{name}" if scope.agent else f"{kind}-{name}"
        if anchor in self._numbers:
            return str(self._macros().pointer(kind, exhibit, anchor, self._numbers[anchor]))
        self._counts[kind] += 1
        self._numbers[anchor] = self._counts[kind]
        return str(getattr(self._macros(), kind)(exhibit, anchor, self._numbers[anchor], scope))
