"""The section's judgements, figures and tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from mabreport.analysis.estimate import Estimate
from mabreport.core.experiment import Json
from mabreport.core.notation import counted, significant
from mabreport.core.records import as_json
from mabreport.exhibits.figure import Figure, Panel, Series
from mabreport.exhibits.table import Column, Table, common_decimals, numbers, words
from mabreport.sections import columns, lines
from mabreport.sections.base import Section
from mabreport.sections.float16.demonstration import (
    NOTICEABLE,
    PRECISION,
    TITLES,
    Precision,
    Stds,
    WorkedStd,
    naive_and_fixed,
    worked_example,
)
from mabreport.sections.reward import std_figure
from mabreport.sections.view import EnvironmentView, RunView

STAGES = {
    "stored": "1. Store the numbers",
    "sum": "2. Add them",
    "mean": "3. Divide by 3",
    "deviations": "4. Subtract that mean",
    "squares": "5. Square",
    "variance": "6. Average",
    "std": "7. Take the root",
}


class Float16(Section[EnvironmentView]):
    name, title = "float16", "The float16 fault"
    threshold = NOTICEABLE

    @cached_property
    def precision(self) -> dict[RunView, Precision]:
        return PRECISION.taken(self.view.runs)

    @property
    def applies(self) -> bool:
        return bool(self.precision)

    @property
    def has_findings(self) -> bool:
        return True

    @property
    def mentioned(self) -> list[RunView]:
        return [self.worst] if self.worst else []

    @property
    def faulty(self) -> list[RunView]:
        return [run for run, stds in self.precision.items() if stds.shows_fault]

    @property
    def unrepaired(self) -> list[RunView]:
        return [run for run, stds in self.precision.items() if not stds.repaired]

    @property
    def faulty_estimates(self) -> int:
        return sum(arm.shows_fault for stds in self.precision.values() for arm in stds.estimates)

    @property
    def worst(self) -> RunView | None:
        """Of the runs that show the fault, the one whose naive std is off by the largest factor."""

        def factor(run: RunView) -> float:
            ratio = self.precision[run].naive_ratio
            return max(ratio, 1 / ratio) if ratio else math.inf

        return max(self.faulty, key=factor, default=None)

    @property
    def _rewards(self) -> list[Estimate]:
        return [run.final.mean_reward for run in self.precision]

    def written(self, run: RunView, value: float | None) -> str:
        """A mean or a std of this run's mean reward."""
        return _written(value, run.final.mean_reward)

    def running_sum_is_the_cause(self, run: RunView) -> bool:
        error = self.precision[run].error
        return abs(error.running_sum or 0) > abs(error.rest or 0) + abs(error.storage or 0)

    @property
    def example(self) -> list[WorkedStd]:
        return worked_example()

    def theory(self) -> Json:
        return {"float16_example": as_json(self.example) if self.applies else None}

    def figures(self) -> Iterator[Figure]:
        def stds(way: str) -> list[Series]:
            return lines.lines(self.view, lambda run: (run.experiment.grid, naive_and_fixed(run.arrays, 0)[way][1]))

        yield std_figure(self.view, {way: (title, stds(way)) for way, title in TITLES.items()})
        yield self._running_sum()

    def tables(self) -> Iterator[Table]:
        view, note = self.view, self._note()
        of_reward = [columns.agents(view), *_before_and_after(list(self.precision.values()), self._rewards)]
        yield Table("float16", "The std of mean reward, before and after the fix", note, of_reward)
        rows = [(run, *arm) for run, precision in self.precision.items() for arm in enumerate(precision.estimates)]
        runs, arms, stds = zip(*rows, strict=True)
        like = [run.final.estimates[arm] for run, arm, _ in rows]
        of_estimates = [columns.agents(view, runs), columns.arms(view.named, arms), *_before_and_after(stds, like)]
        yield Table("float16_estimates", "The std of each estimate, before and after the fix", note, of_estimates)
        yield self._error_parts()
        yield self._example_table()

    @np.errstate(all="ignore")
    def _running_sum(self) -> Figure:
        def drift(run: RunView) -> tuple[np.ndarray, np.ndarray]:
            naive, true = run.arrays["float16_sums"]
            return np.arange(1, len(true) + 1), naive - true

        def growth(run: RunView) -> tuple[np.ndarray, np.ndarray]:
            episodes, naive, _, true = run.arrays["float16_growth"]
            return episodes.astype(int), naive / true

        return Figure(
            "running_sum",
            "The float16 running sum, and what it does to the std",
            "First, the float16 sum of the final mean rewards less their true sum, as episodes are added. Second, the "
            f"naive std of that many episodes divided by their true std: 1 is right.{lines.which_agents(self.view)}",
            [
                Panel("drift", "episodes added", "float16 sum − true sum", lines.lines(self.view, drift)),
                Panel("growth", "episodes", "naive std / true std", lines.lines(self.view, growth), log_x=True),
            ],
            shared_legend=True,
        )

    def _note(self) -> str:
        episodes = counted(next(iter(self.precision.values())).episodes, "episode")
        return (
            f"At the last step, over {episodes}. Naive is np.std of the float16 copy, fixed is the same with a float64 "
            "accumulator, and unrounded is the std of the float64 data. The fault shows where the naive std is off "
            f"the fixed one by more than {NOTICEABLE:.0%}."
        )

    def _error_parts(self) -> Table:
        rows = list(self.precision.values())
        places = common_decimals(row.true_std for row in rows) + 2
        parts = {"storage": "Error from storage", "running_sum": "From the running sum", "rest": "The rest"}
        return Table(
            "float16_error",
            "Where the naive std's error comes from",
            "The three parts add up to the naive std less the unrounded one. The last column is the smallest number "
            "of episodes, of those tried, from which on the fault always shows.",
            [
                columns.agents(self.view),
                _column("Mean", (row.mean for row in rows), self._rewards),
                _column("Mean inside np.std", (row.mean_inside_std for row in rows), self._rewards),
                *(numbers(title, (getattr(row.error, key) for row in rows), places) for key, title in parts.items()),
                numbers("Shows from episodes", (row.fault_from_episodes for row in rows), 0),
            ],
        )

    def _example_table(self) -> Table:
        """A stage that works on each number takes three rows."""
        ways = [[np.atleast_1d(getattr(way, stage)) for stage in STAGES] for way in self.example]
        stages = [title for title, values in zip(STAGES.values(), ways[0], strict=True) for _ in values]
        headings = ("All in float64", "All in float16 (naive)", "float16, summed in float64 (fixed)")
        values = [numbers(heading, np.hstack(way).tolist(), 10) for heading, way in zip(headings, ways, strict=True)]
        firsts = ["" if row and title == stages[row - 1] else title for row, title in enumerate(stages)]
        return Table("float16_example", "The std of three numbers, step by step", "", [words("Step", firsts), *values])


def _written(value: float | None, like: Estimate) -> str:
    """Rounded as the quantity is elsewhere in the report, unless that would leave under two digits."""
    return significant(value, 2) if value and abs(value) < 10 ** (1 - like.places) else like.written(value)


def _column(heading: str, values: Iterable[float | None], like: Sequence[Estimate]) -> Column:
    values = list(values)
    return Column(heading, list(map(_written, values, like)), {heading: values})


def _before_and_after(rows: Sequence[Stds], like: Sequence[Estimate]) -> list[Column]:
    headings = {"naive_std": "Naive", "float64_std": "Fixed", "true_std": "Unrounded"}
    return [
        *(_column(heading, (getattr(row, key) for row in rows), like) for key, heading in headings.items()),
        numbers("Naive / unrounded", (row.naive_ratio for row in rows), 2),
        words("Shows the fault", ("yes" if row.shows_fault else "no" for row in rows)),
    ]
