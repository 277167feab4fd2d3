"""What is asked of a log, and what is kept of it."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mabreport.core.errors import StudyError
from mabreport.core.experiment import Tally


@dataclass(frozen=True)
class Layout:
    """Which columns of a log hold what: `arm` and `reward`, perhaps with `trials`, or else one column for each arm."""

    arm: str | None = None
    reward: str | None = None
    trials: str | None = None
    columns: tuple[str, ...] = ()

    @property
    def headings(self) -> tuple[str, ...]:
        return self.columns or tuple(filter(None, (self.arm, self.reward, self.trials)))


@dataclass(frozen=True)
class LoggedArm:
    name: str
    tally: Tally
    blank_rows: int
    """Those that were left out, because their reward is blank."""


@dataclass(frozen=True)
class Log:
    """A log, reduced to what a simulation needs. It says nothing of any single row."""

    file: str
    """The log's name within the study."""
    layout: Layout
    arms: tuple[LoggedArm, ...]


def tally_of(counts: Counter[float]) -> Tally:
    """The rewards that were paid, in rising order, so that the order of a log's rows changes nothing."""
    rewards = sorted(+counts)
    return Tally(tuple(rewards), tuple(map(counts.__getitem__, rewards)))


def pooled(tallies: list[Tally]) -> Tally:
    """The rewards of all arms together."""
    counts = Counter[float]()
    for tally in tallies:
        counts.update(dict(zip(tally.rewards, tally.counts, strict=True)))
    return tally_of(counts)


def mean_of(tally: Tally) -> float:
    """The mean of the recorded rewards. Rounding never takes it outside their range."""
    total = math.fsum(reward * count for reward, count in zip(tally.rewards, tally.counts, strict=True))
    return min(max(total / sum(tally.counts), tally.rewards[0]), tally.rewards[-1])


def log_error(path: Path, line: int | None, problem: str, remedy: str) -> StudyError:
    """An error about a log, or about one of its lines."""
    return StudyError(f"{path}{f', line {line}' if line else ''}: {problem}.\n  {remedy}")
