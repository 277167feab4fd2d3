"""Turns a CSV file into each arm's tally. No row is dropped or misread without a message."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from mabreport.study.logs.cells import CellError, read_column
from mabreport.study.logs.model import Layout, LoggedArm, tally_of
from mabreport.study.logs.records import Records
from mabreport.study.logs.table import find_table, folded, tidy
from mabreport.study.logs.totals import Values, refuse_totals
from mabreport.study.schema import shown
from mabreport.study.values import read_line


def tally_file(path: Path, layout: Layout, names: Sequence[str] = ()) -> tuple[LoggedArm, ...]:
    """The arms of a log in the order in which they first appear: all, or those with one of these names in any case."""
    records = Records(find_table(path, layout.headings), layout, names)
    records.refuse_too_many_arms()
    values = _values(records)
    refuse_totals(records, values)
    arm_names = _arm_names(records)

    paid: dict[str, Counter[float]] = {name: Counter() for name in arm_names.values()}
    blank_rows = Counter[str]()
    for record, rows in records.counts.items():
        if record not in values:
            blank_rows[arm_names.get(record[0], "")] += rows
        elif record[0] not in arm_names:
            remedy = "Name its arm. If it is a row of totals, remove it."
            raise records.error(record, f"this row has a reward, but its {layout.arm} is blank", remedy)
        elif layout.trials:
            successes, trials = map(int, values[record])
            if successes > trials:
                problem = f"there are more successes ({successes:,}) than trials ({trials:,})"
                raise records.error(record, problem, "Correct the row, or check which column is `trials`.")
            paid[arm_names[record[0]]].update({0.0: rows * (trials - successes), 1.0: rows * successes})
        else:
            paid[arm_names[record[0]]][values[record][0]] += rows

    if not paid and not names:
        raise records.table.error(
            records.table.header_line, "there is no row below the header", "Give a log with data."
        )
    if empty := next((name for name, counts in paid.items() if not counts.total()), None):
        record = next(record for record in records.counts if arm_names.get(record[0]) == empty)
        remedy = "Remove its rows, or pick the other arms with `names`."
        raise records.error(record, f"the arm {shown(empty)} has no data", remedy)
    return tuple(LoggedArm(name, tally_of(counts), blank_rows[name]) for name, counts in paid.items())


def _values(records: Records) -> Values:
    layout = records.layout
    rewards = _numbers(records, 1, layout.reward)
    if not layout.trials:
        return {record: (rewards[record[1]],) for record in records.counts if record[1] in rewards}
    trials = _numbers(records, 2, layout.trials)
    if lacking := next((record for record in records.counts if record[1] in rewards and record[2] not in trials), None):
        problem = f"this row has successes, but its {layout.trials} is blank"
        raise records.error(lacking, problem, "Fill it in, or leave both blank.")
    return {record: (rewards[record[1]], trials[record[2]]) for record in records.counts if record[1] in rewards}


def _numbers(records: Records, position: int, heading: str | None) -> dict[str, float]:
    cells = (record[position] for record in records.counts)
    try:
        return read_column(cells, records.table.separator, counts=bool(records.layout.trials))
    except CellError as fault:
        record = next(record for record in records.counts if record[position] == fault.cell)
        problem = f"{shown(fault.cell.strip())} in the column {heading or record[0]} {fault.problem}"
        raise records.error(record, problem, fault.remedy) from None


def _arm_names(records: Records) -> dict[str, str]:
    """The name of the arm that each cell of the arms' column stands for, unless the cell is blank."""
    first_records = {record[0]: record for record in reversed(records.counts)}
    names = {cell: tidy(cell) for cell in dict.fromkeys(record[0] for record in records.counts) if tidy(cell)}
    listed, spellings = set(map(tidy, [*records.names, *records.layout.columns])), defaultdict[str, set[str]](set)
    for cell, name in names.items():
        try:
            read_line(name)
        except ValueError as fault:
            undecoded = any("\udc80" <= character <= "\udcff" for character in name)
            problem = "is not UTF-8" if undecoded else "cannot name an arm"
            remedy = "Save the file as CSV in UTF-8." if undecoded else str(fault)
            raise records.error(first_records[cell], f"{shown(name)} {problem}", remedy) from None
        (alike := spellings[folded(name)]).add(name)
        if len(alike) > 1 and not alike <= listed:
            problem = f"the arm {shown(name)} looks like another spelling of {shown(min(alike - {name}))}"
            raise records.error(
                first_records[cell], problem, "Spell them alike. If they are two, list both in `names`."
            )
    return names
