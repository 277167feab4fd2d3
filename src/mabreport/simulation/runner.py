"""Runs the kernel on one shard."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from mabreport.core.experiment import Agent, Experiment, NormalPrior
from mabreport.lockstep.block import ARM, BLOCK, LANES, Arms, Block, allocate
from mabreport.lockstep.jit import compiled
from mabreport.policies import POLICIES, estimate_rule
from mabreport.simulation import kernel
from mabreport.simulation.recording import Floats, Recording, batch_sizes
from mabreport.simulation.shards import step_effort

POLICY_SIGNATURE = numba.void(
    numba.from_dtype(BLOCK), numba.from_dtype(ARM)[::1], numba.float64[:, ::1], numba.types.npy_rng
)
CALL_EFFORT = 200_000_000
"""The kernel returns after about this much work, so that progress shows and Ctrl-C is heard."""


def simulate(
    experiment: Experiment, agent: Agent, episodes: range, on_progress: Callable[[float], None] = lambda share: None
) -> Recording:
    """Play these episodes. `on_progress` is told the share that is done."""
    environment = experiment.environment
    block, arms = allocate(BLOCK, 1)[0], allocate(ARM, environment.arms)
    block.first, block.steps = episodes.start, experiment.steps
    block.bernoulli, block.noise = environment.bernoulli, environment.noise
    out = Recording.blank(experiment, episodes)
    settings = _settings(experiment, agent)
    rng = np.random.Generator(np.random.SFC64([experiment.seed, episodes.start]))
    budget = 1 + CALL_EFFORT // (LANES * step_effort(experiment, agent))

    def run(policy: Any, memory: Floats) -> None:
        play = _compiled_kernel(numba.typeof(settings), numba.typeof(out))
        while block.first < episodes.stop:
            play(policy, block, arms, memory, rng, settings, out, budget)
            on_progress((block.first - episodes.start + block.lanes * block.step / block.steps) / len(episodes))

    if agent.source is None:
        values = [agent.params.get(parameter.name) for parameter in POLICIES[agent.policy].parameters]
        block.params[: len(values)] = [math.nan if value is None else value for value in values]
        run(_compiled_policy(agent.policy), np.zeros((0, 0)))
    else:
        from mabreport.simulation.user_policy import user_policy

        block.params[: len(agent.params)] = list(agent.params.values())
        with user_policy(agent, POLICY_SIGNATURE, block, arms) as (policy, memory):
            run(policy, memory)
    return out


def _settings(experiment: Experiment, agent: Agent) -> kernel.Settings:
    environment, horizons = experiment.environment, experiment.horizons
    prior = vars(environment.prior) if isinstance(environment.prior, NormalPrior) else {"mean": 0.0, "std": 1.0}
    initial, step_size = estimate_rule(agent)
    world_key, chance_key = np.random.SeedSequence(experiment.seed).generate_state(2, np.uint64)
    return kernel.Settings(
        world_key=world_key,
        chance_key=chance_key,
        means=np.array(environment.means or [], float),
        prior_mean=float(prior["mean"]),
        prior_std=float(prior["std"]),
        drift=float(environment.drift),
        initial=float(initial),
        step_size=float(step_size or 0),
        grid=np.array(experiment.grid),
        horizons=np.array([horizons.index(step) if step in horizons else -1 for step in experiment.grid]),
        batch=int(batch_sizes(experiment.episodes)[0]),
    )


@cache
def _compiled_kernel(settings: Any, recording: Any) -> Any:
    policy = numba.types.FunctionType(POLICY_SIGNATURE)
    return compiled(kernel.play, numba.void(policy, *POLICY_SIGNATURE.args, settings, recording, numba.int64))


@cache
def _compiled_policy(name: str) -> Any:
    choose, count = POLICIES[name].choose, len(POLICIES[name].parameters)

    def policy(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
        choose(block, arms, *to_fixed_tuple(block.params, count))

    return compiled(policy, POLICY_SIGNATURE, name)
