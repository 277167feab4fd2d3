"""What a build shows while it runs. Snakemake's own account of every job stays in .snakemake/log/."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Container, Iterable

from snakemake_interface_logger_plugins.common import LogEvent

from mabreport.core.notation import significant

SECONDS_BEFORE_A_BAR = 2
SECONDS_BETWEEN_LINES = 10

_CHATTY_EVENTS = {
    LogEvent.JOB_FINISHED,
    LogEvent.JOB_STARTED,
    LogEvent.PROGRESS,
    LogEvent.RESOURCES_INFO,
    LogEvent.WORKFLOW_STARTED,
}
_CHATTY_LINES = ("Assuming unrestricted", "Select jobs", "Using shell", "Complete log", "Elapsed time")
_AFTER_A_FAILURE = ("Cannot restore", "Restored previous", "Removing output", "Shutting down", "Exiting because")
"""The run ends with the failure's own message."""


class JobError(Exception):
    """One of our jobs has failed."""


class Brevity(logging.Filter):
    """Keeps Snakemake's lines about our own jobs off the terminal. Those about the user's rules stay."""

    def __init__(self, rules: Container[str]) -> None:
        super().__init__()
        self.rules, self.failing, self.interrupted = rules, False, False

    def filter(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if self.interrupted or getattr(record, "event", None) in _CHATTY_EVENTS or text.startswith(_CHATTY_LINES):
            return False
        if self.failing and (text.startswith(_AFTER_A_FAILURE) or JobError.__name__ in text or "At least one" in text):
            return False
        if getattr(record, "exception", None) == "OSError":  # such as a full disk, when it backs the report up
            say([f"A file could not be read or written: {text.strip().splitlines()[-1]}"])
            return False
        if text.startswith("Warning: the following output files of rule exhibit"):  # which render has just written
            return False
        if getattr(record, "event", None) == LogEvent.JOB_INFO and not vars(record)["output"]:  # such as `all`
            return False
        return getattr(record, "rule_name", None) not in self.rules


def say(lines: Iterable[str]) -> None:
    """Print to standard error, as Snakemake does."""
    sys.stderr.write("".join(f"{line}\n" for line in lines))
    sys.stderr.flush()


def duration(seconds: float) -> str:
    """Such as `40 seconds` or `2.5 hours`."""
    if seconds > 7200:
        return f"{significant(seconds / 3600, 2)} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{max(seconds, 2):.0f} seconds"


class ProgressDisplay(threading.Thread):
    """Shows how far long work has come: as a bar on a terminal, and elsewhere as a line for each tenth."""

    def __init__(self, share_done: Callable[[], float]) -> None:
        super().__init__(daemon=True)
        self._share_done, self._started_at, self._ended = share_done, time.monotonic(), threading.Event()

    def run(self) -> None:
        if not sys.stderr.isatty():
            self._print_lines()
        elif not self._ended.wait(SECONDS_BEFORE_A_BAR):
            self._draw_bar()

    def _print_lines(self) -> None:
        shown = 0.0
        while not self._ended.wait(SECONDS_BETWEEN_LINES):
            if (share := self._share_done()) >= shown + 0.1:
                say([f"{share:.0%} done, {self._time_left(share)}"])
                shown = share

    def _draw_bar(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn

        columns = (BarColumn(), TaskProgressColumn(), "{task.description}")
        with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task("", total=1)
            while not self._ended.is_set():
                share = self._share_done()
                bar.update(task, completed=share, description=self._time_left(share), refresh=True)
                self._ended.wait(0.5)

    def _time_left(self, share: float) -> str:
        elapsed = time.monotonic() - self._started_at
        return f"about {duration(elapsed * (1 - share) / share)} left" if share else "starting"

    def close(self) -> None:
        """Take the bar off the screen."""
        self._ended.set()
        self.join()
