"""The lockstep kernel: the environment's side of every step, for any policy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mabreport.lockstep.block import LANES, Arms, Block, pulled
from mabreport.lockstep.jit import helper
from mabreport.lockstep.samplers import draw_normals
from mabreport.lockstep.streams import seed, uniform
from mabreport.simulation.recorder import record
from mabreport.simulation.recording import Floats, Recording


class Settings(NamedTuple):
    world_key: np.uint64
    chance_key: np.uint64
    means: Floats
    """Empty if each episode draws its own."""
    prior_mean: float
    prior_std: float
    drift: float
    initial: float
    step_size: float
    """Zero for sample means."""
    grid: NDArray[np.int64]
    horizons: NDArray[np.int64]
    """For each step of the grid, its place among the horizons, or -1."""
    batch: int


@helper
def _draw_for_world(block: Block) -> None:
    if block.bernoulli:
        for lane in range(block.lanes):
            block.draw[lane] = uniform(block.world, lane)
    else:
        draw_normals(block, block.world)


@helper
def _find_best_mean(block: Block, arms: Arms) -> None:
    for lane in range(block.lanes):
        block.best_mean[lane] = arms[0].mean[lane]
    for k in range(1, len(arms)):
        for lane in range(block.lanes):
            block.best_mean[lane] = np.fmax(block.best_mean[lane], arms[k].mean[lane])


@helper
def _begin(block: Block, arms: Arms, settings: Settings) -> None:
    """Set up a fresh episode in each lane."""
    for lane in range(block.lanes):
        seed(block.world, lane, settings.world_key, block.first + lane)
        seed(block.chance, lane, settings.chance_key, block.first + lane)
        block.arm[lane] = -1
        block.reward[lane] = block.total[lane] = block.total_at_half[lane] = block.total_of_means[lane] = 0.0
        block.regret[lane] = block.best_pulls[lane] = block.kept[lane] = 0.0
    for k in range(len(arms)):
        arm = arms[k]
        if len(settings.means) == 0:
            _draw_for_world(block)
        for lane in range(block.lanes):
            drawn = settings.prior_mean + settings.prior_std * block.draw[lane]
            arm.mean[lane] = settings.means[k] if len(settings.means) else drawn
            arm.estimate[lane] = settings.initial
            arm.pulls[lane] = arm.total[lane] = arm.score[lane] = 0.0
            for row in range(len(arm.kept)):
                arm.kept[row, lane] = 0.0
    _find_best_mean(block, arms)


@helper
def _drift(block: Block, arms: Arms, drift: float) -> None:
    for k in range(len(arms)):
        _draw_for_world(block)
        for lane in range(block.lanes):
            arms[k].mean[lane] += drift * block.draw[lane]
    _find_best_mean(block, arms)


@helper
def _pull(block: Block, arms: Arms, step_size: float) -> None:
    """Pay each lane for its arm, and bring its totals and that arm's estimate up to date."""
    _draw_for_world(block)
    bernoulli, noise = block.bernoulli, block.noise
    for lane in range(block.lanes):
        arm = pulled(block, arms, lane)
        mean = arm.mean[lane]
        reward = np.float64(block.draw[lane] < mean) if bernoulli else mean + noise * block.draw[lane]
        pulls, total = arm.pulls[lane] + 1.0, arm.total[lane] + reward
        arm.pulls[lane], arm.total[lane] = pulls, total
        if step_size:
            arm.estimate[lane] += step_size * (reward - arm.estimate[lane])
        else:
            arm.estimate[lane] = total / pulls
        block.reward[lane], block.pulls[lane], block.pulled_mean[lane] = reward, pulls, mean
    for lane in range(block.lanes):
        gap = block.best_mean[lane] - block.pulled_mean[lane]
        block.total[lane] += block.reward[lane]
        block.total_of_means[lane] += block.pulled_mean[lane]
        block.regret[lane] += gap
        block.best_pulls[lane] += 1.0 if gap == 0.0 else 0.0


def play(
    policy: Callable[..., None],
    block: Block,
    arms: Arms,
    memory: Floats,
    rng: np.random.Generator,
    settings: Settings,
    out: Recording,
    budget: int,
) -> None:
    """Play on from where `block` stands, for `budget` steps or to the end of the shard."""
    for _ in range(budget):
        if block.first == out.episodes[1]:
            return
        if block.step == 0:
            block.lanes = min(LANES, out.episodes[1] - block.first)
            _begin(block, arms, settings)
        elif settings.drift:
            _drift(block, arms, settings.drift)
        block.step += 1
        policy(block, arms, memory, rng)
        _pull(block, arms, settings.step_size)
        if block.step == settings.grid[block.mark]:
            record(block, arms, out, settings.horizons[block.mark], settings.batch)
            block.mark += 1
        if block.step == block.steps:
            block.first += block.lanes
            block.step = block.mark = 0
