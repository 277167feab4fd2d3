"""Merges one agent's shards, and computes its statistics."""

from mabreport import stages
from mabreport.simulation.recording import Recording, merge
from mabreport.workflow import products, store
from mabreport.workflow.job import run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    played = plan.study.runs[job.agent]
    print(played.label)
    recording = merge(Recording(**store.Arrays(path)) for path in plan.inputs(job))
    products.save_reduced(job.output, stages.reduce(played, recording))


if __name__ == "__main__":
    run(main)
