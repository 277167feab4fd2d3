"""The std of a float16 copy of the data, taken naively and with a float64 accumulator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mabreport.analysis.estimate import finite
from mabreport.analysis.reduced import Arrays, Reduced
from mabreport.sections.base import Measurement
from mabreport.simulation.recording import Floats, Recording, demo_episodes
from mabreport.study.model import Run

NOTICEABLE = 0.1
"""The fault counts as shown where the naive std is off the fixed one by more than this share."""
EXAMPLE = (1.001, 1.002, 1.004)
NAIVE, FIXED, TRUE = range(3)
TITLES = {"naive": "Naive: np.std of float16", "fixed": "Fixed: float64 accumulator"}


@dataclass(frozen=True)
class Stds:
    """Of one quantity at the last step. None stands for a number that is not finite."""

    naive_std: float | None
    float64_std: float | None
    true_std: float
    naive_ratio: float | None
    """To the true std."""
    shows_fault: bool
    repaired: bool


@dataclass(frozen=True)
class ErrorParts:
    """They add up to the naive std less the true one."""

    storage: float | None
    running_sum: float | None
    rest: float | None


@dataclass(frozen=True)
class Precision(Stds):
    """The stds of mean reward, and how the naive one came about."""

    episodes: int
    mean: float | None
    mean_inside_std: float | None
    sum_spacing: float | None
    predicted_naive_std: float | None
    error: ErrorParts
    fault_from_episodes: int | None
    estimates: list[Stds]


@dataclass(frozen=True)
class WorkedStd:
    """The stages of taking the std of `EXAMPLE`."""

    stored: list[float]
    sum: float
    mean: float
    deviations: list[float]
    squares: list[float]
    variance: float
    std: float


def three_stds(matrix: Floats) -> Floats:
    """Down each column of an episodes × steps matrix: the naive std, the fixed one, and that of the true data."""
    stored = np.ascontiguousarray(matrix, np.float16)
    true = np.std(matrix, axis=0)
    true[true < 1e-12 * np.abs(matrix[0])] = 0.0  # float64's own rounding is no spread
    return np.stack([np.std(stored, axis=0), np.std(stored, axis=0, dtype=np.float64), true])


@np.errstate(all="ignore")  # overflow is one of the things shown
def demonstrate(traces: Floats) -> tuple[Precision, Arrays]:
    """From curves by episode, quantity and step: the last step's figures, and these arrays.

    | Name | Axes |
    |---|---|
    | `float16_stds` | NAIVE, FIXED or TRUE; mean reward, then each arm's estimate; step |
    | `float16_sums` (of the last step's mean reward) | float16 or float64; episodes added |
    | `float16_growth` (of the last step's stds) | episodes, naive, fixed or true; sample |
    """
    episodes = len(traces)
    stds = np.stack([three_stds(traces[:, quantity]) for quantity in range(traces.shape[1])], axis=1)
    # A lone column would be summed pairwise and hide the fault, so the one before it comes along.
    ending = traces[:, 0, -2:]
    stored = np.ascontiguousarray(ending, np.float16)
    counts = np.unique(np.geomspace(min(2, episodes), episodes, 40).round().astype(int))
    growth = np.array([[count, *three_stds(ending[:count])[:, -1]] for count in counts]).T
    sums = np.stack([np.cumsum(stored[:, -1], dtype=dtype) for dtype in (np.float16, np.float64)])

    naive, fixed, true = stds[:, 0, -1]
    total = stored.sum(axis=0)[-1]
    inner_mean, stored_mean = np.float16(total / np.float64(episodes)), sums[1, -1] / episodes
    predicted = np.hypot(fixed, inner_mean - stored_mean)
    sound = np.flatnonzero(~_differs(growth[1], growth[2]))
    onset = counts[sound[-1] + 1 :] if len(sound) else counts
    precision = Precision(
        **vars(_judged(stds[:, 0, -1])),
        episodes=episodes,
        mean=finite(stored_mean),
        mean_inside_std=finite(float(inner_mean)),
        sum_spacing=finite(np.spacing(np.abs(total))),
        predicted_naive_std=finite(predicted),
        error=ErrorParts(finite(fixed - true), finite(predicted - fixed), finite(naive - predicted)),
        fault_from_episodes=int(onset[0]) if len(onset) else None,
        estimates=list(map(_judged, stds[:, 1:, -1].T)),
    )
    return precision, {"float16_stds": stds, "float16_sums": sums, "float16_growth": growth}


def _differs(value: Any, right: Any) -> Any:
    return ~(np.abs(value - right) <= NOTICEABLE * right)


def _judged(stds: Floats) -> Stds:
    naive, fixed, true = stds
    shows_fault, repaired = bool(_differs(naive, fixed)), not _differs(fixed, true)
    return Stds(finite(naive), finite(fixed), float(true), finite(naive / true), shows_fault, repaired)


def worked_example() -> list[WorkedStd]:
    """All in float64, all in float16, and stored as float16 but summed in float64."""
    ways = []
    for storage, accumulator in ((np.float64, np.float64), (np.float16, np.float16), (np.float16, np.float64)):
        stored: NDArray[Any] = np.array(EXAMPLE, storage)
        total = stored.sum(dtype=accumulator)
        deviations = stored.astype(accumulator) - total / len(stored)
        stages: tuple[Any, ...] = stored, total, total / len(stored), deviations, deviations**2
        stages += np.var(stored, dtype=accumulator), np.std(stored, dtype=accumulator)
        ways.append(WorkedStd(*(stage.tolist() for stage in stages)))
    return ways


def _measure(run: Run, reduced: Reduced, recording: Recording) -> tuple[Precision, Arrays] | None:
    return demonstrate(recording.traces[: demo_episodes(run.experiment)]) if run.experiment.float16_demo else None


def _columns(arrays: Arrays) -> dict[str, Floats]:
    columns: dict[str, Floats] = {}
    for name, stds in zip(("naive_std", "float64_std", "true_std"), arrays["float16_stds"], strict=True):
        columns |= {f"demo_mean_reward_{name}": stds[0], f"demo_estimate_{name}": stds[1:].T}
    return columns


PRECISION = Measurement("precision", Precision, _measure, _columns)


def naive_and_fixed(arrays: Arrays, quantity: int | slice) -> dict[str, tuple[str, Floats]]:
    """For two panels, by name: the title, and the stds of mean reward (0) or of the estimates (from 1) by step."""
    stds = arrays["float16_stds"]
    return {name: (TITLES[name], stds[way, quantity].T) for name, way in (("naive", NAIVE), ("fixed", FIXED))}
