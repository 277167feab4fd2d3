"""The jobs that a study needs.

A job's key is a fingerprint of its settings, its code and its inputs' keys, and names its output. So a file
that exists is up to date, whatever its date or Snakemake's records say.
"""

import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mabreport.core import disk
from mabreport.study.model import Study
from mabreport.workflow.store import STORE, path_of

PLANS = STORE / "plans"


@dataclass(frozen=True)
class Job:
    rule: str
    key: str
    needs: list[str]
    """The keys of its inputs."""
    agent: int = 0
    episodes: tuple[int, int] = (0, 0)

    @property
    def output(self) -> Path:
        return path_of(self.rule, self.key)


@dataclass(frozen=True)
class Plan:
    study: Study
    source: str
    """The study file's path."""
    code: dict[str, str]
    """Each rule's, when the plan was made."""
    jobs: dict[str, Job]

    @classmethod
    def read(cls, path: Path) -> "Plan":
        plan: Plan = pickle.loads(path.read_bytes())
        return plan

    def write(self) -> None:
        disk.write(self.path, pickle.dumps(self))

    @property
    def path(self) -> Path:
        return PLANS / f"{self.study.name}.json"

    @property
    def folder(self) -> Path:
        return Path("results", self.study.name)

    @cached_property
    def render(self) -> Job:
        return next(job for job in self.jobs.values() if job.rule == "render")

    @cached_property
    def check(self) -> Job:
        return next(job for job in self.jobs.values() if job.rule == "check")

    def inputs(self, job: Job, rule: str | None = None) -> list[Path]:
        return [self.jobs[key].output for key in job.needs if rule in (None, self.jobs[key].rule)]
