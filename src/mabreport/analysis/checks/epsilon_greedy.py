"""Checks of ε-greedy. docs/checks.md derives their tolerances."""

import math
from typing import Any

import numpy as np

from mabreport import rewards
from mabreport.analysis.bounds import bernstein, binomial_ceiling, std_ratio
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check, each_arm
from mabreport.analysis.theory import arms
from mabreport.analysis.theory import first_steps as exact
from mabreport.analysis.theory.lock_in import LockIn
from mabreport.analysis.theory.long_run import LongRun, broken_assumption
from mabreport.rewards.base import Floats


def _epsilon_greedy(case: Case) -> bool:
    return case.agent.policy == "epsilon_greedy"


def _greedy(case: Case) -> bool:
    return _epsilon_greedy(case) and case.agent.params["epsilon"] == 0


def _plain_means(case: Case, bernoulli: bool = False) -> list[float]:
    if reason := broken_assumption(case.experiment, case.agent):
        raise DoesNotApply(reason)
    if bernoulli and rewards.of(case.experiment.environment).family != "bernoulli":
        raise DoesNotApply("theory has no exact solution for these arms")
    return list(case.experiment.environment.means or [])


def _converged(case: Case) -> LongRun:
    _plain_means(case)
    if arms.jump(case.experiment.environment) is None:
        raise DoesNotApply("the rewards' tails are too heavy for its bound")
    theory = LongRun(case.experiment, case.agent.params["epsilon"])
    if not theory.explores_enough:
        raise DoesNotApply("by half-time, exploration gives each arm too few pulls to be sure of the best")
    return theory


def _one_step(theory: LongRun) -> tuple[float, float]:
    """Bernstein's variance and jump for one step's reward, in which both the arm and its noise are random."""
    environment = theory.experiment.environment
    if math.isfinite(width := arms.width(environment)):
        return theory.variance, width
    unequal_noise = np.ptp(arms.variances(environment))
    return theory.variance + unequal_noise, max(theory.gaps.max(), arms.jump(environment) or 0)


def _misled(theory: LongRun, risk: float) -> Floats:
    """For each arm, the largest share of episodes in which it may wrongly lead during the second half."""
    episodes = theory.experiment.episodes
    return binomial_ceiling(episodes, theory.misranking * (theory.epsilon < 1), risk) / episodes


@check("policy", "Long-run line", "The second half's mean reward is ε·mean(p) + (1 − ε)·max(p).", _epsilon_greedy)
def line(case: Case) -> Test:
    theory, experiment = _converged(case), case.experiment
    count = experiment.episodes * (experiment.steps - experiment.half)
    step_variance, jump = _one_step(theory)

    def tolerance(risk: float) -> float:
        misled = _misled(theory, risk / 2 / len(theory.means))
        variance = step_variance + min(misled.sum(), 1) * jump**2 / 4
        bias = (1 - theory.epsilon) * min((misled * theory.gaps).sum(), theory.gaps.max())
        return float(bernstein(variance, jump, count, risk / 2) + bias + arms.rounding(experiment))

    support = rewards.of(experiment.environment).support
    return Test(theory.line, case.final("second_half_reward"), tolerance, limits=support)


@check("policy", "Losing arms", "In the second half, each losing arm is pulled with probability ε/K.", _epsilon_greedy)
def losing_pulls(case: Case) -> Test:
    theory, experiment, pulls = _converged(case), case.experiment, case.arrays["pulls"]
    losing, late = np.flatnonzero(theory.gaps), experiment.steps - experiment.half
    if not len(losing):
        raise DoesNotApply("no arm is worse than another")
    chance = theory.epsilon / len(theory.means)
    observed = pulls[-1] - (pulls[experiment.grid.index(experiment.half)] if experiment.half else 0)

    def tolerance(risk: float) -> Any:
        misled = _misled(theory, risk / 2)[losing]
        noise = bernstein(chance * (1 - chance) + misled / 4, 1.0, experiment.episodes * late, risk / 2)
        return late * (noise + (1 - theory.epsilon) * misled)

    return Test(late * chance, observed[losing], tolerance, each_arm(losing), limits=(0, late))


