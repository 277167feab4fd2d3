"""Gives the verdicts, and ranks the agents."""

from mabreport.analysis.comparison import compare
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    study, reduced = plan.study, products.reduced_inputs(plan, job)
    store.save(job.output, {"comparison": compare(study.experiment, study.agents, study.sweeps, reduced)})


if __name__ == "__main__":
    run(main)
