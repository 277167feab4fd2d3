"""A build that really runs: it has workers do the jobs, shows progress, and ends with the verdicts or the problems."""

import contextlib
import logging
import os
import signal
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import ClassVar

from mabreport.core.notation import counted
from mabreport.study.inspection import notices
from mabreport.study.logs.notices import left_out
from mabreport.workflow import planning, staleness
from mabreport.workflow.console import Brevity, JobError, ProgressDisplay, duration, say
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.pool import Pool
from mabreport.workflow.receipt import Receipt

MOST_PROBLEMS_SHOWN = 5


class Execution:
    _interruptible: ClassVar[list["Execution"]] = []
    """A workflow has one for each module."""

    def __init__(self, plan: Plan, brevity: Brevity) -> None:
        self.plan, self.pool, self._brevity = plan, Pool(plan), brevity
        self._workdir, self._exits = Path.cwd(), contextlib.ExitStack()
        self._shares: dict[str, float] = {}
        self._problems: list[str] = []

    def announce(self, scheduled: Mapping[str, Callable[[], bool]]) -> None:
        """Say how much there is to simulate, and show progress. `scheduled` is `Engine.scheduled()`."""
        plan = self.plan
        finished = {key: ask for key, job in plan.jobs.items() if (ask := scheduled.get(str(plan.output(job))))}
        costs = {key: planning.seconds(plan, plan.jobs[key]) for key in finished}
        self._say_what_to_simulate([plan.jobs[key] for key in costs if plan.jobs[key].rule == "simulate"])

        def share_done() -> float:
            done = (cost * (1 if finished[key]() else self._shares.get(key, 0)) for key, cost in costs.items())
            return sum(done) / sum(costs.values())

        if costs:
            display = ProgressDisplay(share_done)
            display.start()
            self._exits.callback(display.close)

    def _say_what_to_simulate(self, shards: list[Job]) -> None:
        if shards:
            steps = sum(len(job.episodes) * self.plan.run_of(job).experiment.steps for job in shards)
            seconds = sum(planning.seconds(self.plan, job) for job in shards)
            length = f": roughly {duration(seconds)} of one core's time" if seconds > 30 else ""
            say([f"To simulate: {steps:,} agent-steps in {counted(len(shards), 'job')}{length}."])
            runs = {job.run: self.plan.run_of(job) for job in shards}
            say(notices(replace(self.plan.study, runs=list(runs.values()))))

    def do(self, job: Job, log: Path) -> None:
        """Have a worker do the job, and raise if it fails."""
        if problem := self.pool.do(job, log, lambda share: self._shares.update({job.key: share})):
            self.fail(problem)

    def fail(self, problem: str) -> None:
        """Fail the current job, and keep its message for the end of the run."""
        self._brevity.failing = True
        self._problems.append(problem)
        with contextlib.suppress(OSError), self.plan.problems.open("a", encoding="utf-8") as file:
            file.write(f"{problem}\0")  # a cluster job has no other way to tell the run
        raise JobError(problem)

    def stop_on_interrupt(self) -> None:
        """Snakemake waits for running jobs after Ctrl-C, so end them."""
        Execution._interruptible.append(self)
        signal.signal(signal.SIGINT, Execution._interrupt)

    @staticmethod
    def _interrupt(number: int, frame: FrameType | None) -> None:
        logging.getLogger("asyncio").disabled = True  # it would report the tasks that are cut short
        for execution in Execution._interruptible:
            execution._brevity.interrupted = True
            execution.pool.stop()
        raise KeyboardInterrupt

    def close(self) -> None:
        """End the workers and the progress display."""
        self._exits.close()
        self.pool.close()

    def conclude(self) -> bool:
        """Print the run's last lines, and return whether a check or a claim is known to fail."""
        self.close()
        folder = os.path.relpath(self._workdir / self.plan.folder)  # with --directory, Snakemake has gone back by now
        if self._brevity.interrupted:
            say(["", "Interrupted. The same command goes on from the jobs that have finished."])
            return False
        with contextlib.chdir(self._workdir):
            stored = self.plan.problems.read_text("utf-8").split("\0")[:-1] if self.plan.problems.exists() else []
            problems = list(dict.fromkeys([*self._problems, *stored]))
            receipt = Receipt.read(self.plan) if staleness.up_to_date(self.plan) else None
        if receipt is None:
            say(["", *problems[:MOST_PROBLEMS_SHOWN], f"{folder} is not up to date."])
            return False
        others = [problem for problem in problems if problem != "\n".join(receipt.failures)]
        failures = [f"FAILED {failure}" for failure in receipt.failures]
        notes = [*left_out(self.plan.study), *receipt.notes]
        say(["", *others, *notes, *failures, receipt.verdicts, f"Report: {folder}/report.html"])
        return bool(failures)
