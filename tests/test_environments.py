"""Every kind and key of environment, against SciPy and against what the definitions say by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mabreport import rewards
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
from mabreport.lockstep import block
from mabreport.simulation import recording as r
from mabreport.simulation.history import HistorySize
from mabreport.simulation.runner import simulate

pytestmark = pytest.mark.xdist_group("policies")


def greedy(epsilon, **params):
    return Agent("epsilon_greedy", {"epsilon": epsilon, "initial": 0, "step_size": None, "decay": None} | params)


def arms(kind, *means, **keys):
    return Environment(kind, len(means), means, **keys)


def logged(*tallies):
    means = (np.average(tally.rewards, weights=tally.counts) for tally in tallies)
    return arms("data", *map(float, means), tallies=tallies)


def recorded(environment, steps, episodes, agent=None, parts=1):
    """A recording that keeps every step of every episode. The default agent pulls arms at random."""
    experiment, cuts = Experiment(environment, steps, episodes, 1), np.linspace(0, episodes, parts + 1, dtype=int)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(r, "history_size", lambda *_: HistorySize(episodes, steps, episodes))
        return r.merge(simulate(experiment, agent or greedy(1), part) for part in map(range, cuts, cuts[1:]))


def assert_drawn_from(values, distribution):
    """A χ² test on a hundred even bins, and finer ones in the tails."""
    tails = np.array([1e-4, 1e-3])
    edges = np.unique(distribution.ppf(np.r_[tails, np.linspace(0.01, 0.99, 99), 1 - tails[::-1]]))
    chances = np.diff(np.r_[0, distribution.cdf(edges), 1])
    counts = np.bincount(np.searchsorted(edges, values.ravel()), minlength=len(chances))
    possible = chances > 1e-12
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], chances[possible] * values.size).pvalue > 1e-4


def tallied(tally):
    return stats.rv_discrete(values=(tally.rewards, np.divide(tally.counts, sum(tally.counts))))


REVENUE = Tally((0, 0.5, 9.99, 250), (9000, 3, 990, 7))
MANY = Tally(tuple(np.arange(500) / 4 - 20), tuple(1 + np.arange(500) % 7 * 30))
KINDS = {
    "bernoulli": (arms("bernoulli", 0.001, 0.7), [stats.bernoulli(0.001), stats.bernoulli(0.7)]),
    "gaussian": (arms("gaussian", 0, 3, stds=(2, 0.1)), [stats.norm(0, 2), stats.norm(3, 0.1)]),
    "student_t": (arms("student_t", 0, 3, stds=(2, 0.1), df=2.5), [stats.t(2.5, 0, 2), stats.t(2.5, 3, 0.1)]),
    "exponential": (arms("exponential", 1e-3, 40), [stats.expon(0, 1e-3), stats.expon(0, 40)]),
    "poisson": (arms("poisson", *(means := (0.01, 1.5, 9.99, 10, 37.2, 1e6))), [*map(stats.poisson, means)]),
    "data": (logged(REVENUE, MANY, REVENUE), [tallied(REVENUE), tallied(MANY), tallied(REVENUE)]),
}


def test_every_kind_is_tested():
    assert KINDS.keys() == rewards.KINDS.keys()


@pytest.mark.parametrize("kind", KINDS)
def test_rewards_have_their_distribution_out_to_the_tails(kind):
    environment, distributions = KINDS[kind]
    recording = recorded(environment, 8000 * environment.arms, 64)
    for arm, distribution in enumerate(distributions):
        assert_drawn_from(recording.history_rewards[recording.history_arms == arm], distribution)


def test_the_largest_poisson_mean_is_exact_too():
    assert_drawn_from(recorded(arms("poisson", 1e9), 8000, 64).history_rewards, stats.norm(1e9, math.sqrt(1e9)))


@pytest.mark.parametrize("kind", KINDS)
def test_facts_are_those_of_the_distribution(kind):
    environment, distributions = KINDS[kind]
    facts, means = rewards.of(environment), np.array(environment.means)
    assert facts.variance(means) == pytest.approx([distribution.var() for distribution in distributions])
    assert facts.support == (min(d.support()[0] for d in distributions), max(d.support()[1] for d in distributions))
    for arm, distribution in enumerate(distributions):
        points = np.add.outer(distribution.ppf([0.001, 0.3, 0.9, 0.9999]), [-1, -0.01, 0, 0.01]).ravel()
        ours = facts.cdf(points, np.full(points.shape, means[arm]), np.full(points.shape, arm))
        assert ours == pytest.approx(distribution.cdf(points), abs=1e-9)


@pytest.mark.parametrize(
    ("environment", "family"),
    [
        (arms("bernoulli", 0.2), stats.bernoulli),
        (arms("gaussian", 0.2, noise=0.5), lambda mean: stats.norm(mean, 0.5)),
        (arms("poisson", 0.2), stats.poisson),
        (arms("exponential", 0.2), lambda mean: stats.expon(0, mean)),
    ],
)
def test_divergences_and_tail_bounds_hold(environment, family):
    facts, means, ours, theirs = rewards.of(environment), np.array([0.2]), family(0.2), family(0.6)
    density = "logpmf" if facts.whole else "logpdf"
    divergence = ours.expect(lambda x: getattr(ours, density)(x) - getattr(theirs, density)(x))
    assert facts.divergence(means, np.array([0.6])) == pytest.approx([divergence])
    low, high = np.clip(ours.support(), -20, 20)
    for s in (-2, -0.1, 0.1, 2):
        bound = facts.variance(means)[0] * s * s / 2 / (1 - facts.tail_scale(means) * abs(s))
        assert math.log(ours.expect(lambda x, s=s: np.exp(s * (x - 0.2)), lb=low, ub=high)) <= bound + 1e-7


@pytest.mark.parametrize("environment", [arms("poisson", 0), arms("gaussian", 3), arms("student_t", 3, df=4)])
def test_an_arm_without_noise_pays_its_mean(environment):
    (mean,) = environment.means
    assert (recorded(environment, 50, 64).history_rewards == mean).all()
    points = np.array([mean - 1e-9, mean])
    assert rewards.of(environment).cdf(points, np.full(2, mean), np.zeros(2, int)).tolist() == [0, 1]


def test_a_log_of_zeros_and_ones_gives_bernoulli_arms():
    environment = logged(Tally((0, 1), (3, 1)), Tally((0,), (5,)), Tally((1,), (2,)))
    assert (rewards.of(environment).family, rewards.of(environment).support) == ("bernoulli", (0, 1))
    assert recorded(environment, 50, 64).digest() == recorded(arms("bernoulli", 0.25, 0, 1), 50, 64).digest()


def test_any_other_log_is_taken_for_gaussian_with_its_own_moments():
    facts = rewards.of(logged(REVENUE, MANY))
    everything = np.repeat(REVENUE.rewards + MANY.rewards, REVENUE.counts + MANY.counts)
    assert (facts.model, facts.family, facts.whole) == ("gaussian", None, False)
    assert facts.assumed_noises == pytest.approx([everything.std()] * 2)
    assert vars(facts.assumed_prior) == pytest.approx({"mean": everything.mean(), "std": everything.std()})


def test_a_million_distinct_rewards_are_held_once_for_pooled_arms():
    tally = Tally(tuple(range(10**6)), (1,) * 10**6)
    environment = arms("data", *[499_999.5] * 100, tallies=(tally,) * 100)
    assert rewards.of(environment).sampler().table.nbytes < 25e6
    assert_drawn_from(recorded(environment, 4000, 64).history_rewards, stats.randint(0, 10**6))


@pytest.mark.parametrize(
    ("kind", "prior", "distribution"),
    [
        ("gaussian", NormalPrior(1, 3), stats.norm(1, 3)),
        ("bernoulli", UniformPrior(0.2, 0.5), stats.uniform(0.2, 0.3)),
        ("bernoulli", BetaPrior(1, 8), stats.beta(1, 8)),
        ("bernoulli", BetaPrior(0.3, 0.5), stats.beta(0.3, 0.5)),
    ],
)
def test_drawn_means_follow_their_prior_and_stay(kind, prior, distribution):
    first, last = recorded(Environment(kind, 50, prior=prior), 3, 4000).history_ends.swapaxes(0, 1)
    assert_drawn_from(first, distribution)
    assert (first == last).all()
    assert abs(np.corrcoef(first[:, 0], first[:, 1])[0, 1]) < 4 / math.sqrt(4000)


def test_drawn_exponential_means_stay_positive():
    assert recorded(Environment("exponential", 50, prior=BetaPrior(0.05, 5)), 1, 64).history_ends.min() == 1e-9


def test_drift_is_a_normal_step_after_every_step():
    means = recorded(arms("gaussian", 2, noise=1, drift=0.3), 4000, 64).history_pulled_means
    assert (means[:, 0] == 2).all()
    assert_drawn_from(np.diff(means), stats.norm(0, 0.3))


def test_changes_hold_from_their_step_on():
    changes = (Change(2, (0.0, 1.0)), Change(3, (0.25, 0.25)), Change(10, (0.75, 0.0)))
    recording = recorded(arms("bernoulli", 1.0, 0.5, changes=changes), 10, 130)
    means = np.array([(1, 0.5), (0, 1), *[(0.25, 0.25)] * 7, (0.75, 0)])
    pulled = means[np.arange(10), recording.history_arms]
    assert (recording.history_pulled_means == pulled).all()
    assert (recording.kept[:, -1, r.REGRET] == (means.max(axis=1) - pulled).sum(axis=1)).all()
    assert recording.worst_regret.tolist() == [0.5, 1.5, 2.25]  # at steps 1, 5 and 10


def test_the_worst_regret_is_the_largest_over_episodes():
    recording = recorded(Environment("bernoulli", 3, prior=UniformPrior(0, 1)), 10, 200, parts=3)
    assert recording.worst_regret == pytest.approx(np.ptp(recording.history_ends, axis=2).max() * np.array([1, 5, 10]))


@given(st.integers(1, 12), st.integers(0, 35), st.sampled_from([2, 3, 40]))
def test_an_agent_knows_just_the_rewards_that_are_due(batch, delay, count):
    environment = arms("gaussian", *range(count), noise=1, batch=batch, delay=delay)
    recording, steps = recorded(environment, 30, 70, greedy(0.3)), np.arange(1, 31)
    pulled = recording.history_arms[..., None] == np.arange(count)
    for step in steps:
        known = pulled & (steps + delay <= batch * (step // batch))[:, None]  # when choosing for the next step
        estimates = (known * recording.history_rewards[..., None]).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        assert recording.arms[step - 1, r.ESTIMATE, :, 0] == pytest.approx(estimates.mean(axis=0))
    assert recording.arms[:, r.PULLS, :, 0] == pytest.approx(pulled.cumsum(axis=1).mean(axis=0))


def test_a_long_delay_narrows_the_block_and_changes_no_episode(monkeypatch):
    environment = arms("bernoulli", 0.3, 0.6, delay=50)
    wide = recorded(environment, 200, 70, greedy(0.1))
    monkeypatch.setattr(block, "RING_BYTES", 3000)
    narrow = recorded(environment, 200, 70, greedy(0.1))
    assert (narrow.history_arms == wide.history_arms).all()
    assert narrow.curves == pytest.approx(wide.curves)
    assert narrow.digest() != wide.digest()  # the sums were taken in another order


def plain_decisions(pulled, paid, means):
    """One episode's wrong pick, simple regret and significance, and each arm's error and coverage."""
    samples = [paid[pulled == arm] for arm in range(len(means))]
    averages = np.array([sample.mean() if len(sample) else math.nan for sample in samples])
    variances = np.array(
        [stats.tvar(s) / len(s) if len(set(s)) > 1 else 0 if len(s) > 1 else math.nan for s in samples]
    )
    gaps = (means.max() - means)[averages == np.nanmax(averages)]
    joint, critical = variances[1:] + variances[0], stats.norm.isf(0.025 / (len(means) - 1))
    significant = ((joint > 0) & (abs(averages[1:] - averages[0]) > critical * np.sqrt(joint))).any()
    covered = abs(averages - means) <= 1.96 * np.sqrt(variances)
    return [(gaps > 0).mean(), gaps.mean(), significant], averages - means, covered


@pytest.mark.parametrize(
    "environment",
    [
        arms("bernoulli", 0.1, 0.9, 0.9, 0.0),
        arms("gaussian", 0, 1, 0.5, stds=(1, 2, 0.3), batch=4, delay=3),
        arms("gaussian", 1e9, 1e9 - 1, noise=1),
        arms("poisson", 0.2, 3, 0.1),
        logged(REVENUE, Tally((0.5, 8), (30, 1))),
        Environment("bernoulli", 30, prior=UniformPrior(0, 1)),
    ],
    ids=lambda environment: environment.kind,
)
def test_decisions_are_those_of_every_pull_whatever_the_agent_estimates(environment):
    recording = recorded(environment, 16, 150, greedy(0.5, step_size=0.3, initial=2), parts=3)
    episodes = map(plain_decisions, recording.history_arms, recording.history_rewards, recording.history_ends[:, 1])
    decisions, errors, covered = map(np.array, zip(*episodes, strict=True))
    assert recording.decisions == pytest.approx(np.c_[decisions.mean(axis=0), 150 * decisions.var(axis=0)])
    assert recording.coverage[:, 0] == pytest.approx(covered.mean(axis=0))
    assert (recording.pulled_in == (~np.isnan(errors)).sum(axis=0)).all()
    assert recording.bias[:, 0] == pytest.approx(np.nanmean(errors, axis=0), abs=1e-6)
    assert recording.bias[:, 1] == pytest.approx(recording.pulled_in * np.nanvar(errors, axis=0), rel=1e-5)


def test_the_pick_is_held_against_the_last_means():
    swapped = arms("bernoulli", 1.0, 0.0, changes=(Change(100, (0.25, 1.0)),))
    assert recorded(swapped, 100, 64).decisions[:2, 0].tolist() == [1, 0.75]
    assert recorded(replace(swapped, changes=()), 100, 64).decisions[:2, 0].tolist() == [0, 0]
