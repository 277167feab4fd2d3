"""What each policy file declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mabreport.core.experiment import Environment

REQUIRED: Any = ...
LARGEST = 1e9
"""No mean or parameter is larger in size, which keeps every sum and square finite."""


@dataclass(frozen=True)
class Parameter:
    name: str
    meaning: str
    default: float | None = REQUIRED
    low: float = -LARGEST
    high: float = LARGEST
    type: type = float
    symbol: str = ""
    arms: str | None = None
    """The only kind of environment in which it means something."""


@dataclass(frozen=True)
class Policy:
    """`choose(block, arms, *parameters)` sets `block.arm` in every lane.

    It gets the parameters as floats, in the order declared, with NaN for none. The kernel keeps
    each arm's pulls, total and estimate; the estimate follows `initial` and `step_size` if the
    policy sets `tunes_estimates`, and is the sample mean otherwise.
    """

    title: str
    rule: str
    choose: Callable[..., None]
    parameters: tuple[Parameter, ...] = ()
    arms: str | None = None
    """The only kind of environment that it can play."""
    tunes_estimates: bool = False
    cost: int = 1
    """Time per arm and step relative to ε-greedy, roughly. It sizes the shards."""

    def refusal(self, environment: Environment) -> str | None:
        """What it needs and this environment lacks, to follow the words "it needs". None if it can play."""
        return None if self.arms in (None, environment.kind) else f"{self.arms} arms"

    def parameters_in(self, environment: Environment) -> tuple[Parameter, ...]:
        """The parameters that mean something in this environment, with the defaults that they have there."""
        return tuple(parameter for parameter in self.parameters if parameter.arms in (None, environment.kind))
