"""No winner by luck, and a clear lead still reads as one."""

import re

import numpy as np
import pytest
from helpers import THREE_ARMS, greedy, parts_of, rendered, study, words_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mabreport import evaluate
from mabreport.analysis.gaps import Reading, paired_gap

RARE_LOCK_IN = {"kind": "bernoulli", "means": [0.02, 0.9]}
THOMPSON, UCB = {"policy": "thompson"}, {"policy": "ucb"}


def gap(first, second, loss, risk=0.05):
    return paired_gap((first, second), (first, second), len(first), loss, risk)


@pytest.mark.parametrize(
    ("environment", "steps", "better", "worse", "power"),
    [
        (RARE_LOCK_IN, 5000, greedy(0.01), greedy(0), {10: 0, 30: 0, 100: 0, 1000: 0.89}),
        (THREE_ARMS, 1000, {"policy": "explore_first", "pulls": 20}, {"policy": "explore_first", "pulls": 30}, {10: 0}),
        (THREE_ARMS, 1000, THOMPSON, UCB, {6: 0, 50: 0.99}),
        (THREE_ARMS, 1000, THOMPSON, {"policy": "kl_ucb"}, {10: 0, 1000: 0.99}),
    ],
)
def test_the_worse_agent_seldom_wins_and_the_better_often_does(environment, steps, better, worse, power):
    """Episodes are independent, so each group of them stands for the study under another seed."""
    results = evaluate(study(better, worse, environment=environment, steps=steps, episodes=10_000))
    regrets = sorted((results.episodes(agent)["regret"] for agent in (0, 1)), key=np.mean)
    loss = steps * np.ptp(environment["means"])
    for episodes, expected in power.items():
        groups = list(
            zip(*(np.array_split(r[: 10_000 // episodes * episodes], 10_000 // episodes) for r in regrets), strict=True)
        )
        gaps = [gap(first, second, loss) for first, second in groups]
        assert np.mean([each.reading(+1) == Reading.ON_AVERAGE for each in gaps]) <= 0.05
        assert sum(each.reading(-1) == Reading.ON_AVERAGE for each in gaps) >= stats.binom.ppf(
            0.001, len(gaps), expected
        )


@given(st.integers(6, 300), st.floats(0.001, 0.5))
def test_against_a_rare_catastrophe_the_exact_chance_of_a_wrong_winner_is_under_5_percent(episodes, chance):
    """One agent loses 1 with this chance, and otherwise nothing. Its rival always loses what it does on average."""
    rival, counts = np.full(episodes, chance), np.arange(int(chance * episodes) + 1)
    wins = [gap((np.arange(episodes) < count) * 1.0, rival, 1.0).reading(-1) == Reading.ON_AVERAGE for count in counts]
    assert stats.binom.pmf(counts, episodes, chance) @ wins <= 0.05


def test_the_gap_has_the_paired_t_interval_and_the_sign_test():
    for shift in (0.0, 0.3, 0.6, 1.0):
        first, second = np.random.default_rng(0).normal(size=(2, 40))
        first[:5], first[5:] = second[:5], first[5:] + shift
        found = gap(first, second, 1.0)
        assert found.ci == pytest.approx(stats.ttest_rel(first, second).confidence_interval())
        assert (found.above + found.below, found.above) == (35, (first > second).sum())
        assert found.lopsided == (stats.binomtest(found.above, 35).pvalue <= 0.05)


def test_the_episodes_said_to_be_needed_would_separate_that_gap():
    rng = np.random.default_rng(0)
    needed = gap(stats.zscore(rng.normal(size=100)) + 0.1, np.zeros(100), 20.0).episodes_needed
    trials = [gap(rng.normal(0.1, 1, needed), np.zeros(needed), 20.0) for _ in range(500)]
    assert np.mean([trial.separated for trial in trials]) == pytest.approx(0.8, abs=0.07)


def test_a_sample_that_missed_the_rare_lock_in_names_no_winner(tmp_path):
    (text := tmp_path / "t.md").write_text(
        "{% set greedy, exploring = agent(epsilon=0), agent(epsilon=0.01) %}"
        '{{ claim("Beats.", greedy.beats(exploring)) }} {{ claim("Usually.", greedy.usually_beats(exploring)) }}'
    )
    settings = study(greedy([0, 0.01]), environment=RARE_LOCK_IN, steps=5000, episodes=30, seed=3, text=str(text))
    summary = evaluate(settings).summary
    leader, follower = summary["ranking"]
    assert summary["agents"][leader["agent"]]["final"]["regret"]["ci"][1] < 2  # the truth is about 95
    assert leader["regret_at_most"] > 95
    assert not follower["behind_leader"]["separated"]
    assert summary["sweeps"][0]["best"][-1]["not_separated"] == [follower["agent"]]
    assert [claim["holds"] for claim in summary["claims"]] == [False, True]
    findings = words_of(rendered(parts_of(settings))["report.html"]).partition("Figure 1")[0]
    assert "lowest regret in this sample: 0.91 ± 0.45" in findings
    assert "its true regret could be as high as 442" in findings
    assert "provably" not in findings


def test_a_clear_lead_at_a_long_horizon_reads_as_one():
    settings = study(THOMPSON, UCB, environment={"kind": "bernoulli", "means": [0.9, 0.6]}, steps=100_000)
    words = words_of(rendered(parts_of(settings))["report.html"])
    assert re.search(r"did better than UCB in 100 of 100 episodes; about [\d,]+ episodes would show which", words)


def test_drawn_means_take_the_widest_loss_of_their_episodes():
    results = evaluate(study(greedy(1), environment={"kind": "bernoulli", "arms": 2}, episodes=2000))
    (standing,), regret = results.summary["ranking"], results.summary["agents"][0]["final"]["regret"]
    widest_gap = (standing["regret_at_most"] - regret["ci"][1]) * 2000 / 3 / 100
    assert 0.93 < widest_gap <= 1  # of 2,000 pairs of uniform means, all are closer with chance 6 × 10⁻⁵


def published(*values, **settings):
    entries = [{"source": "A paper", "agent": "UCB"} | value for value in values]
    return study(UCB, **{"steps": 1000, "episodes": 4000} | settings, published=entries)


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        ({"regret": "45.50"}, "agrees"),
        ({"regret": "46.9"}, "differs"),
        ({"regret": "46.9", "episodes": 50}, "agrees"),
        ({"regret": "45"}, "agrees"),
        ({"regret": "44.80"}, "differs"),
        ({"mean_reward": "0.65"}, "agrees"),
        ({"mean_reward": "0.6500"}, "differs"),
        ({"regret": "45.5", "step": 100}, "differs"),
    ],
)
def test_a_published_value_is_judged_by_both_errors_and_its_rounding(value, verdict):
    """UCB's true regret here is 45.50, with a std of about 8, so its mean reward is 0.6545."""
    results = evaluate(published(value))
    assert [entry["verdict"] for entry in results.summary["published"]] == [verdict]
    assert results.holds


def test_a_true_published_value_is_not_contradicted_by_a_lucky_sample():
    value = {"source": "Exact", "agent": "Greedy", "regret": "95"}
    settings = study(greedy(0, label="Greedy"), environment=RARE_LOCK_IN, steps=5000, episodes=30, published=[value])
    verdicts = [evaluate(settings | {"seed": seed}).summary["published"][0]["verdict"] for seed in range(60)]
    assert verdicts.count("differs") <= 0.05 * len(verdicts)  # half of these samples have no lock-in at all


def test_a_differing_published_value_is_the_first_finding():
    words = words_of(rendered(parts_of(published({"regret": "45.50"}, {"regret": "60.10"})))["report.html"])
    assert words.index("1 of 2 published values differs from ours") < words.index("UCB earns")
    assert "A paper gives 60.10, and we find 45." in words