@check(
    "policy", "Spread", "The std of mean reward is that of T independent steps, allowing for learning.", _epsilon_greedy
)
def std(case: Case) -> Test:
    theory, experiment = _converged(case), case.experiment
    steps, episodes, environment = experiment.steps, experiment.episodes, experiment.environment
    if episodes == 1:
        raise DoesNotApply("one episode has no spread")
    # Total reward = T·max(p) - regret + noise, so its std is within the regret's std of the noise's.
    noise = float((case.arrays["pulls"][-1] * arms.variances(environment)).sum())
    regret, jump = case.final("regret", "std"), arms.jump(environment) or 0.0
    if math.isinf(arms.width(environment)):  # rare pulls of a noisier arm make the tails heavier too
        jump = max(jump, math.sqrt(3 * np.ptp(arms.variances(environment))))
    if theory.epsilon == 1:  # nothing is learnt, and the total is a sum of independent steps
        noise, regret, jump = steps * theory.variance, 0.0, max(jump, _one_step(theory)[1])
    kurtosis = jump**2 * (noise + 3 * regret**2) / max(noise, 1e-100) ** 2
    expected = math.sqrt(theory.variance / steps)

    def tolerance(risk: float) -> float:
        sampling = math.sqrt(noise) * std_ratio(episodes, kurtosis, risk / 2) + 3 * jump / math.sqrt(episodes)
        return abs(expected - math.sqrt(noise) / steps) + (sampling + regret) / steps + arms.rounding(experiment)

    return Test(expected, case.final("mean_reward", "std"), tolerance, limits=(0, arms.width(environment) / 2))


@check(
    "policy",
    "First steps",
    "Mean reward at each of the first steps is what the exact distribution gives.",
    _epsilon_greedy,
)
def first_steps(case: Case) -> Test:
    means, params, experiment = _plain_means(case, bernoulli=True), case.agent.params, case.experiment
    steps = exact.solvable_steps(len(means), experiment.steps)
    if not steps:
        raise DoesNotApply("theory has no exact solution for these arms")
    mean, variance = exact.mean_reward(means, params["epsilon"], params["initial"], steps)
    return Test(
        mean,
        case.arrays["mean_reward"][:steps],
        lambda risk: bernstein(variance, np.maximum(mean, 1 - mean), experiment.episodes, risk),
        [f"step {step + 1}" for step in range(steps)],
        limits=(0, 1),
    )


def _lock_in(case: Case) -> LockIn:
    means = _plain_means(case, bernoulli=True)
    if case.agent.params["initial"]:
        raise DoesNotApply("the estimates do not start at zero")
    if not any(means):
        raise DoesNotApply("no arm ever pays")
    return LockIn(np.array(means), case.experiment.steps)


def _lock_in_error(case: Case, theory: LockIn, risk: float) -> float:
    mean, variance = theory.moments
    return float(bernstein(variance, max(mean, 1 - mean), case.experiment.episodes, risk))


@check("policy", "Greedy mean", "At ε = 0, mean reward is that of keeping the first arm to pay.", _greedy)
def greedy_mean(case: Case) -> Test:
    theory, observed = _lock_in(case), case.final("mean_reward")
    return Test(theory.moments[0], observed, lambda risk: _lock_in_error(case, theory, risk), limits=(0, 1))


@check("policy", "Greedy spread", "At ε = 0, the std of mean reward is that of keeping the first arm to pay.", _greedy)
def greedy_std(case: Case) -> Test:
    theory = _lock_in(case)
    mean, variance = theory.moments
    jump, expected = max(mean, 1 - mean) ** 2, math.sqrt(variance)
    fourth = max(min(theory.fourth_moment, jump * variance) - variance**2, 0)

    def tolerance(risk: float) -> float:
        error = bernstein(fourth, jump, case.experiment.episodes, risk / 2)
        lowest = variance - error - _lock_in_error(case, theory, risk / 2) ** 2
        return max(math.sqrt(variance + error) - expected, expected - math.sqrt(max(lowest, 0)))

    return Test(expected, case.final("mean_reward", "std"), tolerance, limits=(0, 0.5))


@check("policy", "Greedy estimates", "At ε = 0, each arm's mean estimate is pᵢ²/Σp.", _greedy)
def greedy_estimates(case: Case) -> Test:
    theory = _lock_in(case)
    expected, bias = theory.kept * theory.means, theory.kept * theory.search
    return Test(
        expected,
        case.arrays["estimate"][-1],
        lambda risk: bias + bernstein(np.minimum(expected + bias, 0.25), 1.0, case.experiment.episodes, risk),
        each_arm(range(len(expected))),
        limits=(0, 1),
    )
