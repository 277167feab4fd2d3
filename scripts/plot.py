"""Draws one agent's figures, and writes out its curves."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    store.save(job.output, stages.plot(plan.study, plan.study.runs[job.agent], products.reduced_inputs(plan, job)[0]))


if __name__ == "__main__":
    run(main)
