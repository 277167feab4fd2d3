"""An axis of a chart: its range and its ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport.core.notation import fixed

Range = tuple[float, float]
Values = NDArray[np.float64]
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    label: str
    limits: Range
    """The values at its left and right, or bottom and top."""
    log: bool
    ticks: Sequence[float]
    tick_labels: Sequence[str]
    categories: bool = False
    """Whether the ticks are names. Grid lines then run between them."""

    def fraction(self, values: Any) -> Values:
        """How far along the axis the values lie, from 0 to 1."""
        start, end = self.limits
        values = np.asarray(values, float)
        if self.log:
            return np.asarray((np.log(values) - math.log(start)) / (math.log(end) - math.log(start)))
        return np.asarray((values - start) / (end - start))


def drawable(values: Any, log: bool) -> Values:
    """The values, with NaN for any that have no place on the axis."""
    values = np.asarray(values, float)
    return np.where(np.isfinite(values) & ((values > 0) | (not log)), values, np.nan)


def data_range(arrays: Iterable[Any], log: bool, margin: float) -> Range:
    """The range of the values that can be drawn, widened by a share on each side. It is never empty."""
    values = drawable(np.concatenate([[], *(np.ravel(array) for array in arrays if array is not None)]), log)
    values = values[~np.isnan(values)]
    values = np.log10(values).clip(-250, 250) if log else values
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    flat = high - low <= max(1e-11 * abs(high), 1e-200)
    pad = (0.5 if log else abs(high) / 10 or 0.1) if flat else margin * (high - low)
    return (10 ** (low - pad), 10 ** (high + pad)) if log else (low - pad, high + pad)


def ticks(limits: Range, log: bool, most: int, whole: bool = False) -> tuple[list[float], list[str]]:
    """Round values that cut the limits into about `most` parts, and their labels. Long labels get fewer ticks."""
    low, high = limits
    values, labels = _log_ticks(low, high, most) if log and high > 5 * low else _linear_ticks(low, high, most, whole)
    crowded = most > 3 and sum(map(len, labels)) > 5 * most
    return ticks(limits, log, most - 1, whole) if crowded else (values, labels)


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[str]]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1,)):
        values = [value for power in powers for d in digits if low <= (value := float(f"{d}e{power}")) <= high]
        if len(values) <= most + 1:
            break
    values = values[:: math.ceil(len(values) / (most + 1))]
    if values[0] < 1e-5 or values[-1] > 1e5:
        return values, [_scientific(value) for value in values]
    return values, [fixed(value, max(-math.floor(math.log10(value)), 0)) for value in values]


def _linear_ticks(low: float, high: float, most: int, whole: bool) -> tuple[list[float], list[str]]:
    shortest = max((high - low) / most, 1 if whole else 0)
    lowest_power = math.floor(math.log10(shortest))
    strides = [(digit, power) for power in (lowest_power - 1, lowest_power, lowest_power + 1) for digit in (1, 2, 5)]
    first_long_enough = next(i for i, (digit, power) in enumerate(strides) if digit * 10.0**power >= shortest)
    for digit, power in strides[first_long_enough::-1]:  # a shorter stride if that one gives a single tick
        stride = digit * 10.0**power
        values = [count * stride for count in range(math.ceil(low / stride), math.floor(high / stride) + 1)]
        if len(values) > 1 or (whole and stride == 1):
            break
    labels = [fixed(value, max(-power, 0)) for value in values]
    if max(map(len, labels), default=0) > 14:
        labels = [f"{value:.12g}".replace("-", "−") for value in values]
    return values, labels


def _scientific(value: float) -> str:
    digit, power = f"{value:.0e}".split("e")
    return ("" if digit == "1" else f"{digit}×") + "10" + str(int(power)).translate(_SUPERSCRIPTS)
