"""Intervals for means and for paired differences, and histograms."""

import math
from typing import Any

import numpy as np
from scipy import special

from mabreport.core.experiment import Json
from mabreport.simulation.recording import Floats, batch_sizes

ALPHA = 0.05
POWER = 0.8
BINS = 60
WIDEST_BAR = 0.1


def describe(moments: Floats, episodes: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The mean, the std (dividing by n) and the ends of the mean's 95% t interval, which one episode leaves NaN."""
    mean, std = moments[..., 0], np.sqrt(moments[..., 1] / episodes)
    factor = special.stdtrit(episodes - 1, 1 - ALPHA / 2) / math.sqrt(episodes - 1) if episodes > 1 else math.nan
    return mean, std, mean - factor * std, mean + factor * std


def plain(value: Any) -> Any:
    """Python's own numbers and lists, with None for whatever is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def paired_difference(first: Floats, second: Floats, episodes: int, agents: int) -> Json:
    """The mean of first - second, from two agents' sums over the same batches of episodes.

    The interval is Bonferroni's over all pairs of agents, so it holds however the pair was picked.
    """
    sums, sizes = first - second, batch_sizes(episodes)
    mean, batches = sums.sum() / episodes, len(sizes)
    alpha = ALPHA / max(agents * (agents - 1) // 2, 1)
    # So few episodes could all favour one agent by chance, whatever their spread says.
    if episodes < (fewest := math.ceil(1 - math.log2(alpha))):
        return {"mean": float(mean), "ci": [None, None], "separated": False, "episodes_needed": fewest}
    error = math.sqrt(np.square(sums - sizes * mean).sum() * batches / (batches - 1)) / episodes
    rounding = 1e-12 * (np.abs(first).sum() + np.abs(second).sum()) / episodes
    margin = special.stdtrit(batches - 1, 1 - alpha / 2) * error
    separated, needed = abs(mean) > margin + rounding, None
    if not separated and abs(mean) > rounding:
        needed = episodes * ((margin + special.ndtri(POWER) * error) / mean) ** 2
        needed = int(float(f"{needed:.2g}"))
    ci = [float(mean - margin), float(mean + margin)]
    return {"mean": float(mean), "ci": ci, "separated": bool(separated), "episodes_needed": needed}


def histogram(values: Floats, span: float, lattice: float) -> tuple[Floats, Floats]:
    """Edges and shares. Where values are multiples of `lattice`, each bin holds equally many of those."""
    width = span / BINS or lattice or 0.01
    lattice = min(lattice, WIDEST_BAR)
    start = values.min() - (lattice or width) / 2
    if lattice:
        width = lattice * math.ceil(min(width, WIDEST_BAR) / lattice)
    counts = np.bincount(((values - start) / width).astype(int))
    return start + width * np.arange(len(counts) + 1), counts / len(values)
