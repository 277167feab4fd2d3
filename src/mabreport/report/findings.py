"""Which agents each sentence of the report is about. The templates have the sentences."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from mabreport.core.experiment import Json
from mabreport.core.notation import decimals, exact, listed, trimmed

SMALL_EPSILON = 0.05


def check_of(agent: Json, name: str) -> Json | None:
    return next((check for check in agent["checks"] if check["name"] == name), None)


def finals(agents: list[Json], quantity: str) -> list[Json]:
    return [agent["final"][quantity] for agent in agents]


def names(agents: list[Json]) -> str:
    """'UCB, c = 1 and 2' where the labels differ in their last value alone."""
    labels = [agent["label"] for agent in agents]
    heads, _, tails = zip(*(label.rpartition(" = ") for label in labels), strict=True)
    return f"{heads[0]} = {listed(tails, most=12)}" if heads[0] and len(set(heads)) == 1 else listed(labels, most=6)


@dataclass(frozen=True)
class Findings:
    summary: Json

    @property
    def agents(self) -> list[Json]:
        return list(self.summary["agents"])

    @cached_property
    def verdicts(self) -> Counter[str]:
        return Counter(check["verdict"] for agent in self.agents for check in agent["checks"])

    @cached_property
    def failed(self) -> list[tuple[Json, Json]]:
        return [(agent, check) for agent in self.agents for check in agent["checks"] if check["verdict"] == "fail"]

    @cached_property
    def applied_checks(self) -> dict[str, Json]:
        """The title and meaning of each check that gave a verdict on some agent."""
        applied = {c["name"] for agent in self.agents for c in agent["checks"] if c["verdict"] != "not_applicable"}
        return {name: check for name, check in self.summary["method"]["checks"].items() if name in applied}

    @property
    def leaders(self) -> list[Json]:
        return [self.agents[place["agent"]] for place in self.summary["ranking"] if place["rank"] == 1]

    def followers(self, separated: bool) -> list[Json]:
        places = [place for place in self.summary["ranking"] if place["rank"] > 1]
        return [self.agents[place["agent"]] for place in places if place["behind_leader"]["separated"] == separated]

    @cached_property
    def with_theory(self) -> list[Json]:
        """The agents that play plain ε-greedy on fixed arms."""
        return [agent for agent in self.agents if "theory" in agent]

    def on_line(self, verdict: str) -> list[Json]:
        return [agent for agent in self.with_theory if (check_of(agent, "line") or {}).get("verdict") == verdict]

    @property
    def line(self) -> dict[str, str]:
        """The terms of the long-run line, as they are written."""
        line = self.summary["theory"]["line"]
        places = decimals(None, line["slope"] or line["mean"])
        best, fall = exact(line["intercept"]), trimmed(-line["slope"], places)
        formula = f"{best} − {fall}ε" if line["slope"] else best
        return {"best": best, "mean": trimmed(line["mean"], places), "fall": fall, "formula": formula}

    @cached_property
    def falling_short(self) -> list[Json]:
        """Of the line. If every larger ε does worse still, the horizon is to blame, and not too little exploration."""

        def more_would_help(agent: Json) -> bool:
            bolder = [other for other in self.with_theory if other["params"]["epsilon"] > agent["params"]["epsilon"]]
            if not bolder:
                return bool(agent["params"]["epsilon"] <= SMALL_EPSILON)
            return any(regret["mean"] < agent["final"]["regret"]["mean"] for regret in finals(bolder, "regret"))

        return [agent for agent in self.with_theory if agent["theory"]["falls_short"] and more_would_help(agent)]

    @property
    def locked_in(self) -> Json | None:
        return next((agent for agent in self.falling_short if "lock_in" in agent["theory"]), None)

    def by_precision(self, key: str, value: bool) -> list[Json]:
        return [agent for agent in self.agents if agent["precision"][key] == value]

    @property
    def faulty_estimates(self) -> int:
        return sum(arm["shows_fault"] for agent in self.agents for arm in agent["precision"]["estimates"])

    @property
    def worst_precision(self) -> Json | None:
        """Of the agents that show the fault, the one whose naive std is off by the largest factor."""

        def factor(agent: Json) -> float:
            ratio = agent["precision"]["naive_ratio"]
            return max(ratio, 1 / ratio) if ratio else math.inf

        return max(self.by_precision("shows_fault", True), key=factor, default=None)
