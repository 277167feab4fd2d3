"""Gives the verdicts, and ranks the agents."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    store.save(job.output, {"comparison": stages.compare(plan.study, products.reduced_inputs(plan, job))})


if __name__ == "__main__":
    run(main)
