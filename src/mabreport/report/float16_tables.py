"""The tables of the float16 demonstration."""

from collections.abc import Iterator

import numpy as np

from mabreport.core.experiment import Json
from mabreport.core.notation import counted
from mabreport.exhibits.table import Column, Table, common_decimals, labels, numbers, words
from mabreport.report.findings import Findings

STAGES = {
    "stored": "1. Store the numbers",
    "sum": "2. Add them",
    "mean": "3. Divide by 3",
    "deviations": "4. Subtract that mean",
    "squares": "5. Square",
    "variance": "6. Average",
    "std": "7. Take the root",
}


def _places(rows: list[Json]) -> int:
    return common_decimals(row["true_std"] for row in rows) + 1


def _before_and_after(rows: list[Json]) -> list[Column]:
    headings = {"naive_std": "Naive", "float64_std": "Fixed", "true_std": "Unrounded"}
    return [
        *(numbers(heading, (row[key] for row in rows), _places(rows)) for key, heading in headings.items()),
        numbers("Naive / unrounded", (row["naive_ratio"] for row in rows), 2),
        words("Shows the fault", ("yes" if row["shows_fault"] else "no" for row in rows)),
    ]


def _note(found: Findings) -> str:
    return (
        f"At the last step, over {counted(found.agents[0]['precision']['episodes'], 'episode')}. Naive is np.std of "
        "the float16 copy, fixed is the same with a float64 accumulator, and unrounded is the std of the float64 data. "
        f"The fault shows where naive is off fixed by more than {found.summary['method']['float16_threshold']:.0%}."
    )


def before_and_after(found: Findings) -> Table:
    columns = [labels(found.agents), *_before_and_after([agent["precision"] for agent in found.agents])]
    return Table("float16", "The std of mean reward, before and after the fix", _note(found), columns)


def of_estimates(found: Findings) -> Table:
    rows = [(agent, k, arm) for agent in found.agents for k, arm in enumerate(agent["precision"]["estimates"])]
    agents, arms, stds = map(list, zip(*rows, strict=True))
    columns = [labels(agents), numbers("Arm", arms, 0), *_before_and_after(stds)]
    return Table("float16_estimates", "The std of each estimate, before and after the fix", _note(found), columns)


def error_split(found: Findings) -> Table:
    rows = [agent["precision"] for agent in found.agents]
    parts = {"storage": "Error from storage", "running_sum": "From the running sum", "rest": "The rest"}
    return Table(
        "float16_error",
        "Where the naive std's error comes from",
        "The three parts add up to naive less unrounded. The last column is the number of episodes, of those tried, "
        "from which on the fault always shows.",
        [
            labels(found.agents),
            numbers("Mean", (row["mean"] for row in rows), _places(rows)),
            numbers("Mean inside np.std", (row["mean_inside_std"] for row in rows), _places(rows)),
            *(numbers(title, (row["error"][key] for row in rows), _places(rows) + 1) for key, title in parts.items()),
            numbers("Shows from episodes", (row["fault_from_episodes"] for row in rows), 0),
        ],
    )


def example(found: Findings) -> Table:
    """A stage that works on each number takes three rows."""
    ways = found.summary["theory"]["float16_example"]
    stages = [title if row == 0 else "" for key, title in STAGES.items() for row in range(np.size(ways[0][key]))]
    headings = ("All in float64", "All in float16 (naive)", "float16, summed in float64 (fixed)")
    columns = [
        numbers(heading, np.hstack([way[key] for key in STAGES]).tolist(), 10)
        for heading, way in zip(headings, ways, strict=True)
    ]
    return Table("float16_example", "The std of three numbers, step by step", "", [words("Step", stages), *columns])


def float16_tables(found: Findings) -> Iterator[Table]:
    tables = (before_and_after, of_estimates, error_split, example)
    return (table(found) for table in tables if found.summary["study"]["float16_demo"])
