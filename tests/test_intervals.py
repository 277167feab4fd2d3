"""How often intervals hold the truth."""

import pytest
from helpers import greedy, study
from scipy import stats

from mabreport import evaluate
from mabreport.analysis.statistics import rate_interval

STEP_10 = {0: 0.542677083, 0.25: 0.538539787, 0.5: 0.528194890, 0.75: 0.514716613}
"""The exact mean reward."""


def test_intervals_cover_the_exact_values():
    seeds, covered, gaps_covered = 400, 0, 0
    for seed in range(seeds):
        summary = evaluate(study(greedy(list(STEP_10)), steps=10, episodes=60, seed=seed)).summary
        low, high = summary["agents"][1]["final"]["mean_reward"]["ci"]
        covered += low <= STEP_10[0.25] <= high
        regrets = [10 * (0.7 - reward) for reward in STEP_10.values()]
        leader, *others = summary["ranking"]
        gaps = [(regrets[place["agent"]] - regrets[leader["agent"]], place["behind_leader"]["ci"]) for place in others]
        gaps_covered += all(low <= gap <= high for gap, (low, high) in gaps)
    fewest, most = stats.binom.interval(0.999, seeds, 0.95)
    assert fewest <= covered <= most
    assert fewest <= gaps_covered  # all gaps at once, to a leader picked from the data


@pytest.mark.parametrize(("hits", "episodes"), [(0, 1), (0, 1000), (3, 50), (50, 50)])
def test_a_rate_has_the_exact_binomial_interval(hits, episodes):
    exact = stats.binomtest(hits, episodes).proportion_ci()
    assert rate_interval(hits / episodes, episodes) == pytest.approx((exact.low, exact.high), abs=1e-9)


def test_twins_are_not_separated():
    twins = evaluate(study(greedy(0.2, label="a"), greedy(0.2, label="b"))).summary["ranking"]
    assert [(place["rank"], place["behind_leader"]["separated"]) for place in twins] == [(1, False), (1, False)]


def test_the_best_epsilon_depends_on_the_horizon():
    summary = evaluate(study(greedy([0.02, 0.1, 0.15, 0.4]), steps=500, episodes=40_000)).summary
    best = {row["step"]: summary["agents"][row["agent"]] for row in summary["sweeps"][0]["best"]}
    assert [best[step]["params"]["epsilon"] for step in (100, 500)] == [0.15, 0.1]
    assert best[100]["horizons"][2]["mean_reward"]["mean"] == pytest.approx(0.614, abs=0.002)
    assert best[500]["final"]["mean_reward"]["mean"] == pytest.approx(0.658, abs=0.0015)
