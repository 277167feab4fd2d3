"""Reads and writes what the rules hand to one another."""

from pathlib import Path
from typing import TYPE_CHECKING

from mabreport.analysis.reduced import Reduced
from mabreport.core.experiment import Json
from mabreport.workflow import store
from mabreport.workflow.plan import Job, Plan

if TYPE_CHECKING:
    from mabreport.report.folder import Parts


def save_reduced(path: Path, reduced: Reduced) -> None:
    store.save(path, {"summary": reduced.summary, **reduced.arrays})


def reduced_inputs(plan: Plan, job: Job) -> list[Reduced]:
    return [Reduced(arrays.json("summary"), arrays) for arrays in map(store.Arrays, plan.inputs(job, "reduce"))]


def comparison_input(plan: Plan, job: Job) -> Json:
    return dict(store.Arrays(*plan.inputs(job, "compare")).json("comparison"))


def report_parts(plan: Plan) -> "Parts":
    from mabreport.report.folder import Parts

    job = plan.render
    overviews, details = (list(map(store.Files, plan.inputs(job, rule))) for rule in ("overview", "plot"))
    return Parts(plan.study, reduced_inputs(plan, job), comparison_input(plan, job), overviews, details)


def receipt(plan: Plan) -> Json:
    """What render leaves: the `files` that it published, with their checksums, the `verdicts` and any `failures`."""
    return dict(store.Arrays(plan.render.output).json("receipt"))
