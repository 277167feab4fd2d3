"""Realistic bugs in every policy and environment. Each must fail the checks of a study that uses what it breaks."""

import math

import pytest
from helpers import ROOT, TEN_DRAWN, THREE_ARMS, greedy, study
from planting import failed_checks, in_means, in_policy, in_rewards, paying_with, with_params, with_settings

from mabreport import rewards
from mabreport.policies import POLICIES


def agent(policy, **params):
    return {"policy": policy, **params}


UCB, THOMPSON, KL_UCB, BAYES_UCB = map(agent, ("ucb", "thompson", "kl_ucb", "bayes_ucb"))
GRADIENT, EXP3 = agent("gradient", step_size=0.1), agent("exp3", gamma=0.1)
WINDOW, DISCOUNTED = agent("sliding_window_ucb", window=100), agent("discounted_ucb", discount=0.99)

GAUSSIAN = {"kind": "gaussian", "means": [0, 0.5, 1]}
UNEQUAL_NOISE = GAUSSIAN | {"stds": [2, 1, 0.5]}
HEAVY_TAILS = {"kind": "student_t", "means": [0, 0.5, 1], "df": 3}
POISSON, EXPONENTIAL = ({"kind": kind, "means": [1, 1.5, 2]} for kind in ("poisson", "exponential"))
LOGGED = {"kind": "data", "file": "log.csv", "arm": "arm", "reward": "paid"}
LOG = "arm,paid\n" + "a,0\n" * 30 + "a,4\n" * 9 + "a,20\n" + "b,0\n" * 25 + "b,3\n" * 15
DRIFTING = TEN_DRAWN | {"drift": 0.01}
SWITCHING = THREE_ARMS | {"changes": [{"step": 301, "means": [0.9, 0.5, 0.3]}]}
BETA_PRIOR = {"kind": "bernoulli", "arms": 10, "prior": {"alpha": 1, "beta": 8}}
BATCHED, DELAYED = THREE_ARMS | {"batch": 100}, THREE_ARMS | {"delay": 100}
LONG = {"steps": 8000}

