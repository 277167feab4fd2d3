"""Words what goes wrong in a user's code, with their file, line and step."""

import sys
import traceback
from dataclasses import dataclass, field
from types import FrameType

from mabreport.core.errors import PolicyError


class Refusal(BaseException):
    """The user's code does what no policy may. It is no `Exception`, so that their own `except` lets it pass."""

    def __init__(self, problem: str, advice: str = "", line: tuple[str, int] | None = None) -> None:
        super().__init__(problem)
        self.problem, self.advice, self.line = problem, advice, line


FAULTS = (Exception, SystemExit, Refusal)
"""All that a user's code can raise, but for Ctrl-C."""


def no_such_arm(answer: object, arms: int) -> Refusal:
    return Refusal(f"choose returned {answer}, but the arms are numbered 0 to {arms - 1}")


def nan_decides(line: tuple[str, int] | None) -> Refusal:
    advice = "A NaN comes from 0 / 0, inf / inf, or the root or log of a negative number. Replace it before comparing."
    return Refusal("a NaN decides the arm", advice, line)


def overflowed(line: tuple[str, int] | None) -> Refusal:
    advice = "Rescale such numbers as they grow, or keep their logarithms."
    return Refusal("a number that the policy keeps has overflowed to infinity", advice, line)


@dataclass
class Blame:
    """Knows which code is the user's, and by what names they know it."""

    policy: str
    names: dict[str, str] = field(default_factory=dict)
    """For each file of theirs, by the path that its code carries."""

    def callers(self) -> list[FrameType]:
        """The frames from the caller's up to the innermost of the user's. Empty if their code is not running."""
        frames = []
        for frame, _ in traceback.walk_stack(sys._getframe(1)):
            frames.append(frame)
            if frame.f_code.co_filename in self.names:
                return frames
        return []

    def current_line(self) -> tuple[str, int] | None:
        frames = self.callers()
        return (frames[-1].f_code.co_filename, frames[-1].f_lineno) if frames else None

    def place(self, line: tuple[str, int] | None) -> str:
        return f"{self.names[line[0]]}, line {line[1]}" if line and line[0] in self.names else self.policy

    def error(self, fault: BaseException, step: int = 0, episode: int = 0) -> PolicyError:
        """Episodes count from 0 here, and step 0 is the time before any episode."""
        lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(fault.__traceback__)]
        line = next((line for line in reversed(lines) if line[0] in self.names), None)
        problem, advice = f"{type(fault).__name__}: {fault}".rstrip(".: "), ""
        if isinstance(fault, Refusal):
            problem, advice, line = fault.problem, fault.advice, fault.line or line
        elif isinstance(fault, SyntaxError) and fault.filename in self.names:
            problem, line = f"not valid Python: {fault.msg}", (fault.filename, fault.lineno or 1)
        elif isinstance(fault, ValueError) and "read-only" in problem:
            advice = "episode.pulls and episode.estimates are read-only: change a .copy() of them."
        when = f"at step {step:,} of episode {episode + 1:,}, " if step else ""
        return PolicyError(f"{self.place(line)}: {when}{problem}." + (f"\n  {advice}" if advice else ""))
