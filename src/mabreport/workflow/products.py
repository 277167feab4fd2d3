"""Reads what the rules hand to one another."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mabreport import stages
from mabreport.analysis.comparison import Comparison
from mabreport.analysis.reduced import Reduced
from mabreport.core.experiment import Json
from mabreport.workflow import store
from mabreport.workflow.plan import Job, Plan

if TYPE_CHECKING:
    from mabreport.report.folder import Rendered


def reduced_inputs(plan: Plan, job: Job) -> list[Reduced]:
    """The statistics of each run that the job takes."""
    return [_reduced(path.absolute()) for path in plan.inputs(job, "reduce")]


@cache
def _reduced(path: Path) -> Reduced:
    """Every job across runs reads them all. A name stands for one content, so a worker reads each once."""
    return stages.unpack_reduced(store.Arrays(path))


def comparison_input(plan: Plan, job: Job) -> Comparison:
    """The verdicts and rankings that the job takes."""
    return stages.unpack_comparison(store.Arrays(*plan.inputs(job, "compare")))


def rendered(plan: Plan, citation: Json | None = None) -> "Rendered":
    """The results folder, made from the store."""
    job = plan.render
    overviews, details = (list(map(store.Files, plan.inputs(job, rule))) for rule in ("overview", "plot"))
    reduced, compared = reduced_inputs(plan, job), comparison_input(plan, job)
    return stages.render(plan.study, reduced, compared, overviews, details, citation)
