"""What the store remembers of each results folder: which study file it belongs to, and the jobs that it uses."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mabreport.core import disk
from mabreport.core.errors import StudyError
from mabreport.study.model import Study
from mabreport.workflow.plan import Plan
from mabreport.workflow.publishing import SUMMARY


@dataclass(frozen=True)
class Record:
    source: str
    """The study file, relative to the folder that holds the store."""
    jobs: list[str]
    """The keys of the latest build of the file as it is written."""
    trial_jobs: list[str] = field(default_factory=list)
    """The keys of a later build with `--config`."""


def _path(store: Path, name: str) -> Path:
    return store / "plans" / f"{name}.json"


def _read(path: Path) -> Record | None:
    try:
        data = json.loads(path.read_bytes())
        return Record(str(data["source"]), list(data["jobs"]), list(data.get("trial_jobs", ())))
    except (OSError, ValueError, KeyError, TypeError):  # missing or damaged: the next build writes it anew
        return None


def remember(plan: Plan, trial: bool) -> None:
    """Record a build that is starting. A trial does not displace the build of the study file itself."""
    path, source = _path(plan.store, plan.study.name), os.path.relpath(plan.source, plan.store.parent)
    record = Record(source, list(plan.jobs))
    if trial:
        record = Record(source, earlier.jobs if (earlier := _read(path)) else [], list(plan.jobs))
    disk.write(path, json.dumps(asdict(record)).encode())


def keys_in_use(store: Path) -> set[str]:
    """The jobs of the latest builds of each study whose file still exists."""
    records = filter(None, map(_read, _path(store, "*").parent.glob("*.json")))
    return {key for r in records if (store.parent / r.source).exists() for key in (*r.jobs, *r.trial_jobs)}


def refuse_anothers_results(plan: Plan, load: Callable[[Path], Study]) -> None:
    """Two study files with one name would replace each other's results. `load` reads the other file."""
    record = _read(_path(plan.store, plan.study.name))
    if record is None or not (plan.folder / SUMMARY).exists():
        return
    owner = plan.store.parent / record.source
    if not owner.is_file() or owner.samefile(plan.source):
        return
    try:
        renamed = load(owner).name != plan.study.name
    except StudyError:
        renamed = False
    if not renamed:
        raise StudyError(
            f"{plan.source}: {plan.folder} holds the results of another study, {owner}.\n"
            f"  Give this one a folder of its own with a line such as `name: {plan.study.name}-2`."
        )
