"""What is kept of a simulation. None of it grows with episodes × steps, and shards merge."""

import hashlib
from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.jit import inlined
from mabreport.simulation.history import history_size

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
DECISIONS = ("wrong_pick", "simple_regret", "significant")
WRONG_PICK, SIMPLE_REGRET, SIGNIFICANT = range(3)


class Recording(NamedTuple):
    """Moments end in an axis of two: the mean across episodes, and the sum of squared deviations from it.

    Estimates are those of the agent, from the rewards that it knows once a step is over. All else counts every pull.
    """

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
    worst_regret: Floats
    """By horizon, the largest over episodes of the regret of always pulling the worst arm."""

    # At the last step, from plain sample means. Where means move, only WRONG_PICK and SIMPLE_REGRET are recorded.
    decisions: Floats
    """Moments by `DECISIONS`."""
    coverage: Floats
    """Moments by arm of whether its usual 95% interval holds its true mean."""
    bias: Floats
    """Moments by arm of sample mean - true mean, over the episodes that pulled the arm."""
    pulled_in: Floats
    """By arm, how many episodes pulled it."""

    # The first steps of the first episodes, as far as `history_size` says.
    history_arms: NDArray[np.int16]
    """By episode and step."""
    history_rewards: Floats
    """As they were paid, by episode and step."""
    history_pulled_means: Floats
    """The true mean of the arm pulled, by episode and step. It has no steps unless the means move."""
    history_known: Floats
    """Episode 0, if in this shard, by step: how many rewards its arms held when it chose. Only for late rewards."""
    history_ends: Floats
    """The true means by episode, the episode's first or last step, and arm."""

    @classmethod
    def blank(cls, experiment: Experiment, agent: Agent, episodes: range) -> "Recording":
        arms, marks, horizons = experiment.environment.arms, len(experiment.grid), len(experiment.horizons)

        def among_first(count: int) -> int:
            return len(range(episodes.start, min(episodes.stop, count)))

        traced = max(OVERLAID_EPISODES, demo_episodes(experiment))
        replayed, replayed_steps, with_means = history_size(experiment, agent)
        history = (among_first(replayed), replayed_steps)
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
            worst_regret=np.zeros(horizons),
            decisions=np.zeros((len(DECISIONS), 2)),
            coverage=np.zeros((arms, 2)),
            bias=np.zeros((arms, 2)),
            pulled_in=np.zeros(arms),
            history_arms=np.zeros(history, np.int16),
            history_rewards=np.zeros(history),
            history_pulled_means=np.zeros(history if experiment.environment.means_move else (history[0], 0)),
            history_known=np.zeros((among_first(1), replayed_steps * experiment.environment.late_rewards)),
            history_ends=np.zeros((among_first(with_means), 2, arms)),
        )

    @property
    def size(self) -> int:
        return int(self.episodes[1] - self.episodes[0])

    def digest(self) -> str:
        """A SHA-256 of a fixed list of arrays, so that recording something new leaves it as it is."""
        digest, overlaid = hashlib.sha256(), self.traces[:OVERLAID_EPISODES, 0]
        moments = (self.curves, self.arms, self.finals, self.surplus)
        for array in (self.episodes, *moments, self.batches, self.kept, overlaid, self.first):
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
def pooled(count: Any, mean: Any, squares: Any, added: Any, added_mean: Any, added_squares: Any) -> tuple[Any, Any]:
    """The moments of two samples together, by Chan, Golub and LeVeque's formula."""
    gap, share = added_mean - mean, added / (count + added)
    return mean + gap * share, squares + added_squares + gap * gap * (count * share)


def merge(shards: Iterable[Recording]) -> Recording:
    """One recording of consecutive shards, holding only two of them at a time."""
    return reduce(_joined, shards)


def _joined(ours: Recording, theirs: Recording) -> Recording:
    def pool(name: str, count: Any = ours.size, added: Any = theirs.size) -> Floats:
        left, right = getattr(ours, name), getattr(theirs, name)
        return np.stack(pooled(count, left[..., 0], left[..., 1], added, right[..., 0], right[..., 1]), axis=-1)

    moments = ("curves", "arms", "finals", "surplus", "decisions", "coverage")
    by_episode = ("kept", "traces", "first", *(name for name in Recording._fields if name.startswith("history_")))
    pulled_in = ours.pulled_in + theirs.pulled_in
    return Recording(
        episodes=np.array([ours.episodes[0], theirs.episodes[1]]),
        batches=ours.batches + theirs.batches,
        worst_regret=np.maximum(ours.worst_regret, theirs.worst_regret),
        bias=pool("bias", np.where(pulled_in, ours.pulled_in, 1), theirs.pulled_in),
        pulled_in=pulled_in,
        **{name: pool(name) for name in moments},  # type: ignore[arg-type]
        **{name: np.concatenate([getattr(ours, name), getattr(theirs, name)]) for name in by_episode},
    )
