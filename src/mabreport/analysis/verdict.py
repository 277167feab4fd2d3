"""The outcome of one check of one run."""

from dataclasses import dataclass
from typing import Literal

Subject = Literal["policy", "environment", "bookkeeping"]
Verdict = Literal["pass", "fail", "not_applicable"]


@dataclass(frozen=True)
class CheckResult:
    name: str
    subject: Subject
    """What it can find a fault in."""
    expected: float | None
    observed: float | None
    tolerance: float | None
    verdict: Verdict
    reason: str
    """Follows "The check is", or says why it does not apply."""
    covered: str | None = None
    """The data that it looked at, if not all, as in "steps 1 to 500 of 64 episodes"."""
    not_reached: tuple[str, ...] = ()
    """The points at which behaviour changes that lie outside that data, as in "the change of means at step 9,000"."""