POLICY_BUGS = {
    "decay ignored": (greedy(0.5, decay=50), THREE_ARMS, with_params(decay=None)),
    "a late decay ignored": (greedy(0.5, decay=3000), THREE_ARMS | LONG, with_params(decay=None)),
    "step_size ignored": (greedy(0.1, step_size=0.1), DRIFTING, with_params(step_size=None)),
    "initial ignored": (greedy(0, step_size=0.1, initial=5), TEN_DRAWN, with_params(initial=0)),
    "initial ignored by sample means": (greedy(0.1, initial=5), TEN_DRAWN, with_params(initial=0)),
    "ε too large by half": (greedy(0.3), THREE_ARMS, with_params(epsilon=0.45)),
    "the last arm never explored": (
        greedy(0.1),
        TEN_DRAWN,
        in_policy("epsilon_greedy", "stretch = len(arms) /", "stretch = (len(arms) - 1) /"),
    ),
    "step_size ignored among many arms": (
        greedy(0.1, step_size=0.1),
        {"kind": "gaussian", "arms": 100},
        with_params(step_size=None),
    ),
    "a commit one round late": (agent("explore_first", pulls=10), TEN_DRAWN, with_params(pulls=11)),
    "a late commit never made": (agent("explore_first", pulls=300), TEN_DRAWN | LONG, with_params(pulls=10**6)),
    "an inverted temperature": (agent("softmax", temperature=0.5), THREE_ARMS, with_params(temperature=2)),
    "a gradient with no baseline": (GRADIENT, {"kind": "gaussian", "means": [4, 5]}, with_params(baseline=False)),
    "a gradient's step halved": (GRADIENT, TEN_DRAWN, with_params(step_size=0.05)),
    "UCB without the log": (UCB, THREE_ARMS, in_policy("ucb", "log(block.step)", "block.step")),
    "UCB with c halved": (UCB, TEN_DRAWN, with_params(c=math.sqrt(2) / 2)),
    "UCB with c = 1.41 for √2": (UCB, THREE_ARMS, with_params(c=1.41)),
    "α and β swapped": (
        THOMPSON,
        THREE_ARMS,
        in_policy("thompson", "/= block.chance.gamma[lanes]", "= block.chance.gamma[lanes] / arm.score[lanes]"),
    ),
    "no update on failure": (THOMPSON, THREE_ARMS, in_policy("thompson", "(count - total)", "0.0 * count")),
    "the Beta prior ignored": (agent("thompson", prior_beta=8), BETA_PRIOR, with_params(prior_beta=1)),
    "the noise taken for its square": (
        THOMPSON,
        UNEQUAL_NOISE,
        in_policy("thompson", "arm.noise * arm.noise", "arm.noise"),
    ),
    "a Gamma prior's rate ignored": (agent("thompson", prior_beta=10), POISSON, with_params(prior_beta=1)),
    "the highest rate taken for the best": (
        THOMPSON,
        EXPONENTIAL,
        in_policy("thompson", "= -block.chance.gamma", "= block.chance.gamma"),
    ),
    "a KL threshold of ln(t + 1)": (
        KL_UCB,
        POISSON,
        in_policy("kl_ucb", "level = log(block.step)", "level = log(block.step + 1)"),
    ),
    "a KL threshold doubled": (KL_UCB, THREE_ARMS, in_policy("kl_ucb", "arms_played = log(", "arms_played = 2 * log(")),
    "Poisson's KL on exponential arms": (
        KL_UCB,
        EXPONENTIAL,
        in_policy("kl_ucb", "FastForm(choose_exponential)", "FastForm(choose_poisson)"),
    ),
    "an even split without the last arm": (
        agent("uniform"),
        THREE_ARMS,
        in_policy("uniform", "* len(arms)", "* (len(arms) - 1)"),
    ),
    "UCB-Tuned without its cap": (agent("ucb_tuned"), THREE_ARMS, in_policy("ucb_tuned", "min(0.25,", "min(1e9,")),
    "UCB-V without its last term": (agent("ucb_v"), THREE_ARMS, in_policy("ucb_v", "3.0 * level", "0.0 * level")),
    "MOSS without K": (agent("moss"), THREE_ARMS, in_policy("moss", "block.steps / len(arms)", "block.steps")),
    "Bayes-UCB with Jeffreys' prior": (BAYES_UCB, THREE_ARMS, with_params(prior_alpha=0.5, prior_beta=0.5)),
    "a quantile at 1 − 1/2t": (BAYES_UCB, GAUSSIAN, in_policy("bayes_ucb", "(1.0 / block.step", "(0.5 / block.step")),
    "Exp3 without importance weights": (EXP3, THREE_ARMS, in_policy("exp3", " / state.past[slot, lane].chance", "")),
    "a window one too long": (WINDOW, SWITCHING, with_params(window=101)),
    "a long window that never slides": (WINDOW | {"window": 2000}, THREE_ARMS | LONG, with_params(window=10**6)),
    "discount ignored": (DISCOUNTED, SWITCHING, with_params(discount=1)),
    "only the pulled arm discounted": (
        DISCOUNTED,
        SWITCHING,
        in_policy("discounted_ucb", "else 0.0\n", "else 0.0\n            discount = state.params.discount**pulled\n"),
    ),
    "arms taken in turn for an even split": (
        agent("uniform"),
        THREE_ARMS,
        in_policy("uniform", "np.int32(uniform(block.chance, lane) * len(arms))", "block.step % len(arms)"),
    ),
    "a reward one step early": (UCB, DELAYED, with_settings(delay=99)),
    "delay ignored": (THOMPSON, DELAYED, with_settings(delay=0)),
    "batch ignored": (THOMPSON, BATCHED, with_settings(batch=1)),
    "batch ignored by a gradient": (GRADIENT, BATCHED, with_settings(batch=1)),
    "batch ignored by ε-greedy": (greedy(0.1), BATCHED, with_settings(batch=1)),
    "a long batch delivered at half": (THOMPSON, THREE_ARMS | {"batch": 4000} | LONG, with_settings(batch=2000)),
}

