"""Every policy, against reference regrets, one shared contract, and the faults of other simulators."""

import json
import math
import tracemalloc

import numpy as np
import pytest
from helpers import ROOT, TEN_DRAWN, THREE_ARMS, greedy, study
from hypothesis import given
from hypothesis import strategies as st

from mabreport import evaluate
from mabreport.policies import POLICIES
from mabreport.simulation.recording import merge
from mabreport.simulation.runner import simulate
from mabreport.study.load import load_study

pytestmark = pytest.mark.xdist_group("policies")
FIVE_ARMS = {"kind": "gaussian", "means": [0.392, -0.206, 0.686, 0.475, -0.701]}
EVERY_POLICY = [
    greedy(0.1),
    {"policy": "explore_first", "pulls": 3},
    {"policy": "softmax", "temperature": 0.2},
    {"policy": "gradient", "step_size": 0.1},
    {"policy": "ucb"},
    {"policy": "kl_ucb"},
    {"policy": "thompson"},
    {"policy": "uniform"},
    {"policy": "ucb_tuned"},
    {"policy": "ucb_v"},
    {"policy": "moss"},
    {"policy": "bayes_ucb"},
    {"policy": "exp3", "gamma": 0.1},
    {"policy": "sliding_window_ucb", "window": 20},
    {"policy": "discounted_ucb", "discount": 0.95},
    {"policy": str(ROOT / "config/count_bonus.py"), "bonus": 1},
]
each_policy = pytest.mark.parametrize("agent", EVERY_POLICY, ids=lambda agent: agent["policy"][-14:])


def final(agent, **settings):
    return evaluate(study(agent, **settings)).summary["agents"][0]["final"]


@pytest.mark.parametrize(
    ("environment", "steps", "agent", "regret", "error"),
    [
        (THREE_ARMS, 1000, {"policy": "ucb"}, 45.50, 0.06),
        (THREE_ARMS, 1000, {"policy": "thompson"}, 12.62, 0.05),
        (THREE_ARMS, 1000, {"policy": "kl_ucb"}, 15.51, 0.07),
        (THREE_ARMS, 1000, {"policy": "softmax", "temperature": 0.1}, 36.3, 0.3),
        (FIVE_ARMS, 500, greedy(0.1, step_size=0.1), 64.63, 0.09),
        (FIVE_ARMS, 500, greedy(0.1, step_size=0.1, initial=3), 96.56, 0.06),
        (TEN_DRAWN, 1000, greedy(0), 507, 4),
        (TEN_DRAWN, 1000, greedy(0.01), 339, 3),
        (TEN_DRAWN, 1000, greedy(0.1), 232.8, 0.9),
        (TEN_DRAWN, 1000, greedy(0, step_size=0.1, initial=5), 241.6, 0.3),
        (TEN_DRAWN, 1000, {"policy": "ucb", "c": 2}, 148.7, 0.2),
        (TEN_DRAWN, 1000, {"policy": "gradient", "step_size": 0.1}, 186.4, 0.6),
    ],
)
def test_regret_matches_an_independent_simulation(environment, steps, agent, regret, error):
    ours = final(agent, environment=environment, steps=steps, episodes=20_000)["regret"]
    assert abs(ours["mean"] - regret) < 4 * math.hypot(error, ours["std"] / math.sqrt(20_000))


def plain_regrets(agent, environment, steps, episodes):
    """A second simulator, straight from the definitions, for the options that have no reference value."""
    rng, rows, gaussian = np.random.default_rng(0), np.arange(episodes), environment["kind"] == "gaussian"
    means = np.tile(environment["means"], (episodes, 1)) if "means" in environment else rng.random((episodes, 4))
    pulls, sums, liking = np.zeros((3, *means.shape))
    regret, noise = np.zeros(episodes), environment.get("noise", 1)
    for t in range(1, steps + 1):
        if agent["policy"] == "gradient":
            scores = liking + rng.gumbel(size=means.shape)
        elif agent["policy"] == "epsilon_greedy":
            explores = rng.random((episodes, 1)) < agent["epsilon"] * min(1, agent.get("decay", t) / t)
            scores = np.where(explores, 0, sums / np.maximum(pulls, 1)) + 1e-9 * rng.random(means.shape)
        elif gaussian:
            precision = 1 / agent["prior_std"] ** 2 + pulls / noise**2
            centre = (agent["prior_mean"] / agent["prior_std"] ** 2 + sums / noise**2) / precision
            scores = rng.normal(centre, precision**-0.5)
        else:
            scores = rng.beta(agent["prior_alpha"] + sums, agent["prior_beta"] + pulls - sums)
        arm = scores.argmax(axis=1)
        reward = rng.normal(means[rows, arm], noise) if gaussian else rng.random(episodes) < means[rows, arm]
        regret += means.max(axis=1) - means[rows, arm]
        pulls[rows, arm] += 1
        sums[rows, arm] += reward
        chances = np.exp(liking) / np.exp(liking).sum(axis=1, keepdims=True)
        liking += agent.get("step_size", 0) * reward[:, None] * (np.eye(means.shape[1])[arm] - chances)
        means = means + environment.get("drift", 0) * rng.normal(size=means.shape)
    return regret


