"""Assembles the report, and brings the results folder up to date."""

from mabreport.report.folder import results_folder
from mabreport.results.folder import failures, verdicts
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.locks import PUBLISHING, locked
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.publishing import publish


def main(plan: Plan, job: Job) -> None:
    summary, files = results_folder(products.report_parts(plan))
    with locked(PUBLISHING):
        if job.key in Plan.read(plan.path).jobs:  # if not, its run was killed and a later one has begun
            receipt = {
                "files": publish(plan.folder, files),
                "verdicts": verdicts(summary),
                "failures": failures(summary),
            }
            store.save(job.output, {"receipt": receipt})


if __name__ == "__main__":
    run(main)
