"""Random runs, with every policy and environment and values up to the limits, for measuring false alarms.

`python tests/random_runs.py FIRST LAST` checks those with the seeds from FIRST to LAST, and prints each alarm.
"""

import sys

import numpy as np

from mabreport import rewards
from mabreport.analysis.checks import run_checks
from mabreport.analysis.checks.base import Case
from mabreport.analysis.reduction import reduce
from mabreport.core.experiment import (
    Agent,
    BetaPrior,
    Change,
    Environment,
    Experiment,
    NormalPrior,
    Tally,
    UniformPrior,
)
from mabreport.policies import POLICIES
from mabreport.policies.base import REQUIRED
from mabreport.simulation.runner import simulate

VALUES = [-1e9, -3, 0, 1e-12, 1e-6, 0.001, 0.05, 0.1, 0.1, 0.3, 0.5, 0.5, 0.9, 0.999, 1, 1, 2, 5, 30, 400, 1e6, 1e9]


def pick(rng, options):
    return options[rng.integers(len(options))]


def value(rng, low, high):
    return float(pick(rng, [low, *(value for value in VALUES if low <= value <= high)]))


def random_means(rng, arms, low, high):
    """Far apart, equal, or all but equal."""
    if rng.random() < 0.3:
        return tuple(value(rng, low, high) for _ in range(arms))
    spread = pick(rng, [0, 1e-12, 1e-3, 0.2, 0.2, 1])
    return tuple(map(float, (value(rng, low, high) + spread * rng.normal(size=arms)).clip(low, high)))


def random_log(rng, arms):
    paid = pick(rng, [(0, 1), (0, 0.1, 0.3, 1), (-5, 0, 0.1, 1e4), (1e9 - 1, 1e9), (0.1,)])
    tallies = [Tally(tuple(map(float, paid)), tuple(map(int, rng.integers(1, 50, len(paid))))) for _ in range(arms)]
    return {"tallies": tuple(tallies), "means": tuple(float(np.average(t.rewards, weights=t.counts)) for t in tallies)}


def random_environment(rng, steps):
    name, arms = pick(rng, sorted(rewards.KINDS)), pick(rng, [1, *[2, 3, 3, 5, 10, 40] * 3, 300])
    kind, keys = rewards.KINDS[name], {}
    if rng.random() < 0.35:
        keys |= {"batch": pick(rng, [1, 2, 7, 100, 5000]), "delay": pick(rng, [0, 1, 10, 100])}
    if kind.from_log:
        return Environment(name, arms, **keys, **random_log(rng, arms))
    low, high = kind.mean_range
    if rng.random() < 0.7:
        keys["means"] = random_means(rng, arms, low, high)
    else:
        beta = BetaPrior(value(rng, 0.05, 1e6), value(rng, 0.05, 1e6))
        normal = [NormalPrior(value(rng, low, high), value(rng, 0, 1e6))] * kind.unbounded
        keys["prior"] = pick(rng, [beta, UniformPrior(*sorted(random_means(rng, 2, low, high))), *normal])
    if "noise" in kind.keys:
        keys["noise"] = pick(rng, [1.0, value(rng, 0, 1e9)])
        keys["stds"] = tuple(value(rng, 0, 30) for _ in range(arms)) if rng.random() < 0.3 else None
    if "df" in kind.keys:
        keys["df"] = pick(rng, [2.001, 3.0, 8.0, 1e6])
    if kind.unbounded and rng.random() < 0.25:
        keys["drift"] = value(rng, 1e-12, 1e6)
    if steps > 1 and rng.random() < 0.25:
        at = sorted(set(map(int, rng.integers(2, steps + 1, 3))))
        keys["changes"] = tuple(Change(step, random_means(rng, arms, low, high)) for step in at)
    return Environment(name, arms, **keys)


def random_agent(rng, environment):
    able = [name for name, policy in POLICIES.items() if not policy.refusal(environment)]
    name, params = pick(rng, [*able, "epsilon_greedy"]), {}
    for parameter in POLICIES[name].parameters_in(environment):
        if parameter.default is not REQUIRED and rng.random() < 0.5:
            params[parameter.name] = parameter.default
        else:
            params[parameter.name] = parameter.type(value(rng, parameter.low, parameter.high))
    return Agent(name, params)


def random_case(seed):
    rng = np.random.default_rng(seed)
    steps, episodes = pick(rng, [1, 2, 30, 300, 300, 1000, 1000, 4000]), pick(rng, [1, 2, 10, 70, 70, 200])
    experiment = Experiment(random_environment(rng, steps), steps, episodes, seed)
    agent = random_agent(rng, experiment.environment)
    return Case(experiment, agent, reduce(experiment, agent, simulate(experiment, agent, range(episodes))).arrays)


def alarms(case, risk):
    return [check for check in run_checks([case], risk)[0] if check.verdict == "fail"]


if __name__ == "__main__":
    counts = {1e-3: 0, 0.1: 0}
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        case = random_case(seed)
        for risk in counts:
            counts[risk] += bool(alarms(case, risk))
        for check in alarms(case, min(counts)):
            print(seed, case.experiment, case.agent, check, sep="\n  ")
    print("Runs with an alarm, by the risk allowed:", counts)
