"""The float16 fault in `np.std`, shown on an agent's own episodes. No other module computes a naive figure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Json
from mabreport.simulation.recording import Floats

NOTICEABLE = 0.1
"""The fault counts as shown where the naive std is off the repaired one by more than this share."""
EXAMPLE = (1.001, 1.002, 1.004)


def three_stds(matrix: Floats) -> Floats:
    """Down each column of an episodes × steps matrix: the naive std, the repaired one, and that of the true data."""
    stored = np.ascontiguousarray(matrix, np.float16)
    true = np.std(matrix, axis=0)
    true[true < 1e-12 * np.abs(matrix[0])] = 0.0  # float64's own rounding is no spread
    return np.stack([np.std(stored, axis=0), np.std(stored, axis=0, dtype=np.float64), true])


@np.errstate(all="ignore")  # overflow is one of the things shown
def demonstrate(traces: Floats) -> tuple[Json, dict[str, NDArray[Any]]]:
    """The last step's figures, and these arrays:

    | Name | Axes |
    |---|---|
    | `float16_stds` | naive, repaired or true; mean reward, then each arm's estimate; step |
    | `float16_sums` (of the last step's mean reward) | float16 or float64; episodes added |
    | `float16_growth` (of the last step's stds) | episodes, naive, repaired or true; sample |
    """
    episodes = len(traces)
    stds = np.stack([three_stds(traces[:, quantity]) for quantity in range(traces.shape[1])], axis=1)
    # A lone column would be summed pairwise and hide the fault, so the one before it comes along.
    ending = traces[:, 0, -2:]
    stored = np.ascontiguousarray(ending, np.float16)
    counts = np.unique(np.geomspace(min(2, episodes), episodes, 40).round().astype(int))
    growth = np.array([[count, *three_stds(ending[:count])[:, -1]] for count in counts]).T
    sums = np.stack([np.cumsum(stored[:, -1], dtype=dtype) for dtype in (np.float16, np.float64)])

    naive, repaired, true = stds[:, 0, -1]
    inner_mean, stored_mean = np.float16(stored.sum(axis=0)[-1] / np.float64(episodes)), sums[1, -1] / episodes
    predicted = np.hypot(repaired, inner_mean - stored_mean)
    sound = np.flatnonzero(~_shows_fault(growth[1], growth[2]))
    onset = counts[sound[-1] + 1 :] if len(sound) else counts
    summary = _named(stds[:, 0, -1]) | {
        "episodes": episodes,
        "mean": stored_mean,
        "mean_inside_std": inner_mean,
        "sum_spacing": np.spacing(np.abs(stored.sum(axis=0)[-1])),
        "predicted_naive_std": predicted,
        "error": {"storage": repaired - true, "running_sum": predicted - repaired, "rest": naive - predicted},
        "fault_from_episodes": onset[0] if len(onset) else None,
        "estimates": [_named(arm) for arm in stds[:, 1:, -1].T],
    }
    return summary, {"float16_stds": stds, "float16_sums": sums, "float16_growth": growth}


def _shows_fault(naive: Any, repaired: Any) -> Any:
    return ~(np.abs(naive - repaired) <= NOTICEABLE * repaired)


def _named(stds: Floats) -> Json:
    naive, repaired, true = stds
    return {
        "naive_std": naive,
        "float64_std": repaired,
        "true_std": true,
        "naive_ratio": naive / true,
        "shows_fault": _shows_fault(naive, repaired),
        "repaired": ~_shows_fault(repaired, true),
    }


def worked_example() -> list[Json]:
    """The std of three numbers, stage by stage, as stored and as summed in each precision."""
    columns = []
    for storage, accumulator in ((np.float64, np.float64), (np.float16, np.float16), (np.float16, np.float64)):
        stored: NDArray[Any] = np.array(EXAMPLE, storage)
        total = stored.sum(dtype=accumulator)
        deviations = stored.astype(accumulator) - total / len(stored)
        stages = {"stored": stored, "sum": total, "mean": total / len(stored), "deviations": deviations}
        spread = {"variance": np.var(stored, dtype=accumulator), "std": np.std(stored, dtype=accumulator)}
        columns.append(stages | {"squares": deviations**2} | spread)
    return columns
