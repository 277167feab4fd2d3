"""What a simulation needs to know: plain values, already validated, and cheap to import."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Environment:
    """The arms. Without `means`, each episode draws its own."""

    kind: str
    arms: int
    means: list[float] | None = None
    prior: dict[str, float] | None = None
    noise: float = 0.0
    drift: float = 0.0

    @property
    def bernoulli(self) -> bool:
        return self.kind == "bernoulli"

    @property
    def fixed_means(self) -> list[float] | None:
        """The means, if they hold at every step of every episode."""
        return None if self.drift else self.means


@dataclass(frozen=True)
class Agent:
    """A policy with every parameter fixed. `source` is the text of a user's policy file."""

    policy: str
    params: dict[str, Any]
    source: str | None = None


@dataclass(frozen=True)
class Experiment:
    """All that the agents of a study share."""

    environment: Environment
    steps: int
    episodes: int
    seed: int
    float16_demo: bool = False

    @classmethod
    def from_json(cls, data: Json) -> "Experiment":
        return cls(**{**data, "environment": Environment(**data["environment"])})

    @property
    def half(self) -> int:
        """The last step of the first half."""
        return self.steps // 2

    @cached_property
    def horizons(self) -> list[int]:
        """The steps at which agents can be compared episode by episode."""
        return sorted({10**power for power in range(len(str(self.steps)))} | {self.half, self.steps} - {0})

    @cached_property
    def grid(self) -> list[int]:
        """The recorded steps: a few hundred round numbers, even on a linear and on a log axis."""
        decades = [10**power for power in range(len(str(self.steps)))]
        strides = (digit * decade for decade in decades for digit in (1, 2, 5))
        stride = 1 if self.steps <= 500 else next(s for s in strides if 125 * s >= self.steps)
        tenths = (12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)
        logarithmic = (decade * tenth for decade in decades for tenth in tenths)
        steps = {*range(1, 101), *range(stride, self.steps, stride), *logarithmic, *self.horizons}
        return sorted(step for step in steps if step <= self.steps)
