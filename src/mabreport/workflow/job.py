"""What every rule's script has in common."""

import gc
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from mabreport.core.errors import MabreportError, ResultsError
from mabreport.workflow.code import rule_code
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.store import STORE

PLAN_VARIABLE = "MABREPORT_PLAN"
PROBLEMS = STORE / "problems.txt"
"""Where failing jobs leave their message, for the run to end with."""
PROGRESS_SECONDS = 5


def run(work: Callable[[Plan, Job], None]) -> NoReturn:
    """Do the job whose key is the script's argument. Standard output is its log."""
    gc.disable()
    started, status = time.monotonic(), 1
    try:
        plan = Plan.read(Path(os.environ[PLAN_VARIABLE]))
        job = plan.jobs.get(sys.argv[1])
        if job is None or rule_code(job.rule) != plan.code[job.rule]:
            raise ResultsError("The study or the code changed during the run. Run the same command again.")
        print(f"{job.rule}: {len(job.needs)} inputs → {job.output}")
        work(plan, job)
        print(f"done in {time.monotonic() - started:.2f} s")
        status = 0
    except KeyboardInterrupt:
        print("interrupted")
    except Exception as error:
        with PROBLEMS.open("a", encoding="utf-8") as problems:
            problems.write(f"{_message(error)}\0")
        traceback.print_exc(file=sys.stdout)
    finally:
        sys.stdout.flush()
    os._exit(status)  # unloading Numba or matplotlib takes as long as a small job does


def _message(error: Exception) -> str:
    if isinstance(error, MabreportError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error}"
    log = STORE / "logs" / Path(sys.argv[0]).stem / f"{sys.argv[1]}.log"
    return f"{type(error).__name__}: {error}\n  The traceback is in {log}"


def progress(what: str) -> Callable[[float], None]:
    """Tells the terminal now and then how far a long job has come."""
    due = time.monotonic() + PROGRESS_SECONDS

    def report(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + PROGRESS_SECONDS
            print(f"{what}: {share:.0%}", file=sys.stderr, flush=True)

    return report
