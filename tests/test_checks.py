"""Theory against exact values, and the checks: what they cover, when they give way, and how often they cry wolf."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import random_runs
from helpers import ROOT, TEN_DRAWN, THREE_ARMS, greedy, study
from planting import failed_checks, in_policy, with_params, with_settings
from scipy import stats

from mabreport import evaluate, stages
from mabreport.analysis.checks import run_checks
from mabreport.analysis.checks.base import Case
from mabreport.analysis.theory import arms, explore_first, first_steps
from mabreport.analysis.theory.lock_in import LockIn
from mabreport.core.experiment import Environment, Experiment
from mabreport.simulation.history import PULLS, history_size
from mabreport.simulation.recording import merge
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

MEANS = THREE_ARMS["means"]
EPSILONS = [0, 0.0001, 0.25, 0.5, 0.75, 1]
HEAVY_TAILS = {"kind": "student_t", "means": [0, 1], "df": 3}
UCB = {"policy": "ucb"}


def checks_of(settings):
    return {check["name"]: check for check in evaluate(settings).summary["agents"][0]["checks"]}


def played(run):
    return simulate(run.experiment, run.agent, range(run.experiment.episodes))


def failures(run, arrays):
    return {check.name for check in run_checks([Case(run.experiment, run.agent, arrays)])[0] if check.verdict == "fail"}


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


@pytest.mark.parametrize(("gap", "pulls"), [(0.1, 25), (0.4, 50), (1.0, 500)])
def test_explore_firsts_regret_on_two_gaussian_arms(gap, pulls):
    experiment = Experiment(Environment("gaussian", 2, (0, -gap), noise=1), steps=1000, episodes=1, seed=1)
    exact = pulls * gap + (1000 - 2 * pulls) * gap * stats.norm.cdf(-gap * math.sqrt(pulls / 2))
    assert explore_first.expected_regret(experiment, pulls) == pytest.approx(exact)
    for broken in ({"stds": (1, 2)}, {"delay": 1}, {"drift": 0.1}, {"kind": "student_t", "df": 3}):
        other = replace(experiment, environment=replace(experiment.environment, **broken))
        assert explore_first.expected_regret(other, 25) is None


def test_the_lai_robbins_constant_follows_the_rewards():
    assert arms.lai_robbins(Environment("gaussian", 2, (0, 1), stds=(2, 1))) == pytest.approx(8)
    assert arms.lai_robbins(Environment("poisson", 2, (1, 2))) == pytest.approx(1 / (1 - math.log(2)))
    assert arms.lai_robbins(Environment("exponential", 2, (1, 2))) == pytest.approx(1 / (math.log(2) - 0.5))
    assert arms.lai_robbins(Environment("student_t", 2, (0, 1), noise=1, df=3)) is None


@pytest.mark.parametrize(
    ("agent", "plant", "caught_by"),
    [
        (
            greedy(0.5),
            in_policy("epsilon_greedy", "stretch = len(arms) /", "stretch = (len(arms) - 1) /"),
            {"line", "losing_pulls", "first_steps"},
        ),
        (greedy(0), with_settings(initial=1.0), {"greedy_mean", "greedy_std", "greedy_estimates"}),
        (UCB, with_params(c=30), {"ucb1_bound"}),
        ({"policy": "explore_first", "pulls": 100}, with_params(pulls=150), {"explore_first_regret"}),
        (UCB, with_settings(means=lambda means: 1.03 * means), {"reward", "regret"}),
        (greedy(0.5), with_settings(step_size=1e-4), {"estimates"}),
    ],
)
def test_the_checks_against_theory_and_of_bookkeeping_can_fail(agent, plant, caught_by, tmp_path):
    assert failed_checks(study(agent, steps=10_000, episodes=3000), plant, tmp_path) >= caught_by


def test_ties_that_go_to_the_first_arm_are_caught(tmp_path):
    plant = in_policy("ucb_tuned", "else math.inf", "else 1e9 - k")
    assert "replay" in failed_checks(study({"policy": "ucb_tuned"}), plant, tmp_path)


def test_one_stream_for_all_episodes_is_caught():
    [run] = load_study(study(greedy(0.5), steps=10_000)).runs
    one, whole = simulate(run.experiment, run.agent, range(1)), played(run)
    copies = merge(one._replace(episodes=np.array([n, n + 1])) for n in range(100))
    histories = {
        name: getattr(copies, name)[: len(getattr(whole, name))] for name in ("history_arms", "history_rewards")
    }
    assert failures(run, stages.reduce(run, copies._replace(**histories)).arrays) >= {"std", "first_steps", "rewards"}


def test_the_naive_float16_std_passed_off_as_the_real_one_is_caught():
    [run] = load_study(study(greedy(0.5), steps=10_000, episodes=1000)).runs
    recording = played(run)
    arrays = stages.reduce(run, recording).arrays
    naive = np.std(recording.kept[:, :, 0].astype(np.float16), axis=0)
    assert failures(run, {**arrays, "mean_reward_std": naive}) == {"std"}


@pytest.mark.parametrize(
    ("settings", "seeds"),
    [
        (study(greedy(EPSILONS), steps=10_000, episodes=20), 60),
        (study(greedy([0, 0.5, 1]), {"policy": "explore_first", "pulls": 5}, steps=2000, episodes=3), 150),
        (study(greedy([0.4, 1]), environment={"kind": "exponential", "means": [1, 3]}, steps=1000, episodes=10), 150),
    ],
)
def test_false_alarms_stay_below_their_stated_rate(settings, seeds):
    """A rate of 1 in 1,000 is out of a quick test's reach, so the same bounds are also tried at 1 in 10."""
    alarms, runs = {1e-3: 0, 0.1: 0}, load_study(settings).runs
    for seed in range(seeds):
        seeded = [replace(run, experiment=replace(run.experiment, seed=seed)) for run in runs]
        cases = [Case(run.experiment, run.agent, stages.reduce(run, played(run)).arrays) for run in seeded]
        for risk in alarms:
            alarms[risk] += any(check.verdict == "fail" for checks in run_checks(cases, risk) for check in checks)
    assert all(count <= stats.binom.ppf(0.99, seeds, risk) for risk, count in alarms.items()), alarms


