"""The processes that do the jobs: `python -m mabreport.workflow.worker SOCKET PLAN RULE…`. See `pool` for their use.

This one, the parent, imports the scripts of those rules once, and then only forks workers and waits for them.
"""

import contextlib
import gc
import os
import runpy
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from mabreport import bundle
from mabreport.core.errors import MabreportError, ResultsError
from mabreport.workflow.code import job_code
from mabreport.workflow.plan import Job, Plan

FORK = 0
"""The request for a new worker. Any other request is the id of a worker to end."""


@cache
def _script(rule: str) -> dict[str, Any]:
    return runpy.run_path(str(bundle.SCRIPTS / f"{rule}.py"))


def serve_as_parent(line: socket.socket, plan: Plan, rules: list[str]) -> NoReturn:
    """Answer the pool's requests. The line closes however the run ends, and then the workers are ended."""
    gc.disable()
    for rule in rules:
        with contextlib.suppress(Exception):  # the job meets the same fault, and has a log to put it in
            _script(rule).get("warm_up", lambda: None)()
    gc.freeze()
    workers = set[int]()
    with contextlib.suppress(OSError):
        while (request := socket.recv_fds(line, 8, 1))[0]:
            if (pid := int.from_bytes(request[0])) != FORK:
                workers.remove(pid)
                line.sendall(_end(pid).to_bytes(8, signed=True))
            elif pid := os.fork():
                workers.add(pid)
                os.close(request[1][0])
                line.sendall(pid.to_bytes(8))
            else:
                line.close()
                _serve_as_worker(Connection(request[1][0]), plan)
    for pid in workers:
        _end(pid)
    os._exit(0)  # unloading Numba or matplotlib takes as long as a small job does


def _end(pid: int) -> int:
    """Returns the worker's exit status, which says why it died if it already has."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve_as_worker(line: Connection, plan: Plan) -> NoReturn:
    """For each job, send the shares that are done as floats, and then None or what went wrong."""
    gc.enable()
    gc.set_threshold(50_000)
    try:
        while True:
            key, log = line.recv()
            line.send(_attempt(plan, key, log, line.send))
    finally:
        os._exit(1)


def _attempt(plan: Plan, key: str, log: Path, on_progress: Callable[[float], None]) -> str | None:
    started = time.monotonic()
    try:
        with log.open("wb") as file:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(file.fileno(), stream.fileno())
        _do(plan, plan.jobs.get(key), on_progress)
        print(f"done in {time.monotonic() - started:.2f} s")
    except (Exception, SystemExit) as error:
        with contextlib.suppress(OSError):  # the disk may be full
            traceback.print_exc()
        return _message(error, log)
    return None


def _do(plan: Plan, job: Job | None, on_progress: Callable[[float], None]) -> None:
    if job is None or job.code != job_code(job.rule, None if job.run is None else plan.run_of(job)):
        raise ResultsError("The study or the code changed during the run. Run the same command again.")
    print(f"{plan.describe(job)}\n{len(job.needs)} inputs → {plan.output(job)}")
    main = _script(job.rule)["main"]
    if job.rule == "simulate":
        main(plan, job, on_progress)
    else:
        main(plan, job)


def _message(error: BaseException, log: Path) -> str:
    if isinstance(error, MabreportError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error}"
    return f"{type(error).__name__}: {error}\n  The traceback is in {log}"


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback, even in compiled code
    serve_as_parent(socket.socket(fileno=int(sys.argv[1])), Plan.read(Path(sys.argv[2])), sys.argv[3:])
