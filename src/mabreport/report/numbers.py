"""Numbers as a text sees them: they compute with all their digits, and print as the report rounds them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from mabreport.analysis.estimate import Estimate
from mabreport.core.errors import TextError
from mabreport.report.markdown import escaped


class Rounded(float):
    """Prints as the estimate that it belongs to is rounded."""

    _text: str

    def __new__(cls, value: float, like: Estimate) -> Self:
        self = super().__new__(cls, value)
        self._text = like.written(value)
        return self

    def __str__(self) -> str:
        return self._text


class Quantity(Rounded):
    """A mean across episodes, which prints with its interval. `episodes` gives the values behind its quantiles."""

    estimate: Estimate
    mean: float
    std: float | None
    low: float | None
    high: float | None
    _episodes: Callable[[], Any] | None

    def __new__(cls, estimate: Estimate, episodes: Callable[[], Any] | None = None) -> Self:
        self = super().__new__(cls, estimate.mean, estimate)
        self.estimate, self._episodes, self._text = estimate, episodes, str(estimate)
        self.mean = Rounded(estimate.mean, estimate)
        parts = (estimate.std, *estimate.ci)
        self.std, self.low, self.high = (None if part is None else Rounded(part, estimate) for part in parts)
        return self

    @property
    def median(self) -> Rounded:
        return self.quantile(0.5)

    def quantile(self, level: float) -> Rounded:
        """The value that this share of episodes stay below."""
        if self._episodes is None:
            raise TextError("only regret, mean_reward and best_share have a median and quantiles.")
        if not isinstance(level, int | float) or not 0 <= level <= 1:
            raise TextError(f"a quantile's level is from 0 to 1, as in quantile(0.95), and not {level!r}.")
        return Rounded(float(np.quantile(self._episodes(), level)), self.estimate)


class Label(str):
    """Words from the study file, which stay words when they are written into Markdown."""

    def __str__(self) -> str:
        return escaped(self)
