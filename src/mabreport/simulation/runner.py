"""Runs the kernel on one shard."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from mabreport import rewards
from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import ARM, Arms, Block, allocate, blank_block
from mabreport.lockstep.jit import compiled, compiled_stage
from mabreport.lockstep.world import TRUE_ARM, WORLD
from mabreport.simulation import kernel, means
from mabreport.simulation.player import SIGNATURE, Player, built_in_player
from mabreport.simulation.recording import Recording
from mabreport.simulation.settings import settings_for
from mabreport.simulation.shards import step_effort

MEANS = numba.void(numba.from_dtype(WORLD), numba.from_dtype(TRUE_ARM)[::1], numba.float64, numba.float64)
PAY = numba.void(numba.from_dtype(WORLD), numba.float64[:, ::1])
CALL_EFFORT = 200_000_000
"""The kernel returns after about this much work, so that progress shows and Ctrl-C is heard."""
Progress = Callable[[float], None]


def simulate(
    experiment: Experiment, agent: Agent, episodes: range, on_progress: Progress = lambda share: None
) -> Recording:
    """Play these episodes. `on_progress` is told the share that is done."""
    if agent.code is not None:
        from mabreport.simulation.user.playing import simulate_user_policy

        return simulate_user_policy(experiment, agent, agent.code, episodes, on_progress)
    block, arms = blank_block(experiment.environment.arms)
    return play(experiment, agent, episodes, built_in_player(experiment, agent, episodes), block, arms, on_progress)


def play(
    experiment: Experiment,
    agent: Agent,
    episodes: range,
    player: Player,
    block: Block,
    arms: Arms,
    on_progress: Progress = lambda share: None,
) -> Recording:
    """Let `player` play these episodes in a `blank_block`, which stays as it is if the player raises an error."""
    environment, facts = experiment.environment, rewards.of(experiment.environment)
    world, truth, sampler = allocate(WORLD, 1)[0], allocate(TRUE_ARM, environment.arms), facts.sampler()
    pulled = allocate(ARM, environment.arms) if environment.late_rewards else arms
    block.first, block.steps, arms.noise = episodes.start, experiment.steps, facts.assumed_noises
    settings = settings_for(experiment, agent, min(player.lanes, len(episodes)), player.observe is not None)
    out = Recording.blank(experiment, agent, episodes)
    rng = np.random.Generator(np.random.SFC64([experiment.seed, episodes.start]))
    stages = (
        _stage(means.PRIORS[type(environment.prior)] if environment.prior else _stay, MEANS),
        _stage(means.add_normal if environment.drift else _stay, MEANS),
        player.choose,
        _stage(sampler.pay, PAY),
        player.observe or player.choose,  # which is then never called
    )
    play_on = _compiled_kernel(numba.typeof(settings), numba.typeof(out))
    budget = 1 + CALL_EFFORT // (settings.lanes * step_effort(experiment, agent))
    while block.first < episodes.stop:
        play_on(*stages, world, truth, sampler.table, block, arms, pulled, player.memory, rng, settings, out, budget)
        on_progress((block.first - episodes.start + block.lanes * block.step / block.steps) / len(episodes))
    return out


def _stay(world: Any, truth: Any, first: float, second: float) -> None:
    """The stage for means that are not drawn, or do not drift."""


@cache
def _stage(function: Callable[..., None], signature: Any) -> Any:
    return compiled_stage(function, signature)


@cache
def _compiled_kernel(settings: Any, recording: Any) -> Any:
    (world, truth, *_), (_, table), (block, arms, memory, rng) = MEANS.args, PAY.args, SIGNATURE.args
    stages = map(numba.types.FunctionType, (MEANS, MEANS, SIGNATURE, PAY, SIGNATURE))
    state = (world, truth, table, block, arms, arms, memory, rng, settings, recording, numba.int64)
    return compiled(kernel.play, numba.void(*stages, *state), no_cfunc_wrapper=True, _nrt=False)
