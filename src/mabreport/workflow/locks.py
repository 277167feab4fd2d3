"""Locks held through the operating system, so that they end with their process."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mabreport.workflow.store import STORE

RUN, PUBLISHING = "run", "publishing"


@contextmanager
def locked(name: str) -> Iterator[None]:
    """`RUN` is held for a whole command. `PUBLISHING` also keeps out the jobs that a killed run has left behind."""
    STORE.mkdir(exist_ok=True)
    lock = FileLock(STORE.absolute() / f"{name}.lock", thread_local=False)
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        print("Another run is at work in this folder. Waiting for it to end.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
