"""What is kept of a simulation. None of it grows with episodes × steps, and shards merge."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Experiment
from mabreport.lockstep.jit import inlined

Floats = NDArray[np.float64]

KEPT_EPISODES = 10_000
"""So many episodes keep their own values at the horizons, and so many batches their sums."""
OVERLAID_EPISODES = 10
DEMO_EPISODES = 2_000
DEMO_CURVES = 25_000

CURVES = ("mean_reward", "regret", "best_share", "step_reward", "step_best")
PAIRED = CURVES[:3]
MEAN_REWARD, REGRET, BEST_SHARE, STEP_REWARD, STEP_BEST = range(5)
LATE_REWARD, MEAN_PULLED = range(2)
ESTIMATE, PULLS, TOTAL, TRUE_MEAN = range(4)


class Recording(NamedTuple):
    """Moments end in an axis of two: the mean across episodes, and the sum of squared deviations from it."""

    episodes: NDArray[np.int64]
    """The first episode, and the one after the last."""
    curves: Floats
    """Moments by recorded step and `CURVES`."""
    arms: Floats
    """Moments by recorded step, ESTIMATE or PULLS, and arm."""
    finals: Floats
    """Moments of LATE_REWARD (the second half's mean) and MEAN_PULLED (the mean of the true means pulled)."""
    surplus: Floats
    """Moments by arm of (estimate - true mean) × pulls at the last step."""
    batches: Floats
    """Sums by batch of consecutive episodes, horizon and `PAIRED`."""
    kept: Floats
    """The first episodes' values, by episode, horizon and `PAIRED`."""
    traces: Floats
    """The first episodes' curves, by episode, quantity (mean reward, then any estimates) and recorded step."""
    first: Floats
    """Episode 0, if in this shard, by recorded step, ESTIMATE to TRUE_MEAN, and arm."""

    @classmethod
    def blank(cls, experiment: Experiment, episodes: range) -> "Recording":
        arms, marks, horizons = experiment.environment.arms, len(experiment.grid), len(experiment.horizons)

        def among_first(count: int) -> int:
            return len(range(episodes.start, min(episodes.stop, count)))

        traced = max(OVERLAID_EPISODES, demo_episodes(experiment))
        return cls(
            episodes=np.array([episodes.start, episodes.stop]),
            curves=np.zeros((marks, len(CURVES), 2)),
            arms=np.zeros((marks, 2, arms, 2)),
            finals=np.zeros((2, 2)),
            surplus=np.zeros((arms, 2)),
            batches=np.zeros((len(batch_sizes(experiment.episodes)), horizons, len(PAIRED))),
            kept=np.zeros((among_first(KEPT_EPISODES), horizons, len(PAIRED))),
            traces=np.zeros((among_first(traced), 1 + arms * experiment.float16_demo, marks)),
            first=np.zeros((among_first(1), marks, 4, arms)),
        )

    @property
    def size(self) -> int:
        return int(self.episodes[1] - self.episodes[0])

    def digest(self) -> str:
        """A SHA-256 of the data, the same with and without the float16 demonstration's extra curves."""
        digest = hashlib.sha256()
        for array in self._replace(traces=self.traces[:OVERLAID_EPISODES, 0]):
            digest.update(np.ascontiguousarray(array, "<f8").data)
        return digest.hexdigest()


def demo_episodes(experiment: Experiment) -> int:
    """How many episodes the float16 demonstration uses."""
    cap = min(DEMO_EPISODES, DEMO_CURVES // (1 + experiment.environment.arms))
    return min(experiment.episodes, cap) if experiment.float16_demo else 0


def batch_sizes(episodes: int) -> NDArray[np.int64]:
    """Episodes per batch: one each up to `KEPT_EPISODES`, and only the last batch is ever short."""
    size = -(-episodes // KEPT_EPISODES)
    return np.diff(np.append(np.arange(0, episodes, size), episodes))


@inlined
def pooled(count: int, mean: Any, squares: Any, added: int, added_mean: Any, added_squares: Any) -> tuple[Any, Any]:
    """The moments of two samples together, by Chan, Golub and LeVeque's formula."""
    gap, share = added_mean - mean, added / (count + added)
    return mean + gap * share, squares + added_squares + gap * gap * (count * share)


def merge(shards: Iterable[Recording]) -> Recording:
    """One recording of consecutive shards, holding only two of them at a time."""
    whole = next(rest := iter(shards))
    for shard in rest:

        def pool(ours: Floats, theirs: Floats, count: int = whole.size, added: int = shard.size) -> Floats:
            return np.stack(pooled(count, ours[..., 0], ours[..., 1], added, theirs[..., 0], theirs[..., 1]), axis=-1)

        whole = Recording(
            episodes=np.array([whole.episodes[0], shard.episodes[1]]),
            curves=pool(whole.curves, shard.curves),
            arms=pool(whole.arms, shard.arms),
            finals=pool(whole.finals, shard.finals),
            surplus=pool(whole.surplus, shard.surplus),
            batches=whole.batches + shard.batches,
            kept=np.concatenate([whole.kept, shard.kept]),
            traces=np.concatenate([whole.traces, shard.traces]),
            first=whole.first,
        )
    return whole