ENVIRONMENT_BUGS = {
    "noise doubled": ("rewards", TEN_DRAWN, paying_with(noise=2.0)),
    "noise absent": ("rewards", TEN_DRAWN, paying_with(noise=0.0)),
    "noise taken for a variance": ("rewards", GAUSSIAN | {"noise": 1.5}, paying_with(noise=1.5**0.5)),
    "stds in the wrong order": ("rewards", UNEQUAL_NOISE, paying_with(stds=(0.5, 1.0, 2.0))),
    "df ignored": ("rewards", HEAVY_TAILS, paying_with(df=1e6)),
    "a Bernoulli arm that pays on failure": (
        "rewards",
        THREE_ARMS,
        in_rewards("bernoulli", " < world.mean", " > world.mean"),
    ),
    "one normal for all episodes": ("rewards", GAUSSIAN, in_rewards("gaussian", "normal[lane]", "normal[0]")),
    "a Poisson count off by one": ("rewards", POISSON, in_rewards("poisson", "(1.0 / count)", "(1.0 / (count + 1))")),
    "a rate taken for the mean": (
        "rewards",
        EXPONENTIAL,
        in_rewards("exponential", "world.mean[lane] * ", "1 / world.mean[lane] * "),
    ),
    "every arm paid from the first one's log": (
        "rewards",
        LOGGED,
        in_rewards("data", "np.uint64(world.arm[lane])", "np.uint64(0)"),
    ),
    "drift doubled": ("drift", DRIFTING, with_settings(drift=0.02)),
    "drift absent": ("drift", DRIFTING, with_settings(drift=0.0)),
    "the same drift for every arm": (
        "drift",
        GAUSSIAN | {"drift": 0.1},
        in_means("        draw_normals(world.luck)\n", "        if k == 0:\n            draw_normals(world.luck)\n"),
    ),
    "the prior's mean ignored": (
        "prior",
        TEN_DRAWN | {"prior": {"mean": 0.5, "std": 1}},
        with_settings(prior_first=0.0),
    ),
    "the prior's std squared": ("prior", TEN_DRAWN | {"prior": {"mean": 0, "std": 2}}, with_settings(prior_second=4.0)),
    "a Beta prior's α and β swapped": ("prior", BETA_PRIOR, with_settings(prior_first=8.0, prior_second=1.0)),
    "a uniform prior's width taken for its top": (
        "prior",
        BETA_PRIOR | {"prior": {"low": 0.2, "high": 0.7}},
        with_settings(prior_second=0.9),
    ),
    "a change one step late": ("means", SWITCHING, with_settings(means_from=lambda steps: steps + (steps > 1))),
    "changes ignored": ("means", SWITCHING, with_settings(means_from=lambda steps: steps * (steps == 1))),
    "a change beyond the history ignored": (
        "means",
        THREE_ARMS | {"changes": [{"step": 39_000, "means": [0.9, 0.5, 0.3]}], "steps": 40_000},
        with_settings(means_from=lambda steps: steps * (steps == 1)),
    ),
    "every reward one step early": ("delivery", THREE_ARMS | {"delay": 1}, with_settings(delay=0)),
    "batches one step too long": ("delivery", BATCHED | {"delay": 5}, with_settings(batch=101, delay=4)),
    "means in reverse order": ("means", THREE_ARMS, with_settings(means=lambda means: means[:, ::-1].copy())),
}


@pytest.mark.parametrize("bug", POLICY_BUGS)
def test_the_replay_catches_a_bug_in_a_policy(bug, tmp_path):
    played, environment, plant = POLICY_BUGS[bug]
    settings = study(played, environment=environment, steps=1000)
    assert failed_checks(settings) == set()
    assert "replay" in failed_checks(settings, plant, tmp_path)


@pytest.mark.parametrize("bug", ENVIRONMENT_BUGS)
def test_a_bug_in_an_environment_is_caught(bug, tmp_path, monkeypatch):
    check, environment, plant = ENVIRONMENT_BUGS[bug]
    (tmp_path / "log.csv").write_text(LOG)
    monkeypatch.chdir(tmp_path)
    settings = study(greedy(0.1), environment=environment, steps=1000)
    assert failed_checks(settings) == set()
    assert check in failed_checks(settings, plant, tmp_path)


def test_a_reward_delivered_early_to_a_users_policy_is_caught():
    settings = study(agent(str(ROOT / "config/count_bonus.py"), bonus=1), environment=DELAYED, steps=300)
    assert failed_checks(settings) == set()
    assert failed_checks(settings, with_settings(delay=99)) == {"delivery"}


def test_every_policy_and_every_kind_of_reward_has_a_planted_bug():
    assert {played["policy"] for played, _, _ in POLICY_BUGS.values()} == set(POLICIES)
    spoiled = {environment["kind"] for check, environment, _ in ENVIRONMENT_BUGS.values() if check == "rewards"}
    assert spoiled == set(rewards.KINDS)
