"""Gives the verdicts, and ranks the agents."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    compared = stages.compare(plan.study, products.reduced_inputs(plan, job))
    store.save(plan.output(job), stages.pack(compared))
