"""Looks results up for the author's text and for values.tex."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mabreport.analysis.estimate import Estimate, finite
from mabreport.analysis.gaps import Gap, gap_between
from mabreport.core.errors import TextError
from mabreport.core.notation import listed
from mabreport.report.numbers import Quantity
from mabreport.sections.view import RunView, StudyView
from mabreport.simulation.recording import PAIRED
from mabreport.study.model import Study

NOT_A_HORIZON = "is not a horizon, where episodes are kept one by one"


class Key(NamedTuple):
    run: int
    quantity: str
    """With the arm's number at its end, if it has one."""
    step: int


@dataclass(frozen=True)
class Source:
    """It remembers which values and which runs were asked for."""

    view: StudyView
    quoted: dict[Key, Estimate] = field(default_factory=dict)
    named: dict[int, None] = field(default_factory=dict)

    @property
    def study(self) -> Study:
        return self.view.study

    def curve(self, run: RunView, name: str, step: Any, arm: int | None = None) -> Quantity:
        """The value of one of a run's curves at a recorded step. None is the last step."""
        experiment = run.experiment
        step = _step_among(step, experiment.grid, "was not recorded")
        key = Key(run.index, name if arm is None else f"{name}{arm}", step)
        if key not in self.quoted:
            row = experiment.grid.index(step)
            place = row if arm is None else (row, arm)
            mean, std, low, high = (run.arrays[name + end][place] for end in ("", "_std", "_low", "_high"))
            self.quoted[key] = Estimate(float(mean), float(std), (finite(low), finite(high)))

        def episodes() -> Any:
            horizon = experiment.horizons.index(_step_among(step, experiment.horizons, NOT_A_HORIZON))
            return run.arrays["kept"][:, horizon, PAIRED.index(name)]

        return Quantity(self.quoted[key], episodes if name in PAIRED else None)

    def decision(self, run: RunView, name: str, arm: int | None = None) -> Quantity:
        """One of the numbers of a run's decision."""
        found = getattr(run.reduced.statistics.decision, name)
        if found is None:
            raise TextError(f"{name} needs means that do not move.")
        if (estimate := found if arm is None else found[arm]) is None:
            raise TextError(f"no episode pulled {run.environment.arm_name(arm or 0)}, so it has no {name}.")
        self.quoted[Key(run.index, name if arm is None else f"{name}{arm}", run.experiment.steps)] = estimate
        return Quantity(estimate)

    def gap(self, first: RunView, second: RunView, step: Any, by: str) -> Gap:
        """First less second, at a horizon."""
        if by not in PAIRED:
            raise TextError(f"agents cannot be compared by {by!r}. Use {listed(PAIRED, last='or')}.")
        if first.environment is not second.environment:
            where = f"{first.environment.label} and {second.environment.label}"
            raise TextError(f"agents are compared within one environment, and these are in {where}.")
        step = _step_among(step, first.experiment.horizons, NOT_A_HORIZON)
        agents = len(self.view.environments[first.run.environment].runs)
        return gap_between(first.experiment, first.arrays, second.arrays, by, step, agents)


def _step_among(step: Any, steps: list[int], problem: str) -> int:
    if step is None:
        return steps[-1]
    if not isinstance(step, int | float):
        raise TextError(f"step must be a number, and is {step!r}.")
    if step not in steps:
        nearest = [*[other for other in steps if other < step][-1:], *[other for other in steps if other > step][:1]]
        advice = " The study's `horizons:` can add it." if 1 <= step <= steps[-1] else ""
        raise TextError(f"step {step} {problem}. The nearest: {listed(list(map(str, nearest)))}.{advice}")
    return int(step)
