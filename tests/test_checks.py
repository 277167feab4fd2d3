"""Theory against exact values, and the checks against planted faults and against chance."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import THREE_ARMS, greedy, study
from scipy import stats

from mabreport import evaluate
from mabreport.analysis import float16
from mabreport.analysis.checks import run_checks
from mabreport.analysis.checks.base import Case
from mabreport.analysis.reduction import reduce
from mabreport.analysis.theory import arms, explore_first, first_steps
from mabreport.analysis.theory.lock_in import LockIn
from mabreport.core.experiment import Agent, Environment, UserCode
from mabreport.simulation.recording import merge
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

MEANS = THREE_ARMS["means"]
EPSILONS = [0, 0.0001, 0.25, 0.5, 0.75, 1]
FAULTY = """from mabreport import best
def choose(episode, rng, epsilon, fault):
    greedy = episode.estimates.argmax() if fault == 3 else best(episode.estimates, rng)
    if rng.random() >= epsilon:
        return greedy
    if fault == 1:
        return rng.integers(2)
    return (greedy + 1 + rng.integers(2)) % 3 if fault == 2 else rng.integers(3)
"""
NONE, SKIPS_THE_LAST_ARM, SKIPS_THE_GREEDY_ARM, TIES_TO_THE_FIRST = range(4)


def checks_of(settings):
    return {check["name"]: check for check in evaluate(settings).summary["agents"][0]["checks"]}


@pytest.mark.parametrize(
    ("epsilon", "exact"),
    [
        (0, [0.513333333, 0.542677083, 0.548000005]),
        (0.25, [0.510000000, 0.538539787, 0.556903212]),
        (0.5, [0.506666667, 0.528194890, 0.543324390]),
        (0.75, [0.503333333, 0.514716613, 0.522572608]),
    ],
)
def test_the_first_steps_are_exact(epsilon, exact):
    assert first_steps.mean_reward(MEANS, epsilon, 0, 20)[0][[1, 9, 19]] == pytest.approx(exact, abs=6e-10)


def test_the_closed_form_at_epsilon_zero():
    mean, variance = LockIn(np.array(MEANS), 10**8).moments
    assert (mean, math.sqrt(variance)) == pytest.approx((0.55333, 0.15434), abs=6e-6)
    mean, variance = LockIn(np.array(MEANS), 100).moments
    assert mean == pytest.approx(0.553333 - 0.10667 / 100, abs=1e-6)
    exact_mean, exact_variance = first_steps.mean_reward(MEANS, 0, 0, 12)
    assert LockIn(np.array(MEANS), 12).moments == pytest.approx((exact_mean[-1], exact_variance[-1]))


def test_the_bounds_on_regret():
    assert arms.lai_robbins(Environment("bernoulli", 3, MEANS)) == pytest.approx(3.474, abs=5e-4)
    assert checks_of(study({"policy": "ucb"}, steps=10_000))["ucb1_bound"]["expected"] == pytest.approx(555.2, abs=0.05)


def test_explore_first_settles_as_enumeration_says():
    chances = np.zeros(3)
    for wins in map(np.array, itertools.product(range(5), repeat=3)):
        chances += stats.binom.pmf(wins, 4, MEANS).prod() * (wins == wins.max()) / (wins == wins.max()).sum()
    assert explore_first.chosen(Environment("bernoulli", 3, MEANS), 4) == pytest.approx(chances)
    two = explore_first.chosen(Environment("gaussian", 2, [0, 0.5], noise=2), 8)
    assert two[1] == pytest.approx(stats.norm.cdf(0.5 / math.sqrt(2 * 4 / 8)))


def test_the_three_number_example():
    stds = [way["std"] for way in float16.worked_example()]
    assert np.array(stds, float) == pytest.approx([0.0012472191, 0.0013809204, 0.0012179874], abs=6e-11)


def failed_checks(record, episodes=200, spoil=lambda reduced: None):
    """Judges, as ε-greedy's, whatever `record` simulates."""
    loaded = load_study(study(greedy([0, 0.25, 0.5, 1]), steps=10_000, episodes=episodes, float16_demo=True))
    cases = [
        Case(loaded.experiment, a, reduce(loaded.experiment, a, record(loaded.experiment, a))) for a in loaded.agents
    ]
    for case in cases:
        spoil(case.reduced.summary)
    return {check["name"] for checks in run_checks(cases) for check in checks if check["verdict"] == "fail"}


