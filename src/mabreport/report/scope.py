"""Whose figures and tables they are, and where their files go in a results folder."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal

from mabreport.exhibits.index import is_published, read_index
from mabreport.exhibits.table import Table

Files = Mapping[str, bytes]
Level = Literal["study", "environment", "run"]


class Scope:
    """The figures and tables of the whole study, of one of its several environments, or of one run.

    `files` are what `draw` made, and any others that belong beside them. An environment or a run also has an `id`,
    which names its folders, anchors and downloads, and a `label` for its captions.
    """

    def __init__(self, level: Level, files: Files, tables: Iterable[Table], id: str = "", label: str = "") -> None:
        self.level, self.files, self.id, self.label = level, files, id, label
        self.figures = read_index(files)
        self.tables = {table.name: table for table in tables}

    @cached_property
    def table_csvs(self) -> dict[str, bytes]:
        """By the table's name."""
        return {name: table.csv() for name, table in self.tables.items()}

    def figure_path(self, file: str) -> str:
        """The path of one of `files` in the results folder."""
        return f"{self._folder('figures')}/{file}"

    def table_path(self, file: str) -> str:
        """The path of a table's file in the results folder. A run's gets a prefix, as its arms.csv is another file."""
        return f"{self._folder('tables')}/{'final_' if self.level == 'run' else ''}{file}"

    def _folder(self, shared: str) -> str:
        return {"study": shared, "environment": f"{shared}/{self.id}", "run": f"agents/{self.id}"}[self.level]

    def qualified(self, name: str) -> str:
        """A name that no other scope's exhibit has."""
        return f"{self.id}-{name}" if self.id else name

    def published_files(self) -> Iterator[tuple[str, bytes]]:
        """The path and content of each of its files in the results folder."""
        yield from ((self.figure_path(name), self.files[name]) for name in self.files if is_published(name))
        for name, table in self.tables.items():
            yield self.table_path(f"{name}.csv"), self.table_csvs[name]
            yield self.table_path(f"{name}.tex"), table.tex()
