"""The range of an axis, and its ticks."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from mabreport.core.notation import fixed

Range = tuple[float, float]
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def data_range(arrays: Iterable[Any], log: bool, margin: float) -> Range:
    """Of the values that can be drawn, with a margin, and never empty."""
    values = np.concatenate([np.asarray(array, float).ravel() for array in arrays if array is not None])
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    values = np.log10(values) if log else values
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    flat = high - low <= max(1e-11 * abs(high), 1e-200)
    pad = (0.5 if log else abs(high) / 10 or 0.1) if flat else margin * (high - low)
    return (10 ** (low - pad), 10 ** (high + pad)) if log else (low - pad, high + pad)


def ticks(limits: Range, log: bool, most: int, whole: bool = False) -> tuple[list[float], list[str]]:
    """Round values within the limits, and their labels. Long labels get fewer ticks."""
    low, high = limits
    if log and high > 5 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        digits = (1,) if high > 300 * low else (1, 2, 5)
        values = [value for power in powers for d in digits if low <= (value := float(f"{d}e{power}")) <= high]
        values = values[:: -(-len(values) // (most + 1))]
        if values[0] < 1e-5 or values[-1] > 1e5:
            return values, [_scientific(value) for value in values]
        return values, [fixed(value, max(-math.floor(math.log10(value)), 0)) for value in values]
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    values = list(locator.tick_values(low, high))
    places = max(-math.floor(math.log10(values[1] - values[0]) + 0.01), 0) if len(values) > 1 else 0
    values = [value for value in values if low <= value <= high]
    labels = [fixed(value, places) for value in values]
    if max(map(len, labels), default=0) > 14:
        labels = [f"{value:.12g}".replace("-", "−") for value in values]
    return ticks(limits, log, 3, whole) if most > 3 and sum(map(len, labels)) > 7 * most else (values, labels)


def _scientific(value: float) -> str:
    digit, power = f"{value:.0e}".split("e")
    return ("" if digit == "1" else f"{digit}×") + "10" + str(int(power)).translate(_SUPERSCRIPTS)
