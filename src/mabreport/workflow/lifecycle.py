"""What the Snakefile does before and after its jobs."""

import atexit
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

from mabreport import bundle
from mabreport.core.errors import MabreportError, StudyError
from mabreport.core.fingerprint import PACKAGE
from mabreport.core.notation import counted, significant
from mabreport.study.load import load_study
from mabreport.workflow import products, publishing, store
from mabreport.workflow.job import PLAN_VARIABLE, PROBLEMS
from mabreport.workflow.launch import FLAGSHIP, LOCKED_VARIABLE, STUDY_VARIABLE, default_study
from mabreport.workflow.locks import PUBLISHING, RUN, locked
from mabreport.workflow.plan import Plan
from mabreport.workflow.planning import make_plan, simulation_minutes


def begin(configfiles: Sequence[Path], overrides: Mapping[str, Any], main_process: bool) -> Plan:
    """The plan to follow. A wrong study ends the process here, with its message."""
    if not main_process:  # a cluster job reads the Snakefile again, and the study may have changed since
        return Plan.read(Path(os.environ[PLAN_VARIABLE]))
    held = ExitStack()
    atexit.register(held.close)
    try:
        source = _study_file(configfiles)
        if not os.environ.get(LOCKED_VARIABLE):
            load_study(source, overrides)  # a refusal neither waits nor writes
            held.enter_context(locked(RUN))
        plan = make_plan(load_study(source, overrides), os.path.relpath(source))
        with locked(PUBLISHING):
            plan.write()
            _discard_what_is_damaged(plan)
        PROBLEMS.unlink(missing_ok=True)
    except (MabreportError, OSError) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)  # Snakemake would add a traceback to any exception
    held.callback(_conclude, plan, Path.cwd())
    _prepare_environment(plan)
    return plan


def _study_file(configfiles: Sequence[Path]) -> Path:
    named = [Path(os.path.relpath(path)) for path in [*configfiles, os.environ.get(STUDY_VARIABLE)] if path]
    if len(named) > 1:
        raise StudyError(f"{' and '.join(map(str, named))} are both given as the study.\n  Build one at a time.")
    return named[0] if named else default_study() or bundle.ROOT / FLAGSHIP


def _discard_what_is_damaged(plan: Plan) -> None:
    """What is missing afterwards, Snakemake builds."""
    if up_to_date(plan):
        return
    for job in plan.jobs.values():
        if job.output.exists() and (job in (plan.render, plan.check) or not store.intact(job.output)):
            job.output.unlink()


def up_to_date(plan: Plan) -> bool:
    rendered = plan.render.output.exists() and store.intact(plan.render.output)
    return rendered and publishing.holds(plan.folder, products.receipt(plan)["files"])


def _prepare_environment(plan: Plan) -> None:
    os.environ.update({PLAN_VARIABLE: str(plan.path), "MABREPORT_PYTHON": sys.executable, "PYTHONUTF8": "1"})
    os.environ.update({"MABREPORT_SCRIPTS": str(bundle.SCRIPTS), "OPENBLAS_NUM_THREADS": "1"})
    if PACKAGE.parent.name == "src":  # jobs must run this copy, even if another is installed
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))


def announce(plan: Plan) -> None:
    """Say how much is left to simulate."""
    experiment = plan.study.experiment
    wanted = [job for job in plan.jobs.values() if job.rule == "reduce" and not job.output.exists()]
    jobs = [shard for job in wanted for key in job.needs if not (shard := plan.jobs[key]).output.exists()]
    steps = sum(stop - start for start, stop in (job.episodes for job in jobs)) * experiment.steps
    minutes = sum(simulation_minutes(plan, job) for job in jobs)
    length = f"{significant(minutes / 60, 2)} hours" if minutes > 120 else f"{significant(minutes, 1)} minutes"
    if jobs:
        note = f": roughly {length} of one core's time" if minutes > 0.5 else ""
        print(f"To simulate: {steps:,} agent-steps in {counted(len(jobs), 'job')}{note}.", file=sys.stderr, flush=True)


def _conclude(plan: Plan, workdir: Path) -> None:
    """The last lines on the terminal: the verdicts and the report's path, or what went wrong."""
    folder = os.path.relpath(workdir / plan.folder)  # with --directory, Snakemake has gone back by now
    with chdir(workdir):
        if plan.render.output.exists():
            receipt = products.receipt(plan)
            failures = (f"FAILED {failure}" for failure in receipt["failures"])
            lines = [*failures, receipt["verdicts"], f"Report: {folder}/report.html"]
        else:
            problems = PROBLEMS.read_text("utf-8").split("\0")[:-1] if PROBLEMS.exists() else []
            lines = [*list(dict.fromkeys(problems))[:5], f"{folder} is not up to date."]
    print("", *lines, sep="\n", file=sys.stderr, flush=True)
