"""Warm workers. Starting Python and importing Numba or matplotlib takes longer than most jobs do, so it happens once.

There are two families of workers: one simulates, and the other does the rest. Each has a parent process that imports
what the family needs and forks its workers. `worker` holds their side.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from mabreport.core.fingerprint import PACKAGE
from mabreport.workflow.plan import Job, Plan
from mabreport.workflow.worker import FORK


@dataclass(frozen=True)
class _Worker:
    pid: int
    line: Connection


class _Family:
    def __init__(self, plan: Plan, rules: Collection[str]) -> None:
        self.idle: list[_Worker] = []
        self._asking = threading.Lock()
        self._line, theirs = socket.socketpair()
        command = [sys.executable, "-P", "-u", "-m", "mabreport.workflow.worker", str(theirs.fileno()), plan.path]
        with theirs, (plan.store / "logs" / "workers.log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self._parent = subprocess.Popen([*command, *rules], pass_fds=[theirs.fileno()], env=_variables(), **streams)  # type: ignore[call-overload]

    def take(self) -> _Worker:
        """An idle worker, or a new one."""
        with contextlib.suppress(IndexError):
            return self.idle.pop()
        ours, theirs = Pipe()
        with theirs:
            return _Worker(self._ask(FORK, [theirs.fileno()]), ours)

    def end(self, worker: _Worker) -> int:
        """Returns its exit status."""
        worker.line.close()
        return self._ask(worker.pid, [])

    def _ask(self, request: int, descriptors: list[int]) -> int:
        with self._asking:
            socket.send_fds(self._line, [request.to_bytes(8)], descriptors)
            if not (answer := self._line.recv(8)):
                raise EOFError
            return int.from_bytes(answer, signed=True)

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)

    def wait(self) -> None:
        self._parent.wait()


def _variables() -> dict[str, str]:
    variables = os.environ | {"PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"}
    if PACKAGE.parent.name == "src":  # workers must run this copy, even if another is installed
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    return variables


class Pool:
    """The workers of one run. Any thread may give it jobs."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._stopped = plan, False
        self._families: dict[bool, _Family] = {}
        self._starting = threading.Lock()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._cores = threading.Semaphore(cores or 1)  # more workers than cores would only have to warm up too

    def warm_up(self, rules: Collection[str]) -> None:
        """Start to import what these rules need, without waiting for it."""
        with self._starting:
            for simulates in {rule == "simulate" for rule in rules} - self._families.keys():
                (self._plan.store / "logs").mkdir(parents=True, exist_ok=True)
                members = [rule for rule in rules if (rule == "simulate") == simulates]
                self._families[simulates] = _Family(self._plan, members)

    def do(self, job: Job, log: Path, on_progress: Callable[[float], None]) -> str | None:
        """Run the job's script, with its output going to `log`. Returns what went wrong, if anything did."""
        with self._cores:
            if self._stopped:
                return "Interrupted."
            self.warm_up([job.rule])
            try:
                return self._do(self._families[job.rule == "simulate"], job, log, on_progress)
            except (EOFError, OSError):
                return f"The parent of the worker processes has died. See {self._plan.store}/logs/workers.log"

    def _do(self, family: _Family, job: Job, log: Path, on_progress: Callable[[float], None]) -> str | None:
        worker = family.take()
        try:
            worker.line.send((job.key, log))
            while isinstance(answer := worker.line.recv(), float):
                on_progress(answer)
        except (EOFError, OSError):
            return f"The worker that had to {self._plan.describe(job)} {_fate(family.end(worker))}\n  Its log is {log}"
        ran_users_code = job.rule == "simulate" and self._plan.run_of(job).agent.code
        if answer or ran_users_code:  # either may have left state behind
            family.end(worker)
        else:
            family.idle.append(worker)
        return answer and str(answer)

    def stop(self) -> None:
        """End every worker, even in the middle of a job."""
        self._stopped = True
        for family in list(self._families.values()):
            family.hang_up()

    def close(self) -> None:
        """End every worker, and wait until all have gone."""
        self.stop()
        for family in self._families.values():
            family.wait()


def _fate(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory."
    return f"crashed: {signal.strsignal(-status)}." if status < 0 else f"exited early, with status {status}."
