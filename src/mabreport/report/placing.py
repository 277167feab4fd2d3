"""Gathers the scopes of a study with one environment."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mabreport.report import exhibits
from mabreport.report.findings import Findings
from mabreport.report.float16_tables import float16_tables
from mabreport.report.result_tables import arms, result_tables
from mabreport.report.scope import Scope
from mabreport.report.theory_tables import theory_tables

Files = Mapping[str, bytes]


class _Scope(Scope):
    def folder(self, kind: str) -> str:
        return self._folder(f"{kind}s")

    def table_file(self, table: Any) -> str:
        return self.table_path(f"{table.name}.csv")

    embeds_pictures = embeds_data = True


class Exhibits(exhibits.Exhibits):
    def __init__(self, found: Findings, overview: Files, details: Sequence[Files], macros: Callable[[], Any]) -> None:
        self.overview = _Scope(
            "study", overview, [*result_tables(found), *theory_tables(found), *float16_tables(found)]
        )
        self.details = [
            _Scope("run", files, [arms(found, agent)], agent["id"], agent["label"])
            for agent, files in zip(found.agents, details, strict=True)
        ]
        super().__init__([self.overview, *self.details], macros)

    def names(self, kind: str, scope: Any = None) -> list[str]:
        return super().names(kind, self.details[scope] if isinstance(scope, int) else scope)

    def fetch(self, kind: str, name: str, scope: Any = None) -> Any:
        return super().fetch(kind, name, self.details[scope] if isinstance(scope, int) else scope)
