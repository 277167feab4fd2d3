"""Checks of the policies whose regret theory knows or bounds."""

import math

from mabreport import rewards
from mabreport.analysis.bounds import bernstein
from mabreport.analysis.checks.base import Case, DoesNotApply, Test, check
from mabreport.analysis.theory import arms, explore_first
from mabreport.analysis.theory.long_run import beyond_theory
from mabreport.rewards.base import Floats


def _explore_first(case: Case) -> bool:
    return case.agent.policy == "explore_first"


def _ucb(case: Case) -> bool:
    return case.agent.policy == "ucb"


def _gaps(case: Case) -> Floats:
    if reason := beyond_theory(case.experiment.environment):
        raise DoesNotApply(reason)
    gaps = arms.gaps(case.experiment.environment.means or [])
    if not gaps.any():
        raise DoesNotApply("no arm is worse than another")
    return gaps


@check("policy", "Exact regret", "Explore-first's regret is its exact expectation.", _explore_first)
def explore_first_regret(case: Case) -> Test:
    gaps, experiment = _gaps(case), case.experiment
    exact = explore_first.regret(experiment, case.agent.params["pulls"])
    if exact is None:
        raise DoesNotApply("theory has no exact solution for these arms")
    rounding = experiment.steps * arms.rounding(experiment)
    return Test(
        exact.mean,
        case.final("regret"),
        lambda risk: bernstein(exact.variance, exact.jump, experiment.episodes, risk) + rounding,
        limits=(0, experiment.steps * gaps.max()),
    )


@check("policy", "UCB1 bound", "Regret is at most 4c²·Σ ln T/Δ + (1 + π²/3)·ΣΔ.", _ucb)
def ucb1_bound(case: Case) -> Test:
    gaps, experiment, c = _gaps(case), case.experiment, case.agent.params["c"]
    least, largest = rewards.of(experiment.environment).support
    if least < 0 or largest > 1:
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
