"""What was simulated: the arms, and the policies that played them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mabreport.analysis.estimate import Estimate
from mabreport.analysis.statistics import estimates, rates
from mabreport.core.experiment import Agent, BetaPrior, NormalPrior, Tally, UniformPrior
from mabreport.core.notation import listed, setting
from mabreport.exhibits.table import Table, numbers, words
from mabreport.policies import POLICIES
from mabreport.sections import columns
from mabreport.sections.base import Section
from mabreport.sections.view import EnvironmentView, RunView, View, quoted
from mabreport.study import naming

MOST_MEANS = 20


@dataclass(frozen=True)
class ParameterValues:
    title: str
    values: list[str]
    meaning: str


@dataclass(frozen=True)
class PolicyInUse:
    title: str
    rule: str | None
    """None for a user's own."""
    parameters: list[ParameterValues]
    sources: dict[str, str]
    """A user's Python files, by name."""
    interpreted: bool


class Setup(Section[View]):
    """With several environments, the study's section describes the policies, and each environment's its arms."""

    name, title = "setup", "Setup"

    @property
    def arms(self) -> EnvironmentView | None:
        """The environment to describe."""
        return None if self.view.several else self.view.environments[0]

    @property
    def describes_policies(self) -> bool:
        return self.view.several == self.view.whole.several

    def means(self, values: tuple[float, ...]) -> str:
        """As a list in a sentence, with the arms' names if they have any."""
        names = self.view.environments[0].named.names
        texts = [f"{setting(mean)} ({names[arm]})" if names else setting(mean) for arm, mean in enumerate(values)]
        return listed(texts, most=MOST_MEANS)

    @property
    def prior(self) -> str:
        """The distribution that means are drawn from."""
        match self.view.environments[0].experiment.environment.prior:
            case NormalPrior(mean, std):
                return f"a normal distribution with mean {setting(mean)} and std {setting(std)}"
            case UniformPrior(low, high):
                return f"the uniform distribution on [{setting(low)}, {setting(high)}]"
            case BetaPrior(alpha, beta):
                return f"the distribution Beta({setting(alpha)}, {setting(beta)})"
        return ""

    @property
    def has_own_labels(self) -> bool:
        return any(entry["label"] for entry in self.view.whole.study.settings["agents"])

    @property
    def logs(self) -> list[EnvironmentView]:
        """Of several environments, the first to show each log's arms as they were recorded."""
        first: dict[tuple[Tally, ...], EnvironmentView] = {}
        for view in self.view.environments:
            if (tallies := view.experiment.environment.tallies) and not view.named.settings.get("pooled"):
                first.setdefault(tallies, view)
        return list(first.values())

    @property
    def policies(self) -> list[PolicyInUse]:
        by_policy: dict[str, list[Agent]] = {}
        for run in self.view.runs:
            by_policy.setdefault(run.run.agent.policy, []).append(run.run.agent)
        return list(map(_in_use, by_policy.values()))

    def tables(self) -> Iterator[Table]:
        if self.describes_policies:
            yield self._agents()
        if self.view.several:
            yield self._environments()
        elif self.arms and (tallies := self.arms.experiment.environment.tallies):
            yield _log(self.arms, tallies)

    def _agents(self) -> Table:
        """A row for each agent. One that is tuned for each environment has several."""

        def parameters(agent: Agent, digits: int) -> str:
            values = ((key, value) for key, value in agent.params.items() if value is not None)
            return ", ".join(f"{key} = {naming.value_text(value, digits)}" for key, value in values)

        played: dict[tuple[int, str], list[RunView]] = {}
        for run in sorted(self.view.whole.runs, key=lambda run: run.run.entry):
            played.setdefault((run.run.entry, run.label), []).append(run)
        agents, everywhere = [runs[0].run.agent for runs in played.values()], len(self.view.whole.environments)
        table = [
            words("Agent", (label for _, label in played)),
            words("Policy", (agent.policy for agent in agents)),
            words("Parameters", naming.distinct(agents, parameters)),
        ]
        if any(len(runs) < everywhere for runs in played.values()):
            labels = ([quoted(run.environment.label) for run in runs] for runs in played.values())
            table.append(words("Environments", ("all" if len(own) == everywhere else listed(own) for own in labels)))
        return Table("agents", "The agents", "In the words of the study file.", table)

    def _environments(self) -> Table:
        views = self.view.environments

        def means(view: EnvironmentView) -> str:
            environment = view.experiment.environment
            given = naming.value_text(environment.means, naming.FEW_DIGITS) if environment.means else "drawn"
            return given + (", then moving" if environment.means_move else "")

        return Table(
            "environments",
            "The environments",
            "Each one's own section describes it in full.",
            [
                words("Environment", (view.label for view in views)),
                words("Rewards", (view.rewards.title for view in views)),
                numbers("Arms", (view.experiment.environment.arms for view in views), 0),
                words("Means", map(means, views)),
                numbers("Steps", (view.experiment.steps for view in views), 0),
                numbers("Episodes", (view.experiment.episodes for view in views), 0),
            ],
        )


def _in_use(agents: list[Agent]) -> PolicyInUse:
    first, code = agents[0], agents[0].code
    declared = {} if code else {parameter.name: parameter.meaning for parameter in POLICIES[first.policy].parameters}
    parameters = []
    for key in declared or dict.fromkeys(key for agent in agents for key in agent.params):
        values = list({repr(agent.params[key]): agent.params[key] for agent in agents if key in agent.params}.values())
        if values and values != [None]:
            title = naming.parameter_title(first, key)
            parameters.append(ParameterValues(title, naming.value_texts(values), declared.get(key, "")))
    files = code.files.items() if code else ()
    return PolicyInUse(
        title=naming.policy_title(first),
        rule=None if code else POLICIES[first.policy].rule,
        parameters=parameters,
        sources={name: content.decode(errors="replace") for name, content in files if name.endswith(".py")},
        interpreted=any(agent.code and not agent.code.compiled for agent in agents),
    )


def _log(view: EnvironmentView, tallies: tuple[Tally, ...]) -> Table:
    def mean(tally: Tally) -> Estimate:
        rewards, count = np.array(tally.rewards), sum(tally.counts)
        centre = math.fsum(rewards * tally.counts) / count
        moments = np.array([centre, (np.square(rewards - centre) * tally.counts).sum()])
        return (rates if view.rewards.family == "bernoulli" else estimates)(moments, count)[0]

    interval = "an exact 95% interval" if view.rewards.family == "bernoulli" else "the half-width of its 95% t interval"
    return Table(
        "log",
        "The arms, as the log has them",
        f"Each mean has {interval}, which shows how well the log pins it down.",
        [
            columns.arms(view.named),
            columns.estimates("Mean", map(mean, tallies)),
            numbers("Rewards recorded", (sum(tally.counts) for tally in tallies), 0),
        ],
    )
