"""Every built-in policy in every environment that it can play: its two forms agree, and match reference regrets."""

import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import THREE_ARMS, study
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from mabreport import evaluate, rewards, stages
from mabreport.analysis.checks import run_checks
from mabreport.analysis.checks.base import Case
from mabreport.core.errors import StudyError
from mabreport.core.experiment import Environment, Experiment
from mabreport.lockstep.tails import beta_tail, normal_quantile
from mabreport.policies import POLICIES, kl_ucb
from mabreport.policies.plain.past import Past
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

REQUIRED_PARAMETERS = {
    "epsilon_greedy": {"epsilon": 0.1},
    "explore_first": {"pulls": 5},
    "softmax": {"temperature": 0.2},
    "gradient": {"step_size": 0.1},
    "exp3": {"gamma": 0.1},
    "sliding_window_ucb": {"window": 50},
    "discounted_ucb": {"discount": 0.95},
}
KINDS = {
    "bernoulli": THREE_ARMS,
    "gaussian": {"kind": "gaussian", "means": [0, 0.5, 1], "stds": [2, 1, 0.5]},
    "student_t": {"kind": "student_t", "means": [0, 0.5, 1], "df": 3},
    "poisson": {"kind": "poisson", "means": [1, 1.5, 2]},
    "exponential": {"kind": "exponential", "means": [1, 1.5, 2]},
    "data": {"kind": "data", "file": "log.csv", "arm": "arm", "reward": "paid"},
}
UNIT_REWARDS_ONLY = {"gaussian", "student_t", "poisson", "exponential"}
REFUSED = {
    "kl_ucb": {"gaussian", "student_t", "data"},
    "bayes_ucb": {"poisson", "exponential"},
    "ucb_tuned": UNIT_REWARDS_ONLY,
    "ucb_v": UNIT_REWARDS_ONLY,
    "exp3": UNIT_REWARDS_ONLY,
}
SWITCHING = {
    "kind": "bernoulli",
    "means": [0.5, 0.3, 0.4],
    "changes": [{"step": 301, "means": [0.5, 0.3, 0.9]}, {"step": 501, "means": [0.5, 0.3, 0.4]}],
}
TEN_UNIFORM = {"kind": "bernoulli", "arms": 10}


def agent(policy, **params):
    return {"policy": policy, **REQUIRED_PARAMETERS.get(policy, {}), **params}


@pytest.fixture
def beside_a_log(tmp_path, monkeypatch):
    (tmp_path / "log.csv").write_text("arm,paid\na,0\na,0.25\na,0.25\nb,0.1\nb,0.5\nb,1\n")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", rewards.KINDS)
@pytest.mark.parametrize("policy", POLICIES)
def test_every_pairing_is_refused_by_name_or_gets_both_checks(policy, kind, beside_a_log):
    if kind in REFUSED.get(policy, ()):
        with pytest.raises(StudyError, match=rf"(?s){policy}.*needs"):
            load_study(study(agent(policy), environment=KINDS[kind]))
        return
    for lateness in ({}, {"batch": 7, "delay": 10}):
        [run] = load_study(study(agent(policy), environment=KINDS[kind] | lateness, steps=200, episodes=30)).runs
        arrays = stages.reduce(run, simulate(run.experiment, run.agent, range(30))).arrays
        checks = {check.name: check for check in run_checks([Case(run.experiment, run.agent, arrays)], 1e-5)[0]}
        assert (checks["replay"].subject, checks["replay"].verdict) == ("policy", "pass")
        assert (checks["rewards"].subject, checks["rewards"].verdict) == ("environment", "pass")
        assert not [check for check in checks.values() if check.verdict == "fail"]


