"""A policy made ready for the kernel to call."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic

from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import ARM, BLOCK, LANES, Arms, Block, allocate, lanes_within_memory, record, rows
from mabreport.lockstep.jit import compiled_stage
from mabreport.policies import POLICIES
from mabreport.policies.base import FastForm
from mabreport.simulation.recording import Floats

SIGNATURE = numba.void(numba.from_dtype(BLOCK), numba.from_dtype(ARM)[::1], numba.float64[::1], numba.types.npy_rng)
"""Of `choose` and `observe`: the block, its arms, the player's memory, and the shard's NumPy generator."""


class Player(NamedTuple):
    """Two functions compiled to `SIGNATURE`, which do what `FastForm` describes, and the memory that they share."""

    choose: Any
    observe: Any | None
    memory: Floats
    lanes: int = LANES
    """The most episodes that it can play at a time."""


class _State(NamedTuple):
    params: Any
    episode: Any
    arms: Any
    table: Any
    past: Any


class _Layout(NamedTuple):
    """The records that lie one after the other in a built-in policy's memory. `head` has its parameters."""

    head: np.dtype[np.void]
    episode: np.dtype[np.void]
    arm: np.dtype[np.void]
    step: np.dtype[np.void]


def built_in_player(experiment: Experiment, agent: Agent, episodes: range) -> Player:
    """The fast form of this agent's policy, with its parameters and room for its state."""
    policy = POLICIES[agent.policy]
    form, names = policy.fast_form(experiment.environment), tuple(parameter.name for parameter in policy.parameters)
    layout, slots = _layout(form, names), form.remembered_steps(experiment, agent.params)
    lanes = min(lanes_within_memory(slots * layout.step.itemsize), len(episodes))
    arms, table = experiment.environment.arms, form.table_size(experiment.environment.arms)
    size = layout.head.itemsize + layout.episode.itemsize + arms * layout.arm.itemsize
    memory = np.asarray(allocate(np.float64, (size + slots * lanes * layout.step.itemsize) // 8 + lanes * table))
    values = [math.nan if agent.params.get(name) is None else agent.params[name] for name in names]
    memory[: len(names) + 3] = *values, lanes, table, slots
    return Player(
        _stage(form.choose, layout, True), form.observe and _stage(form.observe, layout, False), memory, lanes
    )


def _layout(form: FastForm, parameters: tuple[str, ...]) -> _Layout:
    def floats(names: tuple[str, ...]) -> list[Any]:
        return [(name, "f8") for name in names or ("_unused",)]

    return _Layout(
        head=record(*floats((*parameters, "_lanes", "_table", "_slots"))),
        episode=record(*rows("f8", *form.per_episode), *floats(())),
        arm=record(*rows("f8", *form.per_arm), *floats(())),
        step=np.dtype(floats(form.per_step), align=True),
    )


@cache
def _stage(function: Callable[..., None], layout: _Layout, starts_episodes: bool) -> Any:
    head, episode, arm, step = layout
    episode_start, arm_size = head.itemsize // 8, arm.itemsize // 8
    arms_start = episode_start + episode.itemsize // 8

    def stage(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
        if starts_episodes and block.step == 1:
            for index in range(episode_start, len(memory)):
                memory[index] = 0.0
        params = _records(memory, 0, (1,), head)[0]
        lanes, table_size = int(params._lanes), int(params._table)
        table_start = arms_start + len(arms) * arm_size
        state = _State(
            params,
            _records(memory, episode_start, (1,), episode)[0],
            _records(memory, arms_start, (len(arms),), arm),
            _records(memory, table_start, (lanes, table_size), memory.dtype),
            _records(memory, table_start + lanes * table_size, (int(params._slots), lanes), step),
        )
        function(block, arms, state)

    return compiled_stage(stage, SIGNATURE, repr((layout, starts_episodes)), [function])


@intrinsic
def _records(_: Any, memory: Any, start: Any, shape: Any, dtype: Any) -> Any:
    """An array of records laid over `memory` from its item `start` on. It costs nothing, and checks nothing."""
    records = numba.types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.gep(context.make_array(memory)(context, builder, arguments[0]).data, [arguments[1]])
        array, lengths = context.make_array(records)(context, builder), unpack_tuple(builder, arguments[2])
        size = context.get_constant(numba.intp, context.get_abi_sizeof(context.get_data_type(dtype.dtype)))
        strides = [builder.mul(size, length) for length in lengths[1:]] + [size]
        data = builder.bitcast(data, array.data.type)
        context.populate_array(array, data=data, shape=lengths, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return records(memory, numba.intp, numba.types.UniTuple(numba.intp, len(shape)), dtype), generate
