"""Checks of the policies whose regret theory knows or bounds."""

import math

from mabreport.analysis.bounds import bernstein
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check
from mabreport.analysis.theory import arms, explore_first
from mabreport.analysis.theory.long_run import broken_assumption
from mabreport.simulation.recording import Floats


def _gaps(case: Case) -> Floats:
    if reason := broken_assumption(case.experiment, case.agent):
        raise DoesNotApply(reason)
    gaps = arms.gaps(case.experiment.environment.means or [])
    if not gaps.any():
        raise DoesNotApply("no arm is worse than another")
    return gaps


@check("Exact regret", "Explore-first's regret is its exact expectation.", lambda a: a.policy == "explore_first")
def explore_first_regret(case: Case) -> Test:
    gaps, experiment, pulls = _gaps(case), case.experiment, case.agent.params["pulls"]
    steps, left = experiment.steps, experiment.steps - pulls * len(gaps)
    if left <= 0:  # only the unfinished round is left to chance
        expected, variance, jump = steps * gaps.mean(), steps % len(gaps) * gaps.var(), steps % len(gaps) * gaps.max()
    elif (chosen := explore_first.chosen(experiment.environment, pulls)) is None:
        raise DoesNotApply("there are too many arms and pulls to solve exactly")
    else:
        gap = (chosen * gaps).sum()
        expected, jump = pulls * gaps.sum() + left * gap, left * gaps.max()
        variance = left**2 * (chosen * (gaps - gap) ** 2).sum()
    return Test(
        expected,
        case.final("regret"),
        lambda risk: bernstein(variance, jump, experiment.episodes, risk) + steps * arms.rounding(experiment),
        limits=(0, steps * gaps.max()),
    )


@check("UCB1 bound", "Regret is at most 4c²·Σ ln T/Δ + (1 + π²/3)·ΣΔ.", lambda agent: agent.policy == "ucb")
def ucb1_bound(case: Case) -> Test:
    gaps, experiment, c = _gaps(case), case.experiment, case.agent.params["c"]
    if not experiment.environment.bernoulli:
        raise DoesNotApply("the bound needs rewards between 0 and 1")
    if c < math.sqrt(2):
        raise DoesNotApply("the bound needs c ≥ √2")
    worst, losing = experiment.steps * gaps.max(), gaps[gaps > 0].clip(1e-100)
    bound = (4 * c**2 * math.log(experiment.steps) / losing + (1 + math.pi**2 / 3) * losing).sum()
    if bound >= worst:
        raise DoesNotApply("at this horizon the bound exceeds the worst regret possible")
    return Test(
        bound,
        case.final("regret"),
        lambda risk: bernstein(bound * worst, worst, experiment.episodes, risk),
        limits=(0, worst),
        upper_bound=True,
    )
