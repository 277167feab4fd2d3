"""Finds rows of totals, which would count every reward twice or pass for one more arm."""

import math
from collections import Counter

from mabreport.core.errors import StudyError
from mabreport.study.logs.records import SUMMARY_WORDS, Record, Records
from mabreport.study.logs.table import folded, tidy
from mabreport.study.schema import shown

Values = dict[Record, tuple[float, ...]]
"""The numbers of each record that is not blank: its reward, or its successes and trials."""

_AN_ARM_AFTER_ALL = "Remove it. If it is an arm, list the arms in `names`."


def refuse_totals(records: Records, values: Values) -> None:
    """Stop at a row that is called a total, or that adds up the others. An arm that `names` lists is none."""
    if records.layout.columns:
        _refuse_column_sums(records, values)
    elif not records.names:
        _refuse_by_name(records)
        (_refuse_sum_of_counts if records.layout.trials else _refuse_sum_of_rewards)(records, values)


def _refuse_by_name(records: Records) -> None:
    arms = {arm: folded(arm).rstrip(":") for arm in dict.fromkeys(record[0] for record in records.counts)}
    subtotals = {form.format(name) for name in arms.values() for form in ("{} total", "total {}")}
    if summary := next((arm for arm, name in arms.items() if name in SUMMARY_WORDS or name in subtotals), None):
        record = next(record for record in records.counts if record[0] == summary)
        raise records.error(record, f"{shown(tidy(summary))} is a row of totals, not an arm", _AN_ARM_AFTER_ALL)


def _refuse_sum_of_counts(records: Records, values: Values) -> None:
    """An arm that has exactly half of all successes and of all trials, in one row or in one for each day."""
    successes, trials = Counter[str](), Counter[str]()
    for record, (won, tried) in values.items():
        successes[record[0]] += int(won) * records.counts[record]
        trials[record[0]] += int(tried) * records.counts[record]
    everything = successes.total(), trials.total()
    for arm in trials if len(trials) > 2 else ():
        if (2 * successes[arm], 2 * trials[arm]) == everything and trials[arm]:
            raise _sum_error(records, next(record for record in values if record[0] == arm))


def _sum_error(records: Records, record: Record) -> StudyError:
    problem = f"{shown(tidy(record[0]))} adds up all the other rows, so it looks like a row of totals"
    return records.error(record, problem, _AN_ARM_AFTER_ALL)


def _refuse_sum_of_rewards(records: Records, values: Values) -> None:
    rows = Counter[str]()
    for record in values:
        rows[record[0]] += records.counts[record]
    if rows.total() == len(rows):
        return  # with one reward for each arm, a sum is a likely accident
    for record in records.of(records.outer_rows):
        if record in values and rows[record[0]] == 1:
            others = [(reward, records.counts[other]) for other, (reward,) in values.items() if other != record]
            if _adds_up(list(values[record]), [others]):
                raise _sum_error(records, record)


def _refuse_column_sums(records: Records, values: Values) -> None:
    for row in records.outer_rows:
        own = {record[0]: record for record in records.of([row]) if record in values}
        columns: dict[str, list[tuple[float, int]]] = {arm: [] for arm in own}
        for record, (reward,) in values.items():
            if record[0] in own and (count := records.counts[record] - (record == own[record[0]])):
                columns[record[0]].append((reward, count))
        if _adds_up([values[record][0] for record in own.values()], list(columns.values())):
            problem = "this row adds up all the other rows, so it looks like a row of totals"
            remedy = "Remove it. If it holds rewards, move it between two other rows."
            raise records.table.error(records.table.line_of(row.__eq__), problem, remedy)


def _adds_up(totals: list[float], columns: list[list[tuple[float, int]]]) -> bool:
    """Whether each total is its column's sum, and one of them lies outside the range of its column's values."""
    pairs = list(zip(totals, columns, strict=True))
    sums = all(math.isclose(total, math.fsum(v * n for v, n in column), rel_tol=1e-6) for total, column in pairs)
    return sums and any(column and not min(column)[0] <= total <= max(column)[0] for total, column in pairs)
