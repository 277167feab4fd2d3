"""The vocabulary in which tables are described. A column is rounded for the page, and whole in the CSV file."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from mabreport.core.experiment import Json
from mabreport.core.notation import decimals, fixed, half_width, plus_minus
from mabreport.core.spreadsheet import to_csv

VERDICTS = {"pass": "✓ pass", "fail": "✗ fail", "not_applicable": "not applied", None: ""}


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    data: dict[str, list[Any]]
    kind: Literal["words", "number", "verdict"] = "number"
    leaders: frozenset[int] = frozenset()
    """The rows that are set in bold."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    columns: list[Column]

    def csv(self) -> bytes:
        return to_csv({heading: values for column in self.columns for heading, values in column.data.items()})


def words(heading: str, values: Iterable[str]) -> Column:
    values = list(values)
    return Column(heading, values, {heading: values}, "words")


def labels(agents: Iterable[Json]) -> Column:
    return words("Agent", (agent["label"] for agent in agents))


def verdicts(heading: str, values: Iterable[str | None]) -> Column:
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


def estimate_decimals(values: Iterable[Json]) -> int:
    return common_decimals(half_width(value["ci"]) for value in values)


def estimates(heading: str, values: Iterable[Json | None], places: int | None = None) -> Column:
    """Means with their intervals."""
    values = list(values)
    places = estimate_decimals(filter(None, values)) if places is None else places
    data = {
        heading: [value and value["mean"] for value in values],
        f"{heading} (low)": [value and value["ci"][0] for value in values],
        f"{heading} (high)": [value and value["ci"][1] for value in values],
    }
    return Column(heading, [plus_minus(value["mean"], value["ci"], places) if value else "" for value in values], data)


def interval_note(summary: Json) -> str:
    return " After ± stands half the width of the mean's 95% interval." if summary["study"]["episodes"] > 1 else ""
