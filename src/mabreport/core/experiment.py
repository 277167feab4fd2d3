"""What a simulation needs to know: plain values, already validated, and cheap to import."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Json = dict[str, Any]

STEPS_AFTER_A_CHANGE = 200
"""About so many recorded steps are shared out among the changes of means."""


@dataclass(frozen=True)
class NormalPrior:
    mean: float
    std: float


@dataclass(frozen=True)
class UniformPrior:
    low: float
    high: float


@dataclass(frozen=True)
class BetaPrior:
    alpha: float
    beta: float


Prior = NormalPrior | UniformPrior | BetaPrior


@dataclass(frozen=True)
class Change:
    """From `step` on, the arms have these means."""

    step: int
    means: tuple[float, ...]


@dataclass(frozen=True)
class Tally:
    """One arm's recorded rewards: the distinct values in rising order, and how often each was paid."""

    rewards: tuple[float, ...]
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Environment:
    """The arms, how their means arise and move, and when rewards become known.

    `kind` names a file in `rewards`. Code asks `rewards.of(environment)` for facts, and never tests the kind.
    """

    kind: str
    arms: int
    means: tuple[float, ...] | None = None
    """At the first step. Without them, each episode draws its own from `prior`."""
    prior: Prior | None = None
    noise: float = 0.0
    stds: tuple[float, ...] | None = None
    """Each arm's own noise, in place of `noise`."""
    df: float | None = None
    """The degrees of freedom of Student's t."""
    tallies: tuple[Tally, ...] | None = None
    """For arms that replay a log."""
    drift: float = 0.0
    changes: tuple[Change, ...] = ()
    """In the order of their steps, each from 2 to the last."""
    batch: int = 1
    delay: int = 0

    @property
    def noises(self) -> tuple[float, ...]:
        """The scale of each arm's noise."""
        return self.stds or (self.noise,) * self.arms

    @property
    def means_move(self) -> bool:
        return bool(self.drift or self.changes)

    @property
    def fixed_means(self) -> tuple[float, ...] | None:
        """The means, if they hold at every step of every episode."""
        return None if self.means_move else self.means

    @property
    def late_rewards(self) -> bool:
        return self.batch > 1 or self.delay > 0

    def known_rewards(self, step: int) -> int:
        """How many of an episode's rewards, from its first on, are known when choosing for `step`."""
        return max(self.batch * ((step - 1) // self.batch) - self.delay, 0)


@dataclass(frozen=True)
class UserCode:
    """A user's policy, with all that it reads."""

    file: str
    """Its path within the study."""
    files: dict[str, bytes]
    """The file itself, its helper modules and its data, by their paths within the study."""
    class_name: str | None = None
    """None for a function `choose`."""
    packages: dict[str, str] = field(default_factory=dict)
    """The version of each installed package that it imports."""
    absent: tuple[str, ...] = ()
    """The files that it looks for and does not find."""
    compiled: bool = True

    # The rest does not enter a job's key, and is never published.
    reason: str = field(default="", compare=False, repr=False)
    """Why it is interpreted."""
    step_seconds: float = field(default=0.0, compare=False, repr=False)
    """The measured time of an interpreted step."""
    folders: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """Where its files were found on this machine."""
    definition: Any = field(default=None, compare=False, repr=False)
    """The function or class itself, if it came from a notebook. It then runs in this process only."""

    @property
    def source(self) -> str:
        """The text of the policy's own file."""
        return self.files[self.file].decode()


@dataclass(frozen=True)
class Agent:
    """A policy with every parameter fixed. A built-in policy has no `code`."""

    policy: str
    params: dict[str, Any]
    code: UserCode | None = None


@dataclass(frozen=True)
class Experiment:
    """All that the runs in one environment share."""

    environment: Environment
    steps: int
    episodes: int
    seed: int
    float16_demo: bool = False
    extra_horizons: tuple[int, ...] = ()
    """Those that the study asks for, up to `steps`."""

    @property
    def half(self) -> int:
        """The last step of the first half."""
        return self.steps // 2

    @cached_property
    def horizons(self) -> list[int]:
        """The steps at which agents can be compared episode by episode."""
        powers = (10**power for power in range(len(str(self.steps))))
        return sorted({*powers, *self.extra_horizons, self.half, self.steps} - {0})

    @cached_property
    def grid(self) -> list[int]:
        """The recorded steps: a few hundred round numbers, even on a linear and on a log axis."""
        decades = [10**power for power in range(len(str(self.steps)))]
        strides = (digit * decade for decade in decades for digit in (1, 2, 5))
        stride = 1 if self.steps <= 500 else next(s for s in strides if 125 * s >= self.steps)
        tenths = (12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)
        logarithmic = (decade * tenth for decade in decades for tenth in tenths)
        steps = {*range(1, 101), *range(stride, self.steps, stride), *logarithmic, *self.horizons}
        return sorted(step for step in steps | self._steps_around_changes(stride) if step <= self.steps)

    def _steps_around_changes(self, stride: int) -> set[int]:
        """The step before each change, and then steps that thin out until the usual stride takes over."""
        changes = self.environment.changes
        count = min(max(STEPS_AFTER_A_CHANGE // max(len(changes), 1), 2), 25)
        offsets = {0, *(round((5 * stride) ** (index / (count - 1))) for index in range(count))}
        return {change.step - 1 + offset for change in changes for offset in offsets}
