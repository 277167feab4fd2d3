"""Merges one run's shards, and computes its statistics."""

from mabreport import stages
from mabreport.simulation.recording import Recording, merge
from mabreport.workflow import store
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    recording = merge(Recording(**store.Arrays(path)) for path in plan.inputs(job, "simulate"))
    store.save(plan.output(job), stages.pack(stages.reduce(plan.run_of(job), recording)))
