"""Holds every run against theory, sharing one risk of a false alarm among all of a study's checks."""

from collections.abc import Iterable

import numpy as np

from mabreport.analysis.checks import bookkeeping, environment, epsilon_greedy, regret, replay
from mabreport.analysis.checks.base import Case, Check, DoesNotApply, Test
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.verdict import CheckResult
from mabreport.core.experiment import Agent, Experiment
from mabreport.simulation.recording import Recording

STUDY_RISK = 1e-3
CHECKS = [
    value
    for module in (replay, epsilon_greedy, regret, environment, bookkeeping)
    for value in vars(module).values()
    if isinstance(value, Check)
]


def evidence(experiment: Experiment, agent: Agent, recording: Recording) -> Arrays:
    """What the checks need of a run's recording, beyond its statistics. It joins the run's arrays."""
    return {
        "surplus": recording.surplus[:, 0],
        **replay.evidence(experiment, agent, recording),
        **environment.evidence(experiment, agent, recording),
    }


def run_checks(cases: Iterable[Case], study_risk: float = STUDY_RISK) -> list[list[CheckResult]]:
    """The verdicts of each run's checks. The chance that any of them fails wrongly is at most `study_risk`."""
    runs = [[(check, _attempt(check, case)) for check in CHECKS if check.concerns(case)] for case in cases]
    risk = study_risk / max(sum(isinstance(test, Test) for run in runs for _, test in run), 1)
    return [[_judge(check, test, risk) for check, test in run] for run in runs]


def _attempt(check: Check, case: Case) -> Test | str:
    """The test, or the reason why there is none."""
    try:
        return check.test(case)
    except DoesNotApply as reason:
        return str(reason)


def _judge(check: Check, test: Test | str, risk: float) -> CheckResult:
    """Of several values, the one that uses most of its tolerance is reported."""
    if isinstance(test, str):
        return CheckResult(check.name, check.subject, None, None, None, "not_applicable", test)
    tolerance = test.tolerance(risk / len(test.parts or [None]))
    expected, observed, tolerance = np.broadcast_arrays(*np.atleast_1d(test.expected, test.observed, tolerance))
    gap = observed - expected if test.upper_bound else np.abs(observed - expected)
    fails = ~(gap <= tolerance)
    can_fail = expected + tolerance < test.limits[1]
    can_fail |= (expected - tolerance > test.limits[0]) & (not test.upper_bound)
    if not (can_fail | fails).any():
        return _judge(check, "with so few episodes and steps, no outcome could fail it", risk)
    with np.errstate(over="ignore"):
        worst = np.argmax(np.where(can_fail | fails, gap / np.maximum(tolerance, 1e-300), -np.inf))
    reason = f"{'outside' if fails.any() else 'within'} the tolerance"
    if test.upper_bound:
        reason = "below the bound" if gap[worst] <= 0 else f"above the bound, and {reason}"
    if test.parts:
        reason += f" for {test.parts[worst]}" + (f", the worst of {len(test.parts):,}" if len(test.parts) > 1 else "")
    return CheckResult(
        name=check.name,
        subject=check.subject,
        expected=_finite(expected[worst]),
        observed=_finite(observed[worst]),
        tolerance=_finite(tolerance[worst]),
        verdict="fail" if fails.any() else "pass",
        reason=reason,
        covered=test.covered,
        not_reached=test.not_reached,
    )


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