@pytest.mark.parametrize(
    ("environment", "played", "regret", "error"),
    [
        (THREE_ARMS, agent("ucb_tuned"), 10.54, 0.07),
        (THREE_ARMS, agent("ucb_v"), 59.74, 0.06),
        (THREE_ARMS, agent("moss"), 18.73, 0.05),
        (THREE_ARMS, agent("bayes_ucb"), 11.61, 0.10),
        (THREE_ARMS, agent("exp3", gamma=0.1), 56.15, 0.10),
        (THREE_ARMS, agent("uniform"), 200, 0),
        (THREE_ARMS | {"batch": 100}, agent("thompson"), 24.67, 0.04),
        (THREE_ARMS | {"batch": 100}, agent("ucb"), 79.18, 0.11),
        (THREE_ARMS | {"delay": 100}, agent("thompson"), 29.38, 0.05),
        (THREE_ARMS | {"delay": 100}, agent("ucb"), 78.50, 0.13),
        (THREE_ARMS | {"batch": 100, "delay": 50}, agent("gradient", step_size=0.1), 60.95, 0.06),
        (SWITCHING, agent("ucb"), 62.31, 0.06),
        (SWITCHING, agent("sliding_window_ucb", window=100, c=0.7), 64.18, 0.07),
        (SWITCHING, agent("discounted_ucb", discount=0.99, c=0.7), 57.16, 0.05),
        (KINDS["poisson"], agent("thompson"), 35.85, 0.26),
        (KINDS["poisson"], agent("kl_ucb"), 46.95, 0.33),
        (KINDS["exponential"], agent("thompson"), 56.62, 0.32),
        (KINDS["exponential"], agent("kl_ucb"), 72.55, 0.56),
        (KINDS["student_t"], agent("ucb"), 55.1, 0.7),
        (KINDS["gaussian"], agent("thompson"), 33.28, 0.11),
        (TEN_UNIFORM | {"prior": {"alpha": 1, "beta": 8}}, agent("thompson"), 50.27, 0.09),
        (TEN_UNIFORM, agent("thompson"), 28.20, 0.10),
        (TEN_UNIFORM, agent("ucb_tuned"), 36.14, 0.08),
        (TEN_UNIFORM, agent("moss"), 48.41, 0.07),
    ],
)
def test_regret_matches_an_independent_simulation(environment, played, regret, error):
    results = evaluate(study(played, environment=environment, steps=1000, episodes=10_000))
    ours = results.summary["agents"][0]["final"]["regret"]
    assert abs(ours["mean"] - regret) < 4 * math.hypot(error, ours["std"] / math.sqrt(10_000))
    assert results.holds


@given(st.integers(1, 9), st.integers(0, 9), st.sets(st.integers(1, 30), min_size=1), st.integers(1, 5))
def test_a_definition_is_given_the_known_rewards_and_no_others(batch, delay, steps, arms):
    rng = np.random.default_rng(0)
    pulled, paid = rng.integers(arms, size=(3, 30), dtype=np.int16), rng.normal(size=(3, 30))
    environment = Environment("gaussian", arms, batch=batch, delay=delay)
    past = Past(Experiment(environment, 30, 3, 1), pulled, paid, np.array(sorted(steps)), rng)
    for episode, place, arm in np.ndindex(past.shape):
        known = [s for s in range(1, 31) if s + delay <= batch * ((past.steps[place] - 1) // batch)]
        own = [paid[episode, s - 1] for s in known if pulled[episode, s - 1] == arm]
        assert past.n[episode, place, arm] == len(own)
        assert past.mean[episode, place, arm] == pytest.approx(np.mean(own or [0]))


@given(st.floats(0.05, 1e5), st.floats(0.05, 1e5), st.floats(1e-9, 0.999))
def test_the_beta_tail_is_scipys(a, b, tail):
    x = stats.beta.isf(tail, a, b).clip(1e-6, 1 - 1e-6)
    assert beta_tail(a, b, math.log(x / (1 - x)))[0] == pytest.approx(stats.beta.sf(x, a, b), rel=1e-7, abs=1e-300)


@given(st.integers(2, 10**9))
def test_the_normal_quantile_is_scipys(step):
    assert normal_quantile(1 / step, 0.0) == pytest.approx(stats.norm.isf(1 / step), abs=1e-12)


@pytest.mark.parametrize("mean", [1e-4, 0.3, 7.0, 1e4])
@pytest.mark.parametrize("reach", [1e-4, 0.05, 1.0, 20.0])
def test_kl_ucbs_indices_solve_their_equations(mean, reach):
    for kind, index in (("poisson", kl_ucb._poisson_index), ("exponential", kl_ucb._exponential_index)):
        facts = rewards.of(Environment(kind, 1))
        root = optimize.brentq(lambda q: facts.divergence(mean, q) - reach, mean, 1e15, xtol=1e-20)  # noqa: B023
        with np.errstate(over="ignore"):
            assert index(mean, reach) == pytest.approx(root, rel=1e-10)


def test_a_window_that_holds_everything_is_plain_ucb():
    [windowed, plain] = load_study(study(agent("sliding_window_ucb", window=10**7), agent("ucb"), steps=300)).runs
    recording = simulate(windowed.experiment, windowed.agent, range(100))
    as_ucb = stages.reduce(replace(windowed, agent=plain.agent), recording).arrays
    assert run_checks([Case(plain.experiment, plain.agent, as_ucb)])[0][0].verdict == "pass"
