"""Intervals for means and for rates, and histograms."""

import math
from typing import Any

import numpy as np

from mabreport.analysis.estimate import NO_INTERVAL, Estimate, Rate
from mabreport.simulation.recording import Floats

ALPHA = 0.05
BINS = 60
WIDEST_BAR = 0.1


def t_quantile(freedom: Any, risk: float = ALPHA) -> Any:
    """What |t| exceeds with this chance. NaN without a degree of freedom."""
    from scipy import special

    return -special.stdtrit(freedom, risk / 2)


def describe(moments: Floats, episodes: Any) -> tuple[Floats, Floats, Floats, Floats]:
    """The mean, the std (dividing by n) and the ends of the mean's 95% t interval, which one episode leaves NaN."""
    mean, std = moments[..., 0], np.sqrt(moments[..., 1] / np.maximum(episodes, 1))
    margin = std * (t_quantile(episodes - 1) / np.sqrt(np.maximum(episodes - 1, 1)))
    return mean, std, mean - margin, mean + margin


def estimates(moments: Floats, episodes: Any) -> list[Estimate]:
    """One for each row of moments."""
    rows = zip(*(part.ravel().tolist() for part in describe(moments, episodes)), strict=True)
    return [Estimate(mean, std, NO_INTERVAL if math.isnan(low) else (low, high)) for mean, std, low, high in rows]


def rate_interval(share: Any, episodes: int, risk: float = ALPHA) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval for a share of episodes."""
    from scipy import special

    hits = np.clip(share, 0, 1) * episodes
    low = np.where(hits > 0, special.betaincinv(hits, episodes - hits + 1, risk / 2), 0.0)
    return low, np.where(hits < episodes, special.betaincinv(hits + 1, episodes - hits, 1 - risk / 2), 1.0)


def rates(moments: Floats, episodes: int) -> list[Rate]:
    """One for each row of moments of a quantity between 0 and 1."""
    shares, stds = moments[..., 0].ravel(), np.sqrt(moments[..., 1] / episodes).ravel()
    distinct, positions = np.unique(shares, return_inverse=True)  # many arms share few values, and each is costly
    lows, highs = (ends[positions].tolist() for ends in rate_interval(distinct, episodes))
    return list(map(Rate, shares.tolist(), stds.tolist(), zip(lows, highs, strict=True)))


def histogram(values: Floats, span: float, lattice: float) -> tuple[Floats, Floats]:
    """Edges and shares. Where values are multiples of `lattice`, each bin holds equally many of those."""
    width = span / BINS or lattice or 0.01
    lattice = min(lattice, WIDEST_BAR)
    start = values.min() - (lattice or width) / 2
    if lattice:
        width = lattice * math.ceil(min(width, max(WIDEST_BAR, span / BINS)) / lattice)
    counts = np.bincount(((values - start) / width).astype(int))
    return start + width * np.arange(len(counts) + 1), counts / len(values)
