"""The jobs that a study needs.

A job's key is a fingerprint of its settings, its code and its inputs' keys, and names its output. So a file
that exists is up to date, whatever its date or Snakemake's records say.
"""

import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mabreport.core import disk
from mabreport.study.model import Run, Study


@dataclass(frozen=True)
class Job:
    rule: str
    key: str
    needs: list[str]
    """The keys of its inputs."""
    code: str
    """The fingerprint of the code that it runs, when the plan was made."""
    agent: str | None = None
    """For the jobs of one run: the policy and its parameters, for people to read in file names."""
    run: int | None = None
    """An index into `Study.runs`."""
    episodes: range = range(0)
    scope: int | None = None
    """For `overview`: one of `stage_settings.overview_scopes`."""

    @property
    def file(self) -> str:
        """Its output's path within the store, as the rule files spell it."""
        return f"{self.rule}/{self.agent}.{self.key}.npz" if self.agent else f"{self.rule}/{self.key}.npz"


@dataclass(frozen=True)
class Plan:
    study: Study
    source: Path
    """The study file."""
    store: Path
    folder: Path
    """The results folder."""
    jobs: dict[str, Job]
    """By key. Each comes after its inputs."""

    @staticmethod
    def read(path: Path) -> "Plan":
        """Unpickling runs code, so read only a plan that this very run wrote."""
        plan: Plan = pickle.loads(path.read_bytes())
        return plan

    def write(self) -> None:
        """Hand the plan to this run's workers and cluster jobs."""
        disk.write(self.path, pickle.dumps(self))

    @property
    def path(self) -> Path:
        return plan_path(self.store, self.study.name)

    @property
    def problems(self) -> Path:
        """Where failing jobs leave their messages, for the run to end with."""
        return self.path.with_suffix(".problems")

    @cached_property
    def render(self) -> Job:
        return next(job for job in self.jobs.values() if job.rule == "render")

    @cached_property
    def check(self) -> Job:
        return next(job for job in self.jobs.values() if job.rule == "check")

    def output(self, job: Job) -> Path:
        return self.store / job.file

    def needed(self, job: Job, rule: str) -> list[Job]:
        """The jobs of this rule whose outputs `job` takes, in order."""
        return [self.jobs[key] for key in job.needs if self.jobs[key].rule == rule]

    def inputs(self, job: Job, rule: str) -> list[Path]:
        return [self.output(needed) for needed in self.needed(job, rule)]

    def run_of(self, job: Job) -> Run:
        assert job.run is not None, f"{job.rule} works across runs"
        return self.study.runs[job.run]

    def describe(self, job: Job) -> str:
        """Such as `simulate ε-greedy, ε = 0.25, episodes 1 to 1,000`."""
        if job.run is None:
            return job.rule
        run, environments = self.run_of(job), self.study.environments
        where = f" in {environments[run.environment].label}" if environments[1:] else ""
        episodes = f", episodes {job.episodes.start + 1:,} to {job.episodes.stop:,}" if job.episodes else ""
        return f"{job.rule} {run.label}{where}{episodes}"


def plan_path(store: Path, name: str) -> Path:
    """Where a build of the study with this name writes its plan."""
    return store / "plans" / f"{name}.pickle"
