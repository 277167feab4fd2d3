"""The results as an author's text sees them. docs/text.md describes every name here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any, Protocol, Self

from mabreport.analysis.reduced import Reduced
from mabreport.analysis.statistics import paired_difference, plain
from mabreport.core.errors import TextError
from mabreport.core.experiment import Json
from mabreport.core.notation import decimals, fixed, half_width, listed, plus_minus
from mabreport.report.markdown import escaped
from mabreport.simulation.recording import PAIRED
from mabreport.study.model import Study

Key = tuple[int, str, int, int | None]
"""An agent, a quantity, a step and perhaps an arm."""


class Rounded(float):
    """Computes with all its digits, and prints with so many decimals."""

    places: int

    def __new__(cls, value: float, places: int) -> Self:
        self = super().__new__(cls, value)
        self.places = places
        return self

    def __str__(self) -> str:
        return fixed(self, self.places)


class Quantity(Rounded):
    """A mean across episodes, which prints with its interval."""

    mean: float
    std: float | None
    low: float | None
    high: float | None

    def __new__(cls, mean: float, std: float | None, low: float | None, high: float | None) -> Self:
        self = super().__new__(cls, mean, decimals(half_width((low, high)), mean))
        self.mean = Rounded(mean, self.places)
        self.std, self.low, self.high = (part and Rounded(part, self.places) for part in (std, low, high))
        return self

    def __str__(self) -> str:
        return plus_minus(self.mean, (self.low, self.high))


class Label(str):
    """Words from the study file, which stay words when they are written into Markdown."""

    def __str__(self) -> str:
        return escaped(self)


@dataclass(frozen=True)
class Source:
    """Looks results up, and remembers which were asked for."""

    study: Study
    reduced: Sequence[Reduced]
    quoted: dict[Key, Quantity] = field(default_factory=dict)

    def quantity(self, agent: int, name: str, step: int | None, arm: int | None = None) -> Quantity:
        experiment, arrays = self.study.experiment, self.reduced[agent].arrays
        row = self.place(step, experiment.grid, "was not recorded")
        if name not in PAIRED and name[:5] != "step_" and arm not in range(experiment.environment.arms):
            raise TextError(f"there is no arm {arm}. The arms are numbered 0 to {experiment.environment.arms - 1}.")
        key = (agent, name, experiment.grid[row], arm)
        if key not in self.quoted:
            index = row if arm is None else (row, int(arm))
            self.quoted[key] = Quantity(*(plain(arrays[name + end][index]) for end in ("", "_std", "_low", "_high")))
        return self.quoted[key]

    def place(self, step: int | None, steps: list[int], problem: str) -> int:
        if step is None:
            return len(steps) - 1
        if not isinstance(step, int | float):
            raise TextError(f"step must be a number, and is {step!r}.")
        if step not in steps:
            nearest = [*[s for s in steps if s < step][-1:], *[s for s in steps if s > step][:1]]
            raise TextError(f"step {step} {problem}. The nearest: {listed(list(map(str, nearest)))}.")
        return steps.index(int(step))

    def difference(self, first: int, second: int, step: int | None, by: str) -> Json:
        if by not in PAIRED:
            raise TextError(f"agents cannot be compared by {by!r}. Use {listed(PAIRED, last='or')}.")
        horizon = self.place(step, self.study.experiment.horizons, "is not a horizon, where agents can be compared")
        sums = [self.reduced[agent].arrays["batches"][:, horizon, PAIRED.index(by)] for agent in (first, second)]
        return paired_difference(sums[0], sums[1], self.study.experiment.episodes, len(self.reduced))


class AgentView:
    def __init__(self, source: Source, index: int, exhibit: Callable[[str, str, int | None], str]) -> None:
        run = source.study.runs[index]
        self._source, self._index, self._exhibit = source, index, exhibit
        self.label, self.id, self.policy = Label(run.label), run.id, Label(run.agent.policy)
        self.params = dict(run.agent.params)

    def __str__(self) -> str:
        return str(self.label)

    def mean_reward(self, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "mean_reward", step)

    def regret(self, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "regret", step)

    def best_share(self, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "best_share", step)

    def step_reward(self, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "step_reward", step)

    def step_best(self, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "step_best", step)

    def estimate(self, arm: int, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "estimate", step, arm)

    def pulls(self, arm: int, step: int | None = None) -> Quantity:
        return self._source.quantity(self._index, "pulls", step, arm)

    def minus(self, other: "AgentView", step: int | None = None, by: str = "regret") -> Quantity:
        """The paired difference, with an interval that is corrected for all pairs of agents."""
        difference = self._difference(other, step, by)
        return Quantity(difference["mean"], None, *difference["ci"])

    def beats(self, other: "AgentView", step: int | None = None, by: str = "regret") -> bool:
        """Whether this agent is better, beyond sampling error."""
        difference = self._difference(other, step, by)
        return bool(difference["separated"] and (difference["mean"] < 0) == (by == "regret"))

    def figure(self, name: str) -> str:
        return self._exhibit("figure", name, self._index)

    def table(self, name: str) -> str:
        return self._exhibit("table", name, self._index)

    def _difference(self, other: Any, step: int | None, by: str) -> Json:
        if not isinstance(other, AgentView):
            raise TextError(f"an agent can be compared only with another agent, not with {other!r}.")
        return self._source.difference(self._index, other._index, step, by)


class Roster:
    """Finds agents by what the study says of them."""

    def __init__(self, study: Study, views: list[AgentView]) -> None:
        self._study, self._views = study, views

    def agents(self, label: str | None = None, policy: str | None = None, **params: Any) -> list[AgentView]:
        found = [
            view
            for view, run in zip(self._views, self._study.runs, strict=True)
            if label in (None, run.label, run.id, self._study.settings["agents"][run.entry]["label"])
            and policy in (None, view.policy, view.policy.removesuffix(".py"))
            and all(name in view.params and view.params[name] == value for name, value in params.items())
        ]
        if not found:
            asked = {"label": label, "policy": policy} | params
            wanted = ", ".join(
                f"{name} = {value}" for name, value in asked.items() if value is not None or name in params
            )
            raise TextError(f"no agent has {wanted}. The agents are: {_labels(self._views)}.")
        return found

    def agent(self, label: str | None = None, policy: str | None = None, **params: Any) -> AgentView:
        found = self.agents(label, policy, **params)
        found = [view for view in found if view.label == label] or found
        if len(found) > 1:
            raise TextError(f"{len(found)} agents fit: {_labels(found)}. Name another parameter, or the label.")
        return found[0]

    def leader(self, step: int | None = None, among: list[AgentView] | None = None) -> AgentView:
        """The one with the lowest regret in this sample."""
        return min(self._views if among is None else among, key=lambda view: view.regret(step))


def _labels(views: list[AgentView]) -> str:
    return listed([view.label[:] for view in views], most=20)


class Shelf(Protocol):
    def fetch(self, kind: str, name: str, agent: int | None) -> Callable[[], str]:
        """What gives a figure's or table's HTML, once its turn comes. An unknown name is a TextError."""


def vocabulary(source: Source, shelf: Shelf | None, hold: Callable[[Callable[[], str]], str]) -> dict[str, Any]:
    """The names that a text can use. `hold` takes what gives a block of HTML, and returns what stands in for it."""

    def exhibit(kind: str, name: str, agent: int | None = None) -> str:
        return hold(shelf.fetch(kind, name, agent)) if shelf else ""

    settings = source.study.settings
    roster = Roster(source.study, [AgentView(source, index, exhibit) for index in range(len(source.reduced))])
    facts = {key: settings[key] for key in ("steps", "episodes", "seed")} | settings["environment"]
    return {
        "study": SimpleNamespace(title=Label(settings["title"]), **facts),
        "agent": roster.agent,
        "agents": roster.agents,
        "leader": roster.leader,
        "figure": partial(exhibit, "figure"),
        "table": partial(exhibit, "table"),
    }
