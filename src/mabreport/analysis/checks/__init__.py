"""Holds every agent against theory, sharing one risk of a false alarm among all of a study's checks."""

from collections.abc import Iterable

import numpy as np

from mabreport.analysis.checks import any_policy, epsilon_greedy, regret
from mabreport.analysis.checks.base import Case, Check, DoesNotApply, Test
from mabreport.analysis.reduced import Arrays
from mabreport.analysis.verdict import CheckResult
from mabreport.core.experiment import Agent, Experiment, Json
from mabreport.simulation.recording import Recording

STUDY_RISK = 1e-3
CHECKS = [c for module in (epsilon_greedy, regret, any_policy) for c in vars(module).values() if isinstance(c, Check)]


def evidence(experiment: Experiment, agent: Agent, recording: Recording) -> Arrays:
    """What the checks need of a run's recording, beyond its statistics. It joins the run's arrays."""
    return {"surplus": recording.surplus[:, 0]}


def run_checks(cases: Iterable[Case], study_risk: float = STUDY_RISK) -> list[list[CheckResult]]:
    """Each agent's checks, with their verdicts."""
    tests = [{c.name: _attempt(c, case) for c in CHECKS if c.concerns(case.agent)} for case in cases]
    count = sum(isinstance(test, Test) for agent in tests for test in agent.values())
    return [
        [CheckResult(name, "policy", **_judge(test, study_risk / max(count, 1))) for name, test in t.items()]
        for t in tests
    ]


def _attempt(check: Check, case: Case) -> Test | str:
    try:
        return check.test(case)
    except DoesNotApply as reason:
        return str(reason)


def _judge(test: Test | str, risk: float) -> Json:
    """Of several values, the one that uses most of its tolerance is reported."""
    if isinstance(test, str):
        return {"expected": None, "observed": None, "tolerance": None, "verdict": "not_applicable", "reason": test}
    tolerance = test.tolerance(risk / len(test.parts or [None]))
    expected, observed, tolerance = np.broadcast_arrays(*np.atleast_1d(test.expected, test.observed, tolerance))
    gap = observed - expected if test.upper_bound else np.abs(observed - expected)
    fails = ~(gap <= tolerance)
    can_fail = expected + tolerance < test.limits[1]
    can_fail |= (expected - tolerance > test.limits[0]) & (not test.upper_bound)
    if not (can_fail | fails).any():
        return _judge("with so few episodes and steps, no outcome could fail it", risk)
    with np.errstate(over="ignore"):
        worst = np.argmax(np.where(can_fail | fails, gap / np.maximum(tolerance, 1e-300), -np.inf))
    reason = f"{'outside' if fails.any() else 'within'} the tolerance"
    if test.upper_bound:
        reason = "below the bound" if gap[worst] <= 0 else f"above the bound, and {reason}"
    if test.parts:
        reason += f" at {test.parts[worst]}" + (f", the worst of {len(test.parts):,}" if len(test.parts) > 1 else "")
    values = {"expected": expected[worst], "observed": observed[worst], "tolerance": tolerance[worst]}
    return values | {"verdict": "fail" if fails.any() else "pass", "reason": reason}
