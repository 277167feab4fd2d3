"""The checks of an environment itself: its rewards and its means, against what the study declares."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from mabreport import rewards as kinds
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check
from mabreport.analysis.checks.coverage import coverage
from mabreport.analysis.checks.ranks import differences, ranks, tally, uniformity
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.theory.arms import rounding
from mabreport.core.experiment import Agent, BetaPrior, Environment, Experiment, NormalPrior, Prior, UniformPrior
from mabreport.rewards.base import Floats
from mabreport.simulation.history import PULLS, history_size
from mabreport.simulation.recording import Recording

REWARDS = 16_000
"""The budget for rewards to rank."""
ARM_GROUPS = 10
"""Each arm's rewards are also tested by themselves. With more arms than this, they are tested in groups."""


def evidence(experiment: Experiment, agent: Agent, recording: Recording) -> Arrays:
    """Tally the ranks of the rewards, drawn means and drift, and measure how far the other means are off."""
    environment, rng = experiment.environment, np.random.default_rng([experiment.seed, 1])
    declared = _declared_means_pulled(environment, recording)
    arrays = {
        "reward_ranks": _reward_ranks(experiment, agent, recording, declared, rng),
        "mean_errors": _mean_errors(environment, recording, declared),
    }
    if not environment.means and environment.prior:
        arrays["prior_ranks"] = _prior_ranks(environment, environment.prior, recording.history_ends[:, 0], rng)
    if environment.drift:
        arrays["drift_ranks"] = _drift_ranks(experiment, recording)
    if environment.late_rewards:
        arrays["worst_delivery"] = _worst_delivery(environment, recording.history_known[0])
    return arrays


def _declared_means_pulled(environment: Environment, recording: Recording) -> Floats:
    """What the study says each pulled arm's mean was, leaving out any drift. Drawn means are the episode's own."""
    arms = recording.history_arms.astype(np.intp)
    if environment.means:
        at_first = np.array(environment.means, float)[arms]
    else:
        at_first = np.take_along_axis(recording.history_ends[: len(arms), 0], arms, axis=1)
    if not environment.changes:
        return at_first
    steps = np.arange(1, arms.shape[1] + 1)
    latest = np.searchsorted([change.step for change in environment.changes], steps, side="right") - 1
    return np.where(latest < 0, at_first, np.array([change.means for change in environment.changes])[latest, arms])


