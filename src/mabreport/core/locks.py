"""Locks between processes. A killed process leaves nothing to unlock."""

import errno
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout


@contextmanager
def locked(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the lock with this file name. If another process has it, call `on_wait` and wait."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = _acquire(FileLock(path.absolute(), thread_local=False), on_wait)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        # NFS without a lock daemon has no flock. This lock is a file that names its holder's process.
        held = _acquire(SoftFileLock(f"{path.absolute()}.pid", thread_local=False), on_wait)
    with held:
        yield


def _acquire(lock: BaseFileLock, on_wait: Callable[[], None]) -> AbstractContextManager[object]:
    try:
        return lock.acquire(timeout=0.2)
    except Timeout:
        on_wait()
        return lock.acquire()
