"""Counts a log's rows by what they say, in one pass and without holding them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from operator import itemgetter

from mabreport.core.errors import StudyError
from mabreport.study import limits
from mabreport.study.logs.model import Layout
from mabreport.study.logs.table import Row, Table, folded, tidy

Record = tuple[str, ...]
"""The cells of an arm and its reward, and of its trials if the log has them."""

SUMMARY_WORDS = ("total", "totals", "grand total", "subtotal", "sum", "overall", "average", "mean", "summe", "gesamt")
_SUMMARY_CELLS = {
    form(word) + end for word in SUMMARY_WORDS for form in (str, str.title, str.upper) for end in ("", ":")
}
_TOTAL_CELLS = {cell for cell in _SUMMARY_CELLS if "total" in cell.lower()}


@dataclass
class Records:
    """What a table says about the arms that are asked for, or about all."""

    table: Table
    layout: Layout
    names: Sequence[str]
    counts: Counter[Record] = field(default_factory=Counter)
    """In the order in which they first appear."""
    outer_rows: list[Row] = field(default_factory=list)
    """The first and the last row, where a row of totals would stand."""

    def __post_init__(self) -> None:
        self._columns = [self.table.column(heading) for heading in self.layout.headings]
        wanted = set(map(folded, self.names))
        for rows in self.table.chunks():
            self._note_outer_rows(rows)
            self._refuse_summaries(rows)
            self.counts.update(self._picked(rows, wanted) if wanted else self.of(rows))
            if len(self.counts) > limits.DISTINCT_REWARDS and self.layout.trials:
                self._merge_plain_counts()
            if len(self.counts) > limits.DISTINCT_REWARDS:
                self.refuse_too_many_arms()
                problem = f"its arms have more than {limits.DISTINCT_REWARDS:,} distinct rewards in all, past the limit"
                raise self.table.error(None, problem, "Round them, for example to whole cents, and write them plainly.")
        for record in self.of([self.table.header]):  # files that were joined repeat their header
            del self.counts[record], self.counts[(f"\ufeff{record[0]}", *record[1:])]

    def of(self, rows: list[Row]) -> Iterable[Record]:
        """The records in these rows."""
        if not self.layout.columns:
            return map(itemgetter(*self._columns), rows)
        filled = list(filter(any, rows))
        columns = zip(self.layout.columns, self._columns, strict=True)
        return chain.from_iterable(zip(repeat(arm), map(itemgetter(index), filled)) for arm, index in columns)

    def error(self, record: Record, problem: str, remedy: str) -> StudyError:
        """An error about the first row that holds this record."""
        return self.table.error(self.table.line_of(lambda row: record in self.of([row])), problem, remedy)

    def refuse_too_many_arms(self) -> None:
        arms = len(set(map(tidy, {record[0] for record in self.counts})) - {""})
        if arms > limits.ARMS:
            problem = f"the column {self.layout.arm} has at least {arms:,} arms, past the limit of {limits.ARMS:,}"
            raise self.table.error(None, problem, "Pick some with `names: [one, another]`, or give another column.")

    def _picked(self, rows: list[Row], wanted: set[str]) -> Iterator[Record]:
        """A row without an arm might belong to one that is wanted, so it is kept to be refused."""
        records = list(self.of(rows))
        spellings = {arm for arm in set(map(itemgetter(0), records)) if folded(arm) in wanted or not arm.strip()}
        return (record for record in records if record[0] in spellings)

    def _merge_plain_counts(self) -> None:
        """Make room: each arm's rows of counts become one, apart from those that may need a message."""
        sums: dict[str, list[int]] = {}
        doubtful = Counter[Record]()
        for (arm, successes, trials), rows in self.counts.items():
            total = sums.setdefault(arm, [0, 0])
            plain = all(cell.isdecimal() and len(cell) < 10 for cell in (successes, trials))
            if plain and arm.strip() and int(successes) <= int(trials):
                total[:] = total[0] + rows * int(successes), total[1] + rows * int(trials)
            else:
                doubtful[arm, successes, trials] = rows
        self.counts = Counter((arm, *map(str, total)) for arm, total in sums.items() if arm.strip()) + doubtful

    def _note_outer_rows(self, rows: list[Row]) -> None:
        if last := next((row for row in reversed(rows) if "".join(row).strip()), None):
            first = self.outer_rows[0] if self.outer_rows else next(row for row in rows if "".join(row).strip())
            self.outer_rows = [first, last]

    def _refuse_summaries(self, rows: list[Row]) -> None:
        """A summary's label stands in place of a date or an id: in the first column, or among counts in any."""
        for column in range(max(self._columns) if self.layout.trials else 1):
            labels = _TOTAL_CELLS if column else _SUMMARY_CELLS  # further on, "average" may be a rating
            if column not in self._columns and (found := labels.intersection(map(itemgetter(column), rows))):
                raise self._summary_error(column, found)

    def _summary_error(self, column: int, labels: set[str]) -> StudyError:
        line = self.table.line_of(lambda row: row[column] in labels)
        place = f"its cell in column {column + 1}" if column else "its first cell"
        return self.table.error(line, f"this is a row of totals or averages, by {place}", "Remove it.")
