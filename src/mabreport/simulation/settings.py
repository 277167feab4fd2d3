"""A run as plain numbers and arrays, which compiled code can read, with the room that the kernel works in."""

from dataclasses import astuple
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport import rewards
from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import lanes_within_memory
from mabreport.policies import estimate_rule
from mabreport.simulation.recording import Floats, batch_sizes

FEW_ARMS = 12
"""Up to here it is quicker to go through all arms, a pack at a time, than to each lane's own arm."""


class Settings(NamedTuple):
    luck_key: np.uint64
    chance_key: np.uint64
    lanes: int
    """The episodes in a full block."""
    observes: bool
    """Whether the player has an `observe`."""

    drawn: bool
    """Whether each episode draws its first means, from a prior with these two fields."""
    prior_first: float
    prior_second: float
    least_mean: float
    """Drawn means are raised to it."""
    drift: float
    means: Floats
    """The given sets of means, by set and arm."""
    means_from: NDArray[np.int64]
    """The step from which each set holds, and then a zero."""
    means_move: bool
    binary: bool
    """Whether every reward is 0 or 1."""

    late: bool
    batch: int
    delay: int
    pending_arms: NDArray[np.int16]
    """A ring of the pulls whose rewards are not yet known, by slot and lane."""
    pending_rewards: Floats

    initial: float
    step_size: float
    """Zero for sample means."""

    grid: NDArray[np.int64]
    horizons: NDArray[np.int64]
    """For each step of the grid, its place among the horizons, or -1."""
    episodes_per_batch: int
    arm_moments: Floats
    """The block's own at the latest recorded step, by ESTIMATE or PULLS and arm."""
    changed: NDArray[np.bool_]
    """By arm, whether those may have changed since. It is not kept up for few arms."""
    critical_z: float
    """Of the test of each other arm against arm 0."""


def settings_for(experiment: Experiment, agent: Agent, most_lanes: int, observes: bool) -> Settings:
    """The settings of this run, for a player that takes at most so many episodes at a time."""
    environment, facts = experiment.environment, rewards.of(experiment.environment)
    luck_key, chance_key = np.random.SeedSequence(experiment.seed).generate_state(2, np.uint64)
    given = {} if environment.means is None else {1: environment.means}
    given |= {change.step: change.means for change in environment.changes}
    prior = astuple(environment.prior) if environment.prior else (0, 0)
    slots = min(environment.batch + environment.delay, experiment.steps) if environment.late_rewards else 0
    lanes = min(most_lanes, lanes_within_memory(10 * slots))
    initial, step_size = estimate_rule(agent)
    places = {step: place for place, step in enumerate(experiment.horizons)}
    return Settings(
        luck_key=luck_key,
        chance_key=chance_key,
        lanes=lanes,
        observes=observes,
        drawn=environment.means is None,
        prior_first=float(prior[0]),
        prior_second=float(prior[1]),
        least_mean=-np.inf if facts.unbounded else float(facts.mean_range[0]),
        drift=float(environment.drift),
        means=np.array(list(given.values()), float).reshape(-1, environment.arms),
        means_from=np.array([*given, 0]),
        means_move=environment.means_move,
        binary=facts.family == "bernoulli",
        late=environment.late_rewards,
        batch=environment.batch,
        delay=environment.delay,
        pending_arms=np.zeros((slots, lanes), np.int16),
        pending_rewards=np.zeros((slots, lanes)),
        initial=float(initial),
        step_size=float(step_size or 0),
        grid=np.array(experiment.grid),
        horizons=np.array([places.get(step, -1) for step in experiment.grid]),
        episodes_per_batch=int(batch_sizes(experiment.episodes)[0]),
        arm_moments=np.zeros((2, environment.arms, 2)),
        changed=np.zeros(environment.arms, bool),
        critical_z=-NormalDist().inv_cdf(0.025 / max(environment.arms - 1, 1)),
    )
