"""What a check is given, and what it returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mabreport.analysis.reduced import Arrays
from mabreport.analysis.verdict import Subject
from mabreport.core.experiment import Agent, Experiment


@dataclass(frozen=True)
class Case:
    """One run, with its statistics and the checks' `evidence`."""

    experiment: Experiment
    agent: Agent
    arrays: Arrays

    def final(self, quantity: str, statistic: str = "mean") -> float:
        """The mean or the std across episodes, at the last step."""
        return float(self.arrays[quantity + ("_std" if statistic == "std" else "")][-1])


@dataclass(frozen=True)
class Test:
    """One value, or one for each of `parts`, held against theory."""

    expected: Any
    observed: Any
    tolerance: Callable[[float], Any]
    """From the risk of a false alarm that each value may take."""
    parts: list[str] | None = None
    limits: tuple[Any, Any] = (-math.inf, math.inf)
    """Of what can be observed. A test whose tolerance covers them could not fail, and is not applied."""
    upper_bound: bool = False
    covered: str | None = None
    not_reached: tuple[str, ...] = ()
    """These two pass into the `CheckResult`."""


class DoesNotApply(Exception):
    """Its message is the reason."""


@dataclass(frozen=True)
class Check:
    """A comparison with theory, for the runs that it `concerns`."""

    name: str
    title: str
    meaning: str
    subject: Subject
    concerns: Callable[[Case], bool]
    test: Callable[[Case], Test]


def check(
    subject: Subject, title: str, meaning: str, concerns: Callable[[Case], bool] = lambda case: True
) -> Callable[..., Check]:
    """Make a function a check, under the function's name, of the runs that it `concerns`."""
    return lambda test: Check(test.__name__, title, meaning, subject, concerns, test)


def each_arm(arms: Any) -> list[str]:
    return [f"arm {arm}" for arm in arms]
