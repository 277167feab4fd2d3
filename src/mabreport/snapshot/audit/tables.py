"""The numbers of a CSV file that any release wrote. Each is known by its heading and its row's first cells."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from mabreport.snapshot.audit.expected import Expected
from mabreport.snapshot.audit.outcomes import NUMBER, UNKNOWN, Differs, Outcomes, Uncompared, close

Cell = float | str


@dataclass(frozen=True)
class Grid:
    headings: list[str]
    rows: list[list[Cell]]


def _cell(text: str) -> Cell:
    try:
        return float(text)
    except ValueError:
        return text


@lru_cache(maxsize=4)
def read(text: str) -> Grid:
    """The cells of a CSV file. Short rows are filled up, and cells past the last heading get an empty one."""
    try:
        first, *rows = [row for row in csv.reader(io.StringIO(text, newline="")) if row] or [[]]
    except csv.Error as error:
        raise ValueError(error) from error
    width = max(map(len, [first, *rows]))
    return Grid(first + [""] * (width - len(first)), [[*map(_cell, row), *[""] * (width - len(row))] for row in rows])


def headings(content: bytes) -> list[str]:
    return read(content.partition(b"\n")[0].decode(errors="replace")).headings


def shortened(name: str) -> str:
    """With its numbers cut to three digits, since releases differ in how many they show."""
    return NUMBER.sub(lambda number: f"{float(number[0]):.3g}", name.replace(",", ""))


def compare(file: str, text: str, expected: Expected) -> Outcomes:
    """Each column is held to today's file of that name. What that lacks is held to the curve that the column shows."""
    stored, true = read(text), read(expected.files.get(file, b"").decode())
    columns = _partners(stored.headings, true.headings)
    rows, labels = _rows(stored, true, columns), {run.label for run in expected.view.runs}
    for column, (heading, partner) in enumerate(zip(stored.headings, columns, strict=True)):
        unknown = False
        for line, (cells, row) in enumerate(zip(stored.rows, rows, strict=True), start=2):
            found, wanted = cells[column], "" if row is None or partner is None else true.rows[row][partner]
            is_undrawn = file.startswith("figures/") and "" in (found, wanted)
            if row is None or partner is None or is_undrawn:
                unknown |= isinstance(found, float)
            elif found != wanted and not _agree(found, wanted, labels) and expected.is_known(file, row, partner):
                yield Differs(file, f"line {line}, column {heading}: {found!r} should be {wanted!r}")
                break
        if unknown and not (column == 0 and heading == "step"):
            yield from _against_curves(file, stored, column, expected)


def _agree(found: Cell, wanted: Cell, labels: set[str]) -> bool:
    """Words other than an agent's label are verdicts, or a release's own wording."""
    if isinstance(found, float) and isinstance(wanted, float):
        return close(found, wanted)
    return isinstance(found, str) and isinstance(wanted, str) and wanted.removeprefix("'") not in labels


def _partners(stored: Sequence[str], true: Sequence[str]) -> list[int | None]:
    """Today's column for each stored one: that of the same heading, or else the next that differs only in digits."""
    places = {heading: place for place, heading in enumerate(true)}
    free: dict[str, list[int]] = {}
    for heading in (heading for heading in true if heading not in set(stored)):
        free.setdefault(shortened(heading), []).append(places[heading])
    spare = {name: iter(columns) for name, columns in free.items()}
    return [places[h] if h in places else next(spare.get(shortened(h), iter(())), None) for h in stored]


def _rows(stored: Grid, true: Grid, columns: Sequence[int | None]) -> list[int | None]:
    """Today's row for each stored one, by as many first cells as tell today's rows apart, or else by its place."""
    shared = [(column, partner) for column, partner in enumerate(columns) if partner is not None]
    for width in range(1, len(shared) + 1):
        places = {tuple(row[partner] for _, partner in shared[:width]): place for place, row in enumerate(true.rows)}
        if len(places) == len(true.rows):
            found = [places.get(tuple(row[column] for column, _ in shared[:width])) for row in stored.rows]
            break
    else:
        found = [None] * len(stored.rows)
    is_complete = set(found) == set(range(len(true.rows)))
    return list(range(len(found))) if len(found) == len(true.rows) and not is_complete else found


def _against_curves(file: str, stored: Grid, column: int, expected: Expected) -> Outcomes:
    """The column is taken to show the curve that most of its cells agree with."""
    heading = stored.headings[column]
    steps, curves = expected.curves(file, heading) if stored.headings[0] == "step" else ([], [])
    places: dict[Cell, int] = {float(step): place for place, step in enumerate(steps)}
    cells = [(line, row[0], row[column]) for line, row in enumerate(stored.rows, start=2) if row[column] != ""]

    def misfits(curve: list[float]) -> list[str]:
        wanted = ((line, cell, curve[places[step]] if step in places else None) for line, step, cell in cells)
        return [
            f"line {line}, column {heading}: {cell!r} should be {value!r}"
            for line, cell, value in wanted
            if not (isinstance(cell, float) and value is not None and close(cell, value))
        ]

    fewest = min((misfits(curve.tolist()) for curve in curves), key=len, default=None)
    if fewest is None or 2 * len(fewest) > len(cells):
        yield Uncompared(f"numbers under {heading!r} in {file}", UNKNOWN)
    elif fewest:
        yield Differs(file, fewest[0])
