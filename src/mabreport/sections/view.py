"""A study's results as the sections see them: the whole study, one environment, or one run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mabreport import rewards
from mabreport.analysis.comparison import Comparison, Standing, Sweep
from mabreport.analysis.reduced import Arrays, Final, Horizon, Reduced
from mabreport.analysis.verdict import CheckResult
from mabreport.core.experiment import Experiment
from mabreport.core.notation import listed
from mabreport.study.model import NamedEnvironment, Run, Study

MOST_LISTED = 12
"""A sentence names no more runs than this."""


@dataclass(frozen=True, eq=False)
class RunView:
    index: int
    run: Run
    reduced: Reduced
    checks: list[CheckResult]
    standing: Standing
    environment: NamedEnvironment

    @property
    def label(self) -> str:
        return self.run.label

    @property
    def params(self) -> dict[str, Any]:
        return self.run.agent.params

    @property
    def experiment(self) -> Experiment:
        return self.run.experiment

    @property
    def final(self) -> Final:
        return self.reduced.statistics.final

    @property
    def arrays(self) -> Arrays:
        return self.reduced.arrays

    def at(self, step: int) -> Horizon:
        return self.reduced.statistics.horizons[self.experiment.horizons.index(step)]

    def check(self, name: str) -> CheckResult | None:
        return next((check for check in self.checks if check.name == name), None)


class View:
    """Some runs of a study, and the environments that they are in."""

    whole: "StudyView"
    environments: list["EnvironmentView"]
    runs: list[RunView]

    @property
    def several(self) -> bool:
        return len(self.environments) > 1

    def name(self, run: RunView) -> str:
        """The run's label, with its environment's where that is needed."""
        return f"{run.label} in {quoted(run.environment.label)}" if self.several else run.label


class StudyView(View):
    """`mentioned` holds the runs that the findings or the author's text name, which figures must name too."""

    def __init__(
        self, study: Study, reduced: Sequence[Reduced], comparison: Comparison, mentioned: Iterable[int] = ()
    ) -> None:
        self.whole, self.study, self.comparison, self.mentioned = self, study, comparison, list(mentioned)
        standings = {standing.agent: standing for ranking in comparison.rankings for standing in ranking}
        self.runs = [
            RunView(index, run, statistics, checks, standings[index], study.environments[run.environment])
            for index, (run, statistics, checks) in enumerate(zip(study.runs, reduced, comparison.checks, strict=True))
        ]
        self.environments = [EnvironmentView(self, index) for index in range(len(study.environments))]

    @cached_property
    def agents(self) -> dict[str, RunView]:
        """The first run of each agent, by its label, in the order of the study's entries."""
        first: dict[str, RunView] = {}
        for run in sorted(self.runs, key=lambda run: run.run.entry):
            first.setdefault(run.label, run)
        return first


class EnvironmentView(View):
    def __init__(self, whole: StudyView, index: int) -> None:
        self.whole, self.index, self.environments = whole, index, [self]
        self.named = whole.study.environments[index]
        self.label, self.experiment = self.named.label, self.named.experiment
        self.rewards = rewards.of(self.experiment.environment)
        self.runs = [whole.runs[run] for run in whole.study.runs_in(index)]
        self.ranked = [whole.runs[standing.agent] for standing in whole.comparison.rankings[index]]
        self.lai_robbins = whole.comparison.lai_robbins[index]

    @property
    def sweeps(self) -> list[Sweep]:
        return [sweep for sweep in self.whole.comparison.sweeps if self.whole.runs[sweep.agents[0]] in self.runs]


def quoted(label: str) -> str:
    """An environment's label in a sentence, where one such as “0.9 vs 0.8” would run into the words around it."""
    return f"“{label}”"


def names(runs: Sequence[RunView]) -> str:
    """Their agents' labels as a list in a sentence: "UCB, c = 1 and 2" where only the last value differs."""
    labels = list(dict.fromkeys(run.label for run in runs))
    heads, _, tails = zip(*(label.rpartition(" = ") for label in labels), strict=True)
    if heads[0] and len(set(heads)) == 1:
        return f"{heads[0]} = {listed(tails, most=2 * MOST_LISTED)}"
    return listed(labels, most=MOST_LISTED)
