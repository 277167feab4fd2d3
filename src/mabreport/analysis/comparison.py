"""The step across agents: verdicts, the ranking, and each sweep's best values. Agents go by index here."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mabreport.analysis import float16
from mabreport.analysis.checks import CHECKS, STUDY_RISK, run_checks
from mabreport.analysis.checks.base import Case
from mabreport.analysis.reduced import Reduced
from mabreport.analysis.statistics import ALPHA, POWER, paired_difference, plain
from mabreport.analysis.theory import arms
from mabreport.core.experiment import Agent, Experiment, Json
from mabreport.simulation.recording import REGRET, Floats


def compare(experiment: Experiment, agents: list[Agent], sweeps: list[list[int]], reduced: Sequence[Reduced]) -> Json:
    cases = (Case(experiment, agent, run.arrays) for agent, run in zip(agents, reduced, strict=True))
    checks = [list(map(vars, results)) for results in run_checks(cases)]
    used = {check["name"] for agent in checks for check in agent}

    @lru_cache(maxsize=200)
    def regret_sums(agent: int) -> Floats:
        return np.array(reduced[agent].arrays["batches"][..., REGRET].T)

    def ranked(members: Sequence[int], horizon: int) -> list[Json]:
        """By regret, each with its paired difference from the leader."""
        means = {agent: reduced[agent].summary["horizons"][horizon]["regret"]["mean"] for agent in members}
        regrets = {agent: float(f"{mean:.12g}") for agent, mean in means.items()}  # so that rounding splits no tie
        order, ordered = sorted(members, key=regrets.__getitem__), sorted(regrets.values())
        leader, episodes = regret_sums(order[0])[horizon], experiment.episodes
        return [
            {
                "agent": agent,
                "rank": 1 + ordered.index(regrets[agent]),
                "behind_leader": paired_difference(regret_sums(agent)[horizon], leader, episodes, len(agents)),
            }
            for agent in order
        ]

    def best(members: list[int], horizon: int) -> Json:
        leader, *others = ranked(members, horizon)
        close = sorted(other["agent"] for other in others if not other["behind_leader"]["separated"])
        return {"step": experiment.horizons[horizon], "agent": leader["agent"], "not_separated": close}

    horizons, means = range(len(experiment.horizons)), experiment.environment.fixed_means
    comparison = {
        "checks": checks,
        "ranking": ranked(range(len(agents)), -1),
        "sweeps": [{"agents": sweep, "best": [best(sweep, horizon) for horizon in horizons]} for sweep in sweeps],
        "theory": {
            "line": {"intercept": max(means), "slope": -arms.gaps(means).mean(), "mean": np.mean(means)}
            if means
            else None,
            "lai_robbins": arms.lai_robbins(experiment.environment),
            "float16_example": float16.worked_example() if experiment.float16_demo else None,
        },
        "method": {
            "false_alarm_risk": STUDY_RISK,
            "confidence": 1 - ALPHA,
            "power": POWER,
            "float16_threshold": float16.NOTICEABLE,
            "checks": {c.name: {"title": c.title, "meaning": c.meaning} for c in CHECKS if c.name in used},
        },
    }
    return dict(plain(comparison))
