"""The columns that many tables have."""

from collections.abc import Iterable, Sequence

from mabreport.analysis.estimate import Estimate
from mabreport.core.notation import NONE
from mabreport.exhibits.table import Column, words
from mabreport.sections.view import RunView, View
from mabreport.study.model import NamedEnvironment


def agents(view: View, runs: Sequence[RunView] | None = None) -> Column:
    """Names each run of the view, or each of these. The CSV file keeps the environment apart."""
    runs = view.runs if runs is None else runs
    data = {"Environment": [run.environment.label for run in runs]} if view.several else {}
    return Column("Agent", list(map(view.name, runs)), data | {"Agent": [run.label for run in runs]}, "words")


def arms(environment: NamedEnvironment, numbers: Iterable[int] | None = None) -> Column:
    """Names each arm of the environment, or each of these."""
    numbers = range(environment.experiment.environment.arms) if numbers is None else list(numbers)
    if environment.names:
        return words("Arm", (environment.names[arm] for arm in numbers))
    return Column("Arm", list(map(str, numbers)), {"Arm": list(numbers)})


def estimates(heading: str, values: Iterable[Estimate | None], leaders: Iterable[int] = ()) -> Column:
    """Means with their intervals, each rounded as it is everywhere else."""
    values = list(values)
    data = {
        heading: [value and value.mean for value in values],
        f"{heading} (low)": [value and value.ci[0] for value in values],
        f"{heading} (high)": [value and value.ci[1] for value in values],
    }
    return Column(heading, [str(value or "") for value in values], data, leaders=frozenset(leaders))


def means(heading: str, values: Sequence[Estimate]) -> Column:
    """Means alone."""
    return beside(heading, [value.mean for value in values], values)


def beside(heading: str, numbers: Iterable[float | None], values: Iterable[Estimate]) -> Column:
    """Numbers that are rounded as these estimates are."""
    numbers = list(numbers)
    return Column(heading, [value.written(n) for n, value in zip(numbers, values, strict=True)], {heading: numbers})


def means_and_stds(heading: str, values: Sequence[Estimate]) -> Column:
    cells = [f"{v.written(v.mean)} ({NONE if v.std is None else v.written(v.std)})" for v in values]
    return Column(heading, cells, {heading: [v.mean for v in values], f"{heading} (std)": [v.std for v in values]})


def interval_note(view: View) -> str:
    shown = any(environment.experiment.episodes > 1 for environment in view.environments)
    return " Mean ± half-width of the 95% t interval." if shown else ""
