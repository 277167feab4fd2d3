"""Draws one run's figures, and writes out its curves."""

from mabreport import stages
from mabreport.workflow import products, store
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    (reduced,) = products.reduced_inputs(plan, job)
    store.save(plan.output(job), stages.plot(plan.study, plan.run_of(job), reduced))