def _reward_ranks(
    experiment: Experiment, agent: Agent, recording: Recording, declared: Floats, rng: np.random.Generator
) -> Floats:
    environment, covered = experiment.environment, coverage(experiment, agent, REWARDS)
    sample = np.s_[: covered.episodes, covered.steps - 1]
    arms = recording.history_arms[sample].astype(np.intp)
    means = (recording.history_pulled_means if environment.drift else declared)[sample]
    ranked = ranks(recording.history_rewards[sample], lambda x: kinds.of(environment).cdf(x, means, arms), rng)
    by_arm = tally(ranked, arms // _group_size(environment), len(_arm_groups(environment)))
    return np.vstack([by_arm.sum(axis=0), by_arm, tally(differences(ranked, 0)), tally(differences(ranked, 1))])


def _group_size(environment: Environment) -> int:
    return math.ceil(environment.arms / ARM_GROUPS)


def _arm_groups(environment: Environment) -> list[str]:
    size = _group_size(environment)
    spans = [(first, min(first + size, environment.arms) - 1) for first in range(0, environment.arms, size)]
    return [f"arm {first}" if first == last else f"arms {first} to {last}" for first, last in spans]


@check("environment", "Rewards' distribution", "Rewards are independent draws from their arms' declared distributions.")
def rewards(case: Case) -> Test:
    by_arm = [f"the rewards of {arms}" for arms in _arm_groups(case.experiment.environment)]
    groups = ["all rewards", *by_arm, "the differences between episodes", "the differences between steps"]
    covered = coverage(case.experiment, case.agent, REWARDS)
    return replace(uniformity(case.arrays["reward_ranks"], groups, PULLS), covered=covered.description)


def _worst_delivery(environment: Environment, known: Floats) -> Floats:
    """The step at which the count of known rewards is furthest off, what it should be there, and what it is."""
    due = np.array([environment.known_rewards(step + 1) for step in range(len(known))])
    worst = np.argmax(np.abs(known - due))
    return np.array([worst + 1, due[worst], known[worst]])


def _late_rewards(case: Case) -> bool:
    return case.experiment.environment.late_rewards


@check("environment", "Delivery", "At each step, the policy knows as many rewards as are due by then.", _late_rewards)
def delivery(case: Case) -> Test:
    step, due, known = case.arrays["worst_delivery"]
    covered = f"steps 1 to {history_size(case.experiment, case.agent).steps:,}, in 1 episode"
    parts = None if known == due else [f"step {step:,.0f}"]
    return Test(due, known, lambda risk: 0.0, parts, covered=covered)


def _mean_errors(environment: Environment, recording: Recording, declared: Floats) -> Floats:
    """The largest error of a true mean: at the first step, along the history, and at the last step."""
    first, last = recording.history_ends.transpose(1, 0, 2)
    at_first = first - (environment.means or first)
    at_last = last - (environment.changes[-1].means if environment.changes else first)
    along = recording.history_pulled_means - declared if environment.means_move else np.zeros((1, 1))
    if environment.drift:  # means are then declared only at the steps that set them
        at_last = np.zeros(1)
        along = along[:, [0, *(change.step - 1 for change in environment.changes if change.step <= along.shape[1])]]
    return np.array([np.abs(errors).max() for errors in (at_first, along, at_last)])


@check("environment", "True means", "The arms have the means that the study gives, and change only as it says.")
def means(case: Case) -> Test:
    parts = ["the first step", "the steps of the history", "the last step"]
    return Test(0.0, case.arrays["mean_errors"], lambda risk: 0.0, parts)


def _prior_ranks(environment: Environment, prior: Prior, drawn: Floats, rng: np.random.Generator) -> Floats:
    facts = kinds.of(environment)
    least = -np.inf if facts.unbounded else facts.mean_range[0]  # a smaller draw is raised to it

    def cdf(x: Floats) -> Floats:
        match prior:
            case NormalPrior(mean, std):
                return np.array(special.ndtr((x - mean) / max(std, 1e-200)))
            case UniformPrior(low, high):
                return ((x - low) / max(high - low, 1e-200)).clip(0, 1)
            case BetaPrior(alpha, beta):
                return np.array(special.betainc(alpha, beta, x.clip(0, 1)))

    return _by_episode_and_arm(ranks(drawn, lambda x: cdf(x) * (x >= least), rng))


def _by_episode_and_arm(ranked: Floats) -> Floats:
    return np.vstack([tally(ranked), tally(differences(ranked, 0)), tally(differences(ranked, 1))])


_DIFFERENCES = ["the differences between episodes", "the differences between arms"]


def _draws_prior(case: Case) -> bool:
    return not case.experiment.environment.means


@check("environment", "Drawn means", "Each episode draws its arms' means independently from the prior.", _draws_prior)
def prior(case: Case) -> Test:
    episodes = history_size(case.experiment, case.agent).episodes_with_means
    test = uniformity(case.arrays["prior_ranks"], ["the drawn means", *_DIFFERENCES], PULLS)
    return replace(test, covered=f"the first {episodes:,} episodes" if episodes < case.experiment.episodes else None)


def _drift_ranks(experiment: Experiment, recording: Recording) -> Floats:
    """Of every arm's whole drift since its mean was last set, and of single steps between two pulls of one arm."""
    environment, (first, last) = experiment.environment, recording.history_ends.transpose(1, 0, 2)
    since, start = (environment.changes[-1].step, environment.changes[-1].means) if environment.changes else (1, first)
    whole = (last - start) / math.sqrt(experiment.steps - since) if since < experiment.steps else last[:0]

    steps = np.arange(2, recording.history_arms.shape[1] + 1)
    repeated = (np.diff(recording.history_arms) == 0) & ~np.isin(steps, [c.step for c in environment.changes])
    single = np.diff(recording.history_pulled_means)[repeated]
    ranked, ranked_single = (special.ndtr(moves / environment.drift) for moves in (whole, single))
    return np.vstack([_by_episode_and_arm(ranked), tally(ranked_single)])


def _drifts(case: Case) -> bool:
    return case.experiment.environment.drift > 0


@check("environment", "Drift", "After every step, each mean takes a normal step of the declared size.", _drifts)
def drift(case: Case) -> Test:
    if case.experiment.environment.drift < 1e4 * rounding(case.experiment) / case.experiment.steps:
        raise DoesNotApply("the drift is too small to tell from rounding")
    groups = ["the arms' total moves", *_DIFFERENCES, "the single steps"]
    return uniformity(case.arrays["drift_ranks"], groups, PULLS)
