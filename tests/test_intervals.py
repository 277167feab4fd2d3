"""How often intervals hold the truth, and what comparisons conclude."""

import numpy as np
import pytest
from helpers import greedy, study
from scipy import stats

from mabreport import evaluate
from mabreport.analysis.movement import moves
from mabreport.analysis.statistics import paired_difference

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


def test_a_paired_difference_of_two_agents_is_the_paired_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 40))
    assert paired_difference(first, second, 40, 2)["ci"] == pytest.approx(
        stats.ttest_rel(first, second).confidence_interval()
    )


def test_the_episodes_said_to_be_needed_would_separate_that_gap():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=100)
    needed = paired_difference(stats.zscore(noise) + 0.1, np.zeros(100), 100, 3)["episodes_needed"]
    trials = [paired_difference(rng.normal(0.1, 1, needed), np.zeros(needed), needed, 3) for _ in range(500)]
    assert np.mean([trial["separated"] for trial in trials]) == pytest.approx(0.8, abs=0.07)


def test_twins_are_not_separated():
    twins = evaluate(study(greedy(0.2, label="a"), greedy(0.2, label="b"))).summary["ranking"]
    assert [(place["rank"], place["behind_leader"]["separated"]) for place in twins] == [(1, False), (1, False)]


def test_the_best_epsilon_depends_on_the_horizon():
    summary = evaluate(study(greedy([0.02, 0.1, 0.15, 0.4]), steps=500, episodes=40_000)).summary
    best = {row["step"]: summary["agents"][row["agent"]] for row in summary["sweeps"][0]["best"]}
    assert [best[step]["params"]["epsilon"] for step in (100, 500)] == [0.15, 0.1]
    assert best[100]["horizons"][2]["mean_reward"]["mean"] == pytest.approx(0.614, abs=0.002)
    assert best[500]["final"]["mean_reward"]["mean"] == pytest.approx(0.658, abs=0.0015)


def test_another_seed_moves_nothing_beyond_sampling_error_and_other_arms_do():
    first, *others = (evaluate(study(greedy([0, 0.3]), episodes=300, seed=seed)).summary for seed in range(40))
    assert sum(any(move.beyond_error for move in moves(first, other)) for other in others) <= 1
    changed = evaluate(
        study(greedy([0, 0.3]), episodes=300, environment={"kind": "bernoulli", "means": [0.3, 0.5, 0.8]})
    )
    assert any(move.beyond_error for move in moves(first, changed.summary))


def test_an_agent_whose_parameter_was_edited_is_compared_with_its_former_self():
    before, after = (evaluate(study(greedy([epsilon, 0.5]))).summary for epsilon in (0.1, 1))
    moved = {move.agent for move in moves(before, after) if move.beyond_error}
    assert moved == {"ε-greedy, ε = 0.1 → ε-greedy, ε = 1"}
