"""The names that an author's text can use. docs/text.md describes each."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from mabreport.analysis.gaps import Gap, Reading
from mabreport.core.errors import TextError
from mabreport.core.notation import listed
from mabreport.report.numbers import Label, Quantity, Rounded
from mabreport.report.source import Source
from mabreport.sections.view import EnvironmentView, RunView, StudyView

__all__ = ["AgentView", "Label", "Rounded", "Shelf", "Source", "environment_named", "vocabulary"]

Owner = RunView | EnvironmentView | None
Place = Callable[[str, str, Owner], str]
"""From the kind, name and owner of an exhibit to what stands for it in the text."""


class Shelf(Protocol):
    def fetch(self, kind: str, name: str, owner: Owner) -> Callable[[], str]:
        """What gives a figure's or table's HTML, once its turn comes. An unknown name is a TextError."""


def environment_named(view: StudyView, name: Any) -> EnvironmentView:
    """By its label or id. Only a study with one environment may leave the name out."""
    if name is None and not view.several:
        return view.environments[0]
    for key in ("label", "id"):
        if found := [environment for environment in view.environments if getattr(environment.named, key) == name]:
            return found[0]
    choices = listed([f'"{environment.label}"' for environment in view.environments], most=30, last="or")
    problem = "this study has several environments" if name is None else f"there is no environment {name!r}"
    raise TextError(f"{problem}. Give environment={choices}.")


class AgentView:
    """One agent in one environment."""

    def __init__(self, source: Source, run: RunView, place: Place) -> None:
        self._source, self._run, self._place = source, run, place
        self.label, self.id, self.policy = Label(run.label), run.run.id, Label(run.run.agent.policy)
        self.params = {key: Label(value) if isinstance(value, str) else value for key, value in run.params.items()}
        self.environment = Label(run.environment.label)

    def __str__(self) -> str:
        return str(self.label)

    def mean_reward(self, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "mean_reward", step)

    def regret(self, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "regret", step)

    def best_share(self, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "best_share", step)

    def step_reward(self, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "step_reward", step)

    def step_best(self, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "step_best", step)

    def estimate(self, arm: int | str, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "estimate", step, self._arm(arm))

    def pulls(self, arm: int | str, step: int | None = None) -> Quantity:
        return self._source.curve(self._run, "pulls", step, self._arm(arm))

    def wrong_pick(self) -> Quantity:
        return self._source.decision(self._run, "wrong_pick")

    def simple_regret(self) -> Quantity:
        return self._source.decision(self._run, "simple_regret")

    def significant(self) -> Quantity:
        return self._source.decision(self._run, "significant")

    def bias(self, arm: int | str) -> Quantity:
        return self._source.decision(self._run, "bias", self._arm(arm))

    def coverage(self, arm: int | str) -> Quantity:
        return self._source.decision(self._run, "coverage", self._arm(arm))

    def minus(self, other: "AgentView", step: int | None = None, by: str = "regret") -> Quantity:
        """The paired difference, with a t interval that is corrected for all pairs of agents."""
        return Quantity(self._gap(other, step, by).estimate)

    def beats(self, other: "AgentView", step: int | None = None, by: str = "regret") -> bool:
        """Whether this agent is provably better on average, allowing for episodes that the sample may have missed."""
        return self._gap(other, step, by).reading(_better(by)) == Reading.ON_AVERAGE

    def usually_beats(self, other: "AgentView", step: int | None = None, by: str = "regret") -> bool:
        """Whether this agent is better in most episodes, ties left out, by the sign test."""
        return self._gap(other, step, by).usually(_better(by))

    def figure(self, name: str) -> str:
        return self._place("figure", name, self._run)

    def table(self, name: str) -> str:
        return self._place("table", name, self._run)

    def _arm(self, arm: Any) -> int:
        """By its number or its name."""
        names, count = self._run.environment.names or (), self._run.experiment.environment.arms
        if arm in names or arm in range(count):
            return names.index(arm) if arm in names else int(arm)
        named = f", and named {listed(names, most=20)}" if names else ""
        raise TextError(f"there is no arm {arm}. The arms are numbered 0 to {count - 1}{named}.")

    def _gap(self, other: Any, step: int | None, by: str) -> Gap:
        if not isinstance(other, AgentView):
            raise TextError(f"an agent can be compared only with another agent, not with {other!r}.")
        return self._source.gap(self._run, other._run, step, by)


def _better(quantity: str) -> int:
    """The sign of a gap that favours the first agent."""
    return -1 if quantity == "regret" else 1


class _Roster:
    """Finds agents by what the study says of them."""

    def __init__(self, source: Source, place: Place) -> None:
        self._source, self._view = source, source.view
        self._agents = {run: AgentView(source, run, place) for run in source.view.runs}

    def agents(
        self, label: str | None = None, policy: str | None = None, environment: str | None = None, **params: Any
    ) -> list[AgentView]:
        """All that fit."""
        found = self._fitting(label, policy, environment, params)
        return list(map(self._named, found)) if label or policy or params else [self._agents[run] for run in found]

    def agent(
        self, label: str | None = None, policy: str | None = None, environment: str | None = None, **params: Any
    ) -> AgentView:
        """The one that fits."""
        found = self._fitting(label, policy, environment, params)
        found = [run for run in found if run.label == label] or found
        if found[1:]:
            raise TextError(f"{len(found)} agents fit: {_labels(found)}. Name another parameter, or the label.")
        return self._named(found[0])

    def leader(
        self, step: int | None = None, among: list[AgentView] | None = None, environment: str | None = None
    ) -> AgentView:
        """The one with the lowest regret in this sample."""
        runs = [run for run, agent in self._agents.items() if among is None or agent in among]
        if environment is not None or len({run.run.environment for run in runs}) > 1:
            runs = [run for run in environment_named(self._view, environment).runs if run in runs]
        if not runs:
            raise TextError("there is no agent to pick a leader from.")
        return self._named(min(runs, key=lambda run: self._agents[run].regret(step)))

    def _named(self, run: RunView) -> AgentView:
        self._source.named[run.index] = None
        return self._agents[run]

    def _fitting(self, label: Any, policy: Any, environment: Any, params: dict[str, Any]) -> list[RunView]:
        if environment is not None and any(run.params.get("environment") == environment for run in self._view.runs):
            params, environment = params | {"environment": environment}, None  # a parameter of the user's own policy

        def fits(run: RunView) -> bool:
            entry, name = self._view.study.settings["agents"][run.run.entry], run.run.agent.policy
            return (
                label in (None, run.label, run.run.id, run.run.agent_id, entry["label"])
                and policy in (None, name, name.removesuffix(".py"), name.partition(":")[2])
                and all(key in run.params and run.params[key] == value for key, value in params.items())
            )

        runs = self._view.runs if environment is None else environment_named(self._view, environment).runs
        if not (found := list(filter(fits, runs))):
            asked = {key: value for key, value in (("label", label), ("policy", policy)) if value is not None} | params
            wanted = ", ".join(f"{key} = {value}" for key, value in asked.items())
            raise TextError(f"no agent has {wanted}. The agents are: {_labels(runs)}.")
        if len({run.run.environment for run in found}) > 1:
            environment_named(self._view, None)
        return found


def _labels(runs: list[RunView]) -> str:
    return listed(list(dict.fromkeys(run.label for run in runs)), most=20)


class _Settings:
    """A text's `study`, or one of its `study.environments`."""

    def __init__(self, values: dict[str, Any]) -> None:
        vars(self).update({key: _as_words(value) for key, value in values.items()})


def _as_words(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_as_words, value))
    return Label(value) if isinstance(value, str) else value


def vocabulary(source: Source, shelf: Shelf | None, hold: Callable[[Callable[[], str]], str]) -> dict[str, Any]:
    """The names that a text can use. `hold` takes what gives a block of HTML, and returns what stands in for it."""

    def place(kind: str, name: str, owner: Owner) -> str:
        return hold(shelf.fetch(kind, name, owner)) if shelf else ""

    def exhibit(kind: str, name: str, environment: str | None = None) -> str:
        return place(kind, name, None if environment is None else environment_named(source.view, environment))

    study, roster = source.study, _Roster(source, place)
    environments = [named.settings | {"label": named.label, "id": named.id} for named in study.environments]
    shared = {key: value for key, value in environments[0].items() if all(e.get(key) == value for e in environments)}
    settings = shared | {key: study.settings[key] for key in ("title", "seed")}
    return {
        "study": _Settings(settings | {"environments": list(map(_Settings, environments))}),
        "agent": roster.agent,
        "agents": roster.agents,
        "leader": roster.leader,
        "figure": partial(exhibit, "figure"),
        "table": partial(exhibit, "table"),
    }
