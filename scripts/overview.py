"""Draws the figures across the agents of one environment, or across environments."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    reduced, compared = products.reduced_inputs(plan, job), products.comparison_input(plan, job)
    store.save(plan.output(job), stages.overview(plan.study, reduced, compared, job.scope))
