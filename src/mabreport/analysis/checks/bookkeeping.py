"""Checks that a run's totals agree with one another. They hold under every policy, so they say nothing of it."""

from typing import Any

import numpy as np

from mabreport import rewards
from mabreport.analysis.bounds import bernstein, bernstein_at_any_count, chebyshev
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check, each_arm
from mabreport.analysis.theory import arms
from mabreport.policies import estimate_rule
from mabreport.rewards.base import Floats


def _pulls_and_means(case: Case) -> tuple[Floats, Floats] | None:
    """Each arm's mean pulls and its true mean, for each stretch between changes. None unless the study gives them."""
    experiment, environment = case.experiment, case.experiment.environment
    if environment.drift or not environment.means:
        return None
    ends = [*(change.step - 1 for change in environment.changes), experiment.steps]
    pulls = np.diff(case.arrays["pulls"][np.searchsorted(experiment.grid, ends)], axis=0, prepend=0)
    return pulls, np.array([environment.means, *(change.means for change in environment.changes)])


@check(
    "bookkeeping",
    "Reward by arm",
    "Each arm's total reward agrees with its true mean times its pulls. Its sample mean can still be biased.",
)
def estimates(case: Case) -> Test:
    experiment, environment = case.experiment, case.experiment.environment
    if environment.means_move:
        raise DoesNotApply("the arms drift or change")
    if estimate_rule(case.agent)[1]:
        raise DoesNotApply("with a constant step size the estimates are not sample means")
    episodes, steps = experiment.episodes, experiment.steps
    variances, jump = arms.variances(environment), arms.jump(environment)
    pulls = case.arrays["pulls"][-1] * episodes

    def tolerance(risk: float) -> Any:
        if jump is None:
            error = steps * chebyshev(variances, episodes * steps, risk)
        else:
            error = bernstein_at_any_count(variances, jump, pulls, episodes * steps, risk) / episodes
        return error + steps * arms.rounding(experiment)

    most = steps * arms.width(environment)
    return Test(0.0, case.arrays["surplus"], tolerance, each_arm(range(environment.arms)), (-most, most))


@check("bookkeeping", "Reward", "The mean reward agrees with the true means of the arms that were pulled.")
def reward(case: Case) -> Test:
    experiment, environment = case.experiment, case.experiment.environment
    variance, jump = arms.variances(environment).max(), arms.jump(environment)
    count = experiment.episodes * experiment.steps
    expected = case.final("mean_of_arms_pulled")
    if stretches := _pulls_and_means(case):  # the pull counts then give it without the kernel's own sum
        expected = np.multiply(*stretches).sum() / experiment.steps

    def tolerance(risk: float) -> Any:
        error = chebyshev(variance, count, risk) if jump is None else bernstein(variance, jump, count, risk)
        return error + arms.rounding(experiment) * (1 + len(environment.changes))

    return Test(expected, case.final("mean_reward"), tolerance, limits=rewards.of(environment).support)


@check("bookkeeping", "Regret", "Regret is the sum of each arm's pulls times its gap to the best arm.")
def regret(case: Case) -> Test:
    experiment, environment = case.experiment, case.experiment.environment
    if not (stretches := _pulls_and_means(case)):
        raise DoesNotApply("the arms drift or change" if environment.drift else "each episode draws its own arms")
    pulls, means = stretches
    expected = (pulls * (means.max(axis=1, keepdims=True) - means)).sum()
    rounding = 2 * experiment.steps * arms.rounding(experiment) * len(means)
    return Test(expected, case.final("regret"), lambda risk: rounding)
