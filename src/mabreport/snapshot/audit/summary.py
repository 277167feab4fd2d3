"""The numbers of a results.json that any release wrote. Each is known by its path."""

from collections.abc import Collection
from typing import Any

import numpy as np

from mabreport.analysis.checks import CHECKS
from mabreport.analysis.checks.base import Case, DoesNotApply
from mabreport.core.experiment import Json
from mabreport.evaluation import Evaluation
from mabreport.results.summary import SUMMARY
from mabreport.snapshot.audit.outcomes import OTHER_RELEASE, UNKNOWN, Differs, Outcomes, Uncompared, close

DESCRIPTIONS = ("study", "files", "versions", "claims")
"""The keys that a simulation without the author's text does not give again."""
PRESENTATION = {"text": None, "bibliography": None, "templates": None, "figure_style": None, "pdf": False}
"""The keys of a study that no number depends on, with the values that switch them off."""
_VERDICTS = ("format", "method", "episodes_needed", "not_separated", "usually_behind", "tolerance")
"""The keys whose numbers depend on how a release judges."""


def compare(stored: Json, fresh: Evaluation, same_code: bool, same_checks: bool) -> Outcomes:
    """With `same_code`, words and verdicts count too. With `same_checks`, so do those of the checks."""
    study = {key: value for key, value in stored["study"].items() if key not in PRESENTATION}
    true = {key: value for key, value in fresh.summary.items() if key not in DESCRIPTIONS}
    ignored = (*(() if same_code else _VERDICTS), *(() if same_checks else ("checks",)))
    yield from _walk(study, fresh.summary["study"], "study", False, ())
    yield from _walk({key: stored[key] for key in stored if key not in DESCRIPTIONS}, true, "", same_code, ignored)
    if not same_checks:
        yield Uncompared("the verdicts", "NumPy or SciPy has another version" if same_code else OTHER_RELEASE)
        for index, (run, reduced) in enumerate(zip(fresh.study.runs, fresh.reduced, strict=True)):
            for check in stored["agents"][index]["checks"]:
                yield from _check(check, Case(run.experiment, run.agent, reduced.arrays), f"agents[{index}].checks")


def same_parameters(stored: Json, fresh: Evaluation) -> Outcomes:
    """Whether the stored runs are of the agents that the study has."""
    for index, (old, new) in enumerate(zip(stored["agents"], fresh.summary["agents"], strict=True)):
        yield from _walk(old["params"], new["params"], f"agents[{index}].params", True, ())


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _has_number(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return any(map(_has_number, items)) if isinstance(value, dict | list) else _is_number(value)


def _walk(stored: Any, true: Any, path: str, exact: bool, ignored: Collection[str]) -> Outcomes:
    if isinstance(stored, dict) and isinstance(true, dict):
        for key in (key for key in (stored | true if exact else stored) if key not in ignored):
            inner = f"{path}.{key}".removeprefix(".")
            if exact or key in true:
                yield from _walk(stored.get(key), true.get(key), inner, exact, ignored)
            elif _has_number(stored[key]):
                yield Uncompared(f"{inner} in {SUMMARY}", UNKNOWN)
    elif isinstance(stored, list) and isinstance(true, list) and len(stored) == len(true):
        for index, (found, wanted) in enumerate(zip(stored, true, strict=True)):
            yield from _walk(found, wanted, f"{path}[{index}]", exact, ignored)
    elif stored != true and not (_is_number(stored) and isinstance(true, float) and close(stored, true)):
        is_wording = not _has_number(stored) and (stored is None or not _has_number(true))
        if exact or not is_wording:
            yield Differs(SUMMARY, f"{path}: {stored!r:.60} → {true!r:.60}")


def _check(stored: Json, case: Case, path: str) -> Outcomes:
    """A check of several values reports the one that is nearest to failing, which depends on its tolerances."""
    if stored["observed"] is None:
        return
    check = next((check for check in CHECKS if check.name == stored["name"] and check.concerns(case)), None)
    try:
        test = check.test(case) if check else None
    except DoesNotApply:
        test = None
    if test is None:
        yield Uncompared(f"the numbers of the check {stored['name']}", UNKNOWN)
        return
    expected, observed = np.broadcast_arrays(*np.atleast_1d(test.expected, test.observed))
    pairs = zip(expected.ravel().tolist(), observed.ravel().tolist(), strict=True)
    if any(
        close(stored["observed"], b) and (stored["expected"] is None or close(stored["expected"], a)) for a, b in pairs
    ):
        return
    if test.covered:
        yield Uncompared(f"the numbers of the check {stored['name']}", "it takes a sample of its own")
    else:
        found = f"observed {stored['observed']} where {stored['expected']} was expected"
        yield Differs(SUMMARY, f"{path}: {stored['name']} has {found}, which the data do not give")