@pytest.mark.xdist_group("planted")
@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        (NONE, set()),
        (SKIPS_THE_LAST_ARM, {"line", "losing_pulls", "first_steps"}),
        (SKIPS_THE_GREEDY_ARM, {"line", "losing_pulls"}),
        (TIES_TO_THE_FIRST, {"greedy_mean", "greedy_estimates", "first_steps"}),
    ],
)
def test_a_faulty_policy_is_caught(fault, caught_by):
    def record(experiment, agent):
        faulty = Agent(
            "faulty.py",
            {"epsilon": agent.params["epsilon"], "fault": fault},
            UserCode("f.py", {"f.py": FAULTY.encode()}),
        )
        return simulate(experiment, faulty, range(experiment.episodes))

    failed = failed_checks(record)
    assert failed >= caught_by
    assert bool(failed) == bool(fault)


def test_one_stream_for_all_episodes_is_caught():
    def record(experiment, agent):
        one = simulate(experiment, agent, range(1))
        return merge(one._replace(episodes=np.array([n, n + 1])) for n in range(experiment.episodes))

    assert failed_checks(record) >= {"std", "greedy_std", "first_steps"}


def test_the_naive_std_passed_off_as_the_real_one_is_caught():
    def spoil(summary):
        summary["final"]["mean_reward"]["std"] = summary["precision"]["naive_std"]

    assert failed_checks(lambda experiment, agent: simulate(experiment, agent, range(1000)), 1000, spoil) == {"std"}


@pytest.mark.parametrize(
    ("claimed", "played", "name"),
    [
        ({"policy": "ucb"}, greedy(0.5), "ucb1_bound"),
        ({"policy": "explore_first", "pulls": 100}, {"policy": "explore_first", "pulls": 150}, "explore_first_regret"),
    ],
)
def test_the_checks_of_regret_can_fail(claimed, played, name):
    loaded = load_study(study(claimed, played, steps=10_000, episodes=3000))
    reduced = reduce(loaded.experiment, loaded.agents[1], simulate(loaded.experiment, loaded.agents[1], range(3000)))
    assert {c["name"]: c["verdict"] for c in run_checks([Case(loaded.experiment, loaded.agents[0], reduced)])[0]}[
        name
    ] == "fail"


def test_rewards_from_the_wrong_arms_are_caught_under_any_policy():
    loaded = load_study(study({"policy": "ucb"}, steps=1000))
    truth = replace(loaded.experiment, environment=Environment("bernoulli", 3, [0.3, 0.5, 0.72]))
    reduced = reduce(loaded.experiment, loaded.agents[0], simulate(truth, loaded.agents[0], range(100)))
    assert run_checks([Case(loaded.experiment, loaded.agents[0], reduced)])[0][-1]["verdict"] == "fail"


@pytest.mark.parametrize(
    ("settings", "seeds"),
    [
        (study(greedy(EPSILONS), steps=10_000, episodes=50), 200),
        (study(greedy([0, 0.5, 1]), {"policy": "explore_first", "pulls": 5}, steps=2000, episodes=3), 300),
        (study(greedy([0.4, 1]), environment={"kind": "gaussian", "means": [0, 1]}, steps=1000, episodes=10), 300),
    ],
)
def test_false_alarms_stay_below_their_stated_rate(settings, seeds):
    """A rate of 1 in 1,000 is out of a quick test's reach, so the same bounds are also tried at 1 in 10."""
    loaded, alarms = load_study(settings), {1e-3: 0, 0.1: 0}
    for experiment in (replace(loaded.experiment, seed=seed) for seed in range(seeds)):
        recordings = [(agent, simulate(experiment, agent, range(experiment.episodes))) for agent in loaded.agents]
        cases = [Case(experiment, agent, reduce(experiment, agent, recording)) for agent, recording in recordings]
        for risk in alarms:
            alarms[risk] += any(check["verdict"] == "fail" for checks in run_checks(cases, risk) for check in checks)
    assert all(count <= stats.binom.ppf(0.99, seeds, risk) for risk, count in alarms.items()), alarms


def test_a_million_episodes_pass_too():
    assert evaluate(study(greedy([0, 1]), steps=100, episodes=10**6)).holds


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (study(greedy(0.0001), steps=10_000), "too few"),
        (study(greedy(0.5, step_size=0.1)), "constant step size"),
        (study(greedy(0.5, decay=10)), "decays"),
        (study(greedy(0.5), environment={"kind": "gaussian", "means": [0, 1], "drift": 0.1}), "drift"),
    ],
)
def test_a_check_whose_assumptions_fail_says_why(settings, reason):
    line = checks_of(settings)["line"]
    assert line["verdict"] == "not_applicable"
    assert reason in line["reason"]


def test_the_line_is_checked_on_gaussian_arms():
    line = checks_of(study(greedy(0.3), environment={"kind": "gaussian", "means": [-1, 1]}, steps=2000))["line"]
    assert (line["verdict"], line["expected"]) == ("pass", pytest.approx(0.7))
