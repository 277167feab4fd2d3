"""Draws the figures across agents."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    store.save(
        job.output,
        stages.overview(plan.study, products.reduced_inputs(plan, job), products.comparison_input(plan, job), 0),
    )


if __name__ == "__main__":
    run(main)
