"""A mean across episodes with its uncertainty, and the one way in which it is rounded."""

import math
from dataclasses import dataclass

from mabreport.core.notation import decimals, fixed, half_width, percent, plus_minus

Interval = tuple[float | None, float | None]
NO_INTERVAL = (None, None)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


@dataclass(frozen=True)
class Estimate:
    mean: float
    std: float | None
    """Across episodes, dividing by their number."""
    ci: Interval = NO_INTERVAL
    """The mean's 95% t interval. One episode gives none."""

    @property
    def places(self) -> int:
        """The decimals that it has wherever it is shown: enough for two digits of the interval's half-width."""
        return decimals(half_width(self.ci), self.mean)

    def written(self, value: float | None) -> str:
        """Another number on the same scale, rounded as this one is."""
        return fixed(value, self.places)

    def __str__(self) -> str:
        return plus_minus(self.mean, self.ci, self.places)


@dataclass(frozen=True)
class Rate(Estimate):
    """A share of episodes. Its interval is Clopper and Pearson's, which holds even where the share is 0 or 1."""

    @property
    def places(self) -> int:
        """At least whole percentages, and tenths unless the interval is very wide or very narrow."""
        return max(decimals(3 * (half_width(self.ci) or 0)), 2)

    def written(self, value: float | None) -> str:
        return percent(value, self.places - 2)

    def __str__(self) -> str:
        return f"{self.written(self.mean)} ({self.written(self.ci[0])} to {self.written(self.ci[1])})"
