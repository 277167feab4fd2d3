"""Plays one shard of one agent's episodes."""

from mabreport.simulation.runner import simulate
from mabreport.workflow import store
from mabreport.workflow.job import progress, run
from mabreport.workflow.plan import Job, Plan


def main(plan: Plan, job: Job) -> None:
    played, episodes = plan.study.runs[job.agent], range(*job.episodes)
    print(what := f"{played.label}, episodes {episodes.start + 1:,} to {episodes.stop:,}")
    store.save(job.output, simulate(played.experiment, played.agent, episodes, progress(what))._asdict())


if __name__ == "__main__":
    run(main)