def test_false_alarms_stay_below_it_on_random_extreme_runs():
    alarms, seeds = {1e-3: 0, 0.1: 0}, 400
    for case in map(random_runs.random_case, range(seeds)):
        for risk in alarms:
            alarms[risk] += bool(random_runs.alarms(case, risk))
    assert all(count <= stats.binom.ppf(0.99, seeds, risk) for risk, count in alarms.items()), alarms


def test_a_million_episodes_pass_too():
    assert evaluate(study(greedy([0, 1]), steps=100, episodes=10**6)).holds


@pytest.mark.parametrize(
    ("settings", "name", "reason"),
    [
        (study(greedy(0.0001), steps=10_000), "line", "too few"),
        (study(greedy(0.5, step_size=0.1)), "line", "constant step size"),
        (study(greedy(0.5, decay=10)), "line", "decays"),
        (study(greedy(0.5), environment={"kind": "gaussian", "means": [0, 1], "drift": 0.1}), "line", "drift"),
        (study(greedy(0.5), environment=THREE_ARMS | {"changes": [{"step": 9, "means": [1, 0, 0]}]}), "line", "change"),
        (study(greedy(0.5), environment=THREE_ARMS | {"batch": 2}), "first_steps", "late"),
        (study(greedy(1), environment=HEAVY_TAILS), "line", "tails"),
        (study(UCB, environment={"kind": "poisson", "means": [0.3, 0.5]}), "ucb1_bound", "between 0 and 1"),
        (study({"policy": str(ROOT / "config/count_bonus.py"), "bonus": 1}), "replay", "user's own"),
        (study({"policy": "thompson"}, steps=3, episodes=2), "replay", "no outcome could fail"),
        (study(UCB, environment={"kind": "gaussian", "means": [1e9, 0], "drift": 1e-9}), "drift", "rounding"),
    ],
)
def test_a_check_whose_assumptions_fail_says_why(settings, name, reason):
    check = checks_of(settings)[name]
    assert check["verdict"] == "not_applicable"
    assert reason in check["reason"]


def test_with_heavy_tails_bernsteins_bound_gives_way_to_chebyshevs():
    checks = checks_of(study(UCB, environment=HEAVY_TAILS))
    risk = 1e-3 / sum(check["verdict"] != "not_applicable" for check in checks.values())
    assert checks["reward"]["verdict"] == "pass"
    assert checks["reward"]["tolerance"] == pytest.approx(math.sqrt(3 / (100 * 100 * risk)))


@pytest.mark.parametrize(
    "environment",
    [
        {"kind": "gaussian", "means": [1, 3]},
        {"kind": "gaussian", "means": [1, 3], "stds": [2, 0.5]},
        {"kind": "poisson", "means": [1, 3]},
        {"kind": "exponential", "means": [1, 3]},
    ],
)
def test_the_line_is_checked_on_other_arms(environment):
    line = checks_of(study(greedy(0.3), environment=environment, steps=4000))["line"]
    assert (line["verdict"], line["expected"]) == ("pass", pytest.approx(2.7))
    assert line["tolerance"] < 0.1


def test_the_replay_says_what_it_covered_and_what_it_did_not_reach():
    short = checks_of(study(UCB))["replay"]
    assert (short["covered"], list(short["not_reached"])) == ("steps 1 to 100, in 64 episodes", [])

    changes = [{"step": step, "means": MEANS[::-1]} for step in (20_000, 45_000)]
    environment = THREE_ARMS | {"changes": changes, "delay": 50}
    settings = study({"policy": "explore_first", "pulls": 12_000}, environment=environment, steps=50_000, episodes=20)
    long = checks_of(settings)["replay"]
    assert long["covered"].endswith("of the first 21,000 steps, in 12 episodes")
    assert list(long["not_reached"]) == ["the commit at step 36,001", "the change of means at step 45,000"]

    equal_arms = {"kind": "gaussian", "means": [0, 0, 0], "noise": 0}
    moss = checks_of(study({"policy": "moss"}, environment=equal_arms, steps=9000, episodes=5))["replay"]
    assert list(moss["not_reached"]) == ["the end of an arm's bonus"]


@pytest.mark.parametrize("window", [10, 5000, 30_999, 10**6])
def test_a_history_stays_within_its_budget(window):
    agent = {"policy": "sliding_window_ucb", "window": window}
    [run] = load_study(study(agent, environment=TEN_DRAWN, steps=10**7, episodes=10**4)).runs
    size = history_size(run.experiment, run.agent)
    assert 64_000 <= size.episodes * size.steps <= PULLS


def test_the_checks_repeat_and_do_not_depend_on_shards():
    [run] = load_study(study({"policy": "thompson"}, environment=TEN_DRAWN | {"drift": 0.1})).runs
    parts = merge(simulate(run.experiment, run.agent, episodes) for episodes in (range(30), range(30, 100)))
    whole, merged = stages.reduce(run, played(run)).arrays, stages.reduce(run, parts).arrays
    for name in ("replay_signs", "reward_ranks", "prior_ranks", "drift_ranks"):
        assert (whole[name] == merged[name]).all()
