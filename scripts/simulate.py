"""Plays one shard of one run's episodes."""

from collections.abc import Callable

from numba.core.registry import cpu_target

from mabreport.simulation.runner import simulate
from mabreport.workflow import store
from mabreport.workflow.plan import Job, Plan


def warm_up() -> None:
    """Numba fills its registries before it loads any compiled code. Done here, every worker inherits them."""
    cpu_target.target_context.refresh()


def main(plan: Plan, job: Job, on_progress: Callable[[float], None]) -> None:
    run = plan.run_of(job)
    recording = simulate(run.experiment, run.agent, job.episodes, on_progress)
    store.save(plan.output(job), recording._asdict())
