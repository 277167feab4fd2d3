"""Checks that hold under every policy: given the arm, a reward's error has a mean of zero."""

from typing import Any

import numpy as np

from mabreport.analysis.bounds import bernstein, bernstein_at_any_count
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check, each_arm, reward_limits
from mabreport.analysis.theory import arms
from mabreport.policies import estimate_rule


@check("Estimates", "For each arm, (estimate − true mean) × pulls has a mean of zero.")
def estimates(case: Case) -> Test:
    experiment, environment = case.experiment, case.experiment.environment
    if environment.drift:
        raise DoesNotApply("the arms drift")
    if estimate_rule(case.agent)[1]:
        raise DoesNotApply("with a constant step size the estimates are not sample means")
    episodes, steps, jump = experiment.episodes, experiment.steps, float(environment.bernoulli)
    pulls = case.arrays["pulls"][-1] * episodes

    def tolerance(risk: float) -> Any:
        total = bernstein_at_any_count(arms.variances(environment), jump, pulls, episodes * steps, risk)
        return total / episodes + steps * arms.rounding(experiment)

    limits = (-steps, steps) if environment.bernoulli else (-np.inf, np.inf)
    return Test(0.0, case.arrays["surplus"], tolerance, each_arm(range(environment.arms)), limits)


@check("Reward", "The mean reward agrees with the true means of the arms that were pulled.")
def reward(case: Case) -> Test:
    experiment, environment = case.experiment, case.experiment.environment
    variance, jump = arms.variances(environment).max(), float(environment.bernoulli)
    expected = case.final("mean_of_arms_pulled")
    if environment.fixed_means:  # the pull counts then give it without the kernel's own sum
        expected = (case.arrays["pulls"][-1] * environment.fixed_means).sum() / experiment.steps
    count = experiment.episodes * experiment.steps
    return Test(
        expected,
        case.final("mean_reward"),
        lambda risk: bernstein(variance, jump, count, risk) + arms.rounding(experiment),
        limits=reward_limits(experiment),
    )