@pytest.mark.parametrize(
    ("agent", "environment"),
    [
        (greedy(0.8, decay=10), THREE_ARMS),
        (greedy(0.1), {"kind": "bernoulli", "arms": 4}),
        (greedy(0.1), {"kind": "gaussian", "means": [0.0, 0.0, 0.0], "drift": 0.1, "noise": 0.5}),
        ({"policy": "thompson", "prior_alpha": 0.5, "prior_beta": 4}, THREE_ARMS),
        ({"policy": "thompson", "prior_mean": 1, "prior_std": 0.5}, FIVE_ARMS | {"noise": 2}),
        ({"policy": "gradient", "step_size": 0.2, "baseline": False}, {"kind": "gaussian", "means": [4.0, 5.0]}),
    ],
)
def test_other_options_match_a_plain_simulator(agent, environment):
    ours, theirs = (
        final(agent, environment=environment, episodes=8000)["regret"],
        plain_regrets(agent, environment, 100, 8000),
    )
    assert abs(ours["mean"] - theirs.mean()) < 4 * math.hypot(ours["std"], theirs.std()) / math.sqrt(8000)


def test_the_contract_covers_every_policy():
    assert {agent["policy"] for agent in EVERY_POLICY} > set(POLICIES)


@each_policy
def test_contract(agent):
    alone = evaluate(study(agent)).summary["agents"][0]
    for company, place in (([agent], 0), ([greedy(0.77), agent], 1), ([agent, greedy([0.5, 0.6])], 0)):
        again = evaluate(study(*company)).summary["agents"][place]
        assert (again["digest"], again["final"]) == (alone["digest"], alone["final"])
    assert evaluate(study(agent, seed=2)).summary["agents"][0]["digest"] != alone["digest"]

    pulls = final(agent, environment={"kind": "bernoulli", "means": [0.5] * 4}, steps=50, episodes=5000)["pulls"]
    assert all(abs(arm["mean"] - 12.5) < 4.5 * arm["std"] / math.sqrt(5000) for arm in pulls)


@each_policy
@pytest.mark.parametrize("means", [[1e6, 1e6 + 1, 1e6 - 1], [-5, -7], [0]])
def test_extreme_means_stay_finite(agent, means):
    kind = "bernoulli" if agent["policy"] in ("kl_ucb", "ucb_tuned", "ucb_v", "exp3") else "gaussian"
    means = [0, 1, 1][: len(means)] if kind == "bernoulli" else means
    results = evaluate(study(agent, environment={"kind": kind, "means": means}))
    assert results.holds
    assert all(np.isfinite(curve).all() for curve in results.curves(0).values())
    json.dumps(results.summary, allow_nan=False)


def test_exploration_reaches_every_arm():
    assert final(greedy(1), episodes=2000)["mean_reward"]["mean"] == pytest.approx(0.5, abs=0.005)


def test_ties_do_not_go_to_the_first_arm():
    assert final(greedy(0), steps=1000, episodes=4000)["mean_reward"]["mean"] == pytest.approx(0.5532, abs=0.01)


def test_no_two_episodes_share_a_stream():
    rewards = evaluate(study(environment=FIVE_ARMS, episodes=3000)).episodes(0)["mean_reward"]
    assert len(set(rewards)) == 3000


def test_a_cold_softmax_is_greedy_and_does_not_overflow():
    certain = {"kind": "gaussian", "means": [1e6, 2e6], "noise": 0}
    outcome = final({"policy": "softmax", "temperature": 1e-6}, environment=certain, episodes=1000)
    assert outcome["pulls"][0]["std"] == pytest.approx(50, abs=0.5)  # whichever arm comes first is kept


def test_ucb_plays_each_arm_first_and_refreshes_every_index():
    means, pulls = np.array([-1.0, -2.0, -3.5]), np.ones(3)
    for t in range(4, 5001):
        pulls[np.argmax(means + np.sqrt(2 * np.log(t) / pulls))] += 1
    outcome = final({"policy": "ucb"}, environment={"kind": "gaussian", "means": means, "noise": 0}, steps=5000)
    assert [arm["mean"] for arm in outcome["pulls"]] == pulls.tolist()


def test_regret_is_of_the_means_and_never_falls():
    results = evaluate(study(environment=FIVE_ARMS, episodes=1))
    gaps = max(FIVE_ARMS["means"]) - np.array(FIVE_ARMS["means"])
    assert results.curves(0)["regret"] == pytest.approx(results.arms(0)["pulls"] @ gaps)


def test_memory_does_not_grow_with_episodes_times_steps():
    evaluate(study())
    tracemalloc.start()
    evaluate(study(steps=2000, episodes=50_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # one float32 for each step of each episode would be 400 MB


def test_agents_meet_the_same_drawn_problems():
    results = evaluate(study(greedy(0.1), {"policy": "ucb"}, environment={"kind": "gaussian", "arms": 1}))
    assert (results.episodes(0)["mean_reward"] == results.episodes(1)["mean_reward"]).all()


def test_the_testbed_shows_ucbs_spike_at_step_11():
    results = evaluate(ROOT / "config/testbed.yaml")
    reward = results.curves("UCB, c = 2")["step_reward"]
    assert results.holds
    assert reward[10] > reward[9] + 0.9
    assert reward[10] > reward[12] + 0.2


@given(st.integers(2, 300), st.data())
def test_merged_shards_have_the_moments_of_their_episodes(episodes, data):
    loaded, cut = load_study(study(environment=FIVE_ARMS, episodes=episodes)), data.draw(st.integers(1, episodes - 1))
    (run,) = loaded.runs
    whole = merge(simulate(run.experiment, run.agent, part) for part in (range(cut), range(cut, episodes)))
    values = simulate(run.experiment, run.agent, range(episodes)).kept[:, -1]
    assert (whole.kept[:, -1] == values).all()
    assert whole.curves[-1, :3, 0] == pytest.approx(values.mean(axis=0))
    assert whole.curves[-1, :3, 1] == pytest.approx(values.var(axis=0) * episodes)
