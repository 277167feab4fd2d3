"""The step across runs: the checks' verdicts, each environment's ranking, and each sweep's best values.

Runs go by their index in the study. All checks share one risk, and comparisons are corrected within each environment.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mabreport.analysis.gaps import Gap, Reading, gap_between, regret_ceiling
from mabreport.analysis.published import Agreement, agreement
from mabreport.analysis.reduced import Reduced
from mabreport.analysis.statistics import ALPHA
from mabreport.analysis.verdict import CheckResult
from mabreport.core.experiment import Experiment
from mabreport.study.model import Study


@dataclass(frozen=True)
class Standing:
    """A run's place among those of its environment, by regret."""

    agent: int
    rank: int
    behind_leader: Gap
    regret_at_most: float | None = None
    """An upper bound on its true regret, which allows for missed episodes."""

    @property
    def reading(self) -> Reading:
        """Of the leader against this run."""
        return self.behind_leader.reading(+1)


@dataclass(frozen=True)
class BestValue:
    """The run of a sweep with the lowest regret up to a horizon."""

    step: int
    agent: int
    not_separated: list[int]
    """The runs that it is not provably better than on average."""
    usually_behind: tuple[int, ...] = ()
    """Those of them that it is better than in most episodes."""


@dataclass(frozen=True)
class Sweep:
    agents: list[int]
    best: list[BestValue]


@dataclass(frozen=True)
class CheckMeaning:
    title: str
    meaning: str


@dataclass(frozen=True)
class Comparison:
    checks: list[list[CheckResult]]
    """By run."""
    meanings: dict[str, CheckMeaning]
    """Of the checks that concern this study, by name."""
    false_alarm_risk: float
    rankings: list[list[Standing]]
    """By environment."""
    lai_robbins: list[float | None]
    """By environment."""
    sweeps: list[Sweep]
    published: list[Agreement]


def compare(study: Study, reduced: Sequence[Reduced]) -> Comparison:
    """Judge and rank the runs of a study, given each one's statistics."""
    from mabreport.analysis.checks import CHECKS, STUDY_RISK, run_checks
    from mabreport.analysis.checks.base import Case
    from mabreport.analysis.theory.arms import lai_robbins

    pairs = zip(study.runs, reduced, strict=True)
    checks = run_checks(Case(run.experiment, run.agent, statistics.arrays) for run, statistics in pairs)
    used = {check.name for results in checks for check in results}
    rankings, sweeps = [], []
    for index, environment in enumerate(study.environments):
        members, experiment = study.runs_in(index), environment.experiment
        contest = _Contest(experiment, {run: reduced[run] for run in members})
        rankings.append(contest.ranking())
        own_sweeps = (sweep for sweep in study.sweeps if sweep[0] in members)
        sweeps += [Sweep(sweep, [contest.best(sweep, step) for step in experiment.horizons]) for sweep in own_sweeps]
    return Comparison(
        checks=checks,
        meanings={check.name: CheckMeaning(check.title, check.meaning) for check in CHECKS if check.name in used},
        false_alarm_risk=STUDY_RISK,
        rankings=rankings,
        lai_robbins=[lai_robbins(environment.experiment.environment) for environment in study.environments],
        sweeps=sweeps,
        published=[
            agreement(value, study.runs[value.run].experiment, reduced[value.run].arrays, ALPHA / len(study.published))
            for value in study.published
        ],
    )


class _Contest:
    """The runs of one environment."""

    def __init__(self, experiment: Experiment, runs: dict[int, Reduced]) -> None:
        self._experiment, self._runs = experiment, runs
        needed = ("batches", "kept", "worst_regret")
        self._arrays = {run: {name: runs[run].arrays[name] for name in needed} for run in runs}

    def _ranked(self, members: Sequence[int], step: int) -> list[tuple[int, int, Gap]]:
        """Each run by its regret, with its rank and its gap to the leader."""
        horizon = self._experiment.horizons.index(step)
        means = {run: self._runs[run].statistics.horizons[horizon].regret.mean for run in members}
        regrets = {run: float(f"{mean:.12g}") for run, mean in means.items()}  # so that rounding splits no tie
        order, ordered = sorted(members, key=regrets.__getitem__), sorted(regrets.values())
        leader, agents = self._arrays[order[0]], len(self._runs)
        gaps = (gap_between(self._experiment, self._arrays[run], leader, "regret", step, agents) for run in order)
        return [(run, 1 + ordered.index(regrets[run]), gap) for run, gap in zip(order, gaps, strict=True)]

    def ranking(self) -> list[Standing]:
        def ceiling(run: int) -> float:
            return regret_ceiling(self._experiment, self._arrays[run], self._runs[run].statistics.final.regret)

        places = self._ranked(list(self._runs), self._experiment.steps)
        return [Standing(run, rank, gap, ceiling(run)) for run, rank, gap in places]

    def best(self, members: list[int], step: int) -> BestValue:
        (leader, _, _), *others = self._ranked(members, step)
        readings = sorted((run, gap.reading(+1)) for run, _, gap in others)
        unproven = [run for run, reading in readings if reading != Reading.ON_AVERAGE]
        return BestValue(step, leader, unproven, tuple(run for run, r in readings if r == Reading.IN_MOST_EPISODES))
