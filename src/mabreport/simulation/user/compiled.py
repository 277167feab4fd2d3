"""Compiles a user's `choose`, written for one episode, into a player for a whole block."""

import math
import random
import re
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from numba.core.errors import NumbaWarning

from mabreport.core.experiment import Agent, Experiment
from mabreport.core.fingerprint import fingerprint
from mabreport.lockstep.block import LANES, MAX_PARAMETERS, Arms, Block, blank_block
from mabreport.lockstep.jit import compiled, helper
from mabreport.simulation.player import SIGNATURE, Player
from mabreport.simulation.recording import Floats, Recording
from mabreport.simulation.runner import Progress, play
from mabreport.simulation.user.differences import Differs
from mabreport.simulation.user.guards import Unsure
from mabreport.simulation.user.loading import LoadedPolicy
from mabreport.simulation.user.native import call_python, python_id, release, swap_alarm, take_overflow
from mabreport.simulation.user.stand_ins import arm_number, for_policy, part, read_only
from mabreport.simulation.user.tools import Episode
from mabreport.simulation.user.translation import NotCompiled, Translation

# After a row for each lane, the memory ends in the ids of two Python functions, and when to call them.
WITNESS, JUDGE, WITNESSED_LANES, WITNESSED_STEP = range(-4, 0)
_NUMBERS = {bool: "np.bool_", int: "np.int64", float: "np.float64"}


class Overflowed(ArithmeticError):
    """A number in a lane's memory has overflowed."""


class CompiledPolicy:
    """Raises `NotCompiled` if Numba cannot compile the policy."""

    def __init__(self, policy: LoadedPolicy, experiment: Experiment, agent: Agent) -> None:
        self.policy, self.experiment, self.agent = policy, experiment, agent
        self.numbers = [name for name, value in agent.params.items() if type(value) in _NUMBERS][:MAX_PARAMETERS]
        self.stage = self._compile()

    def play(
        self,
        episodes: range,
        on_progress: Progress = lambda share: None,
        witness: Callable[[int, int, int, float, int], None] | None = None,
        judge: Callable[[int], None] = lambda arm: None,
        first_witnessed: int = 0,
        witnessed_lanes: int = LANES,
    ) -> Recording:
        """Play these episodes. If the policy raises an error, `block` says where.

        At a witnessed step, about `witnessed_lanes` choices come between `witness(step, lane, last arm, last reward,
        id of the generator)` and `judge(arm)`. Either may set `memory[WITNESSED_STEP]` to the next such step.
        """
        count = self.experiment.environment.arms
        self.block, arms = blank_block(count)
        self.block.params[: len(self.numbers)] = [self.agent.params[name] for name in self.numbers]
        self.memory = np.zeros(LANES * (2 * count + self.policy.memory_size(count)) - WITNESS)
        self.memory[WITNESS:] = id(witness), id(judge), witnessed_lanes, first_witnessed
        player = Player(self.stage, None, self.memory)
        return play(self.experiment, self.agent, episodes, player, self.block, arms, on_progress)

    def row(self, lane: int) -> tuple[Any, Floats, Floats]:
        """Views of a lane's pulls, its estimates and the policy's own memory."""
        return _split(self.memory, self.experiment.environment.arms, lane)

    def _compile(self) -> Any:
        """Numbers are passed when it runs, so that one compilation serves a sweep. Other values are frozen in."""
        params = self.agent.params
        if lists := [name for name, value in params.items() if isinstance(value, list | tuple)]:
            raise NotCompiled(f"{lists[0]} is a list")
        translation = Translation(self.policy.definition, self.policy.blame.place)
        values = {name: repr(value) for name, value in params.items()}
        values |= {name: f"{_NUMBERS[type(params[name])]}(numbers[{i}])" for i, name in enumerate(self.numbers)}
        if not all(map(str.isidentifier, values)):
            raise NotCompiled("a parameter's name is no Python name")
        call = f"choose(episode, rng{''.join(f', {name}={value}' for name, value in values.items())})"
        key = fingerprint(translation.key, call, self.policy.code.packages, np.__version__)
        if key not in _stages:
            translation.register()
            namespace = {"__name__": __name__, "np": np, "choose": translation.function}
            choose = eval(f"lambda episode, rng, numbers: {call}", namespace)
            choose.__qualname__ = f"choose_{key}"
            helper(choose, forceinline=True)
            try:
                with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                    stage = FunctionType(_stage.__code__, globals() | {"_choose": choose})
                    _stages[key] = compiled(stage, SIGNATURE, key)
            except Differs as error:
                action, line = error.args
                raise NotCompiled(
                    f"it {action} ({self.policy.blame.place(line)}), which Numba does otherwise"
                ) from None
            except Exception as error:
                raise NotCompiled(self._failure(error)) from error
        return _stages[key]

    def _failure(self, error: Exception) -> str:
        """Numba's report runs to pages. Only the user's line in it is of use."""
        blame, report = self.policy.blame, re.sub(r"\x1b\[\d+m", "", str(error))
        for file, number in re.findall(r" at (\S.*?) \((\d+)\)", report) + re.findall(
            r'File "(.*?)", line (\d+)', report
        ):
            for path in blame.names:
                if path.endswith(file.lstrip("./")):
                    return f"Numba cannot compile {blame.place((path, int(number)))}"
        return "Numba cannot compile it"


_stages: dict[str, Any] = {}
_choose: Any = None
"""Each copy of `_stage` has the user's function here. A closure would put its pickle into the key of Numba's cache."""


def _stage(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
    if block.step == 1:
        memory[:WITNESS] = 0.0
        # For policies that draw from the global generators, which would otherwise never repeat.
        np.random.seed(rng.integers(0, 2**32))
        random.seed(int(rng.integers(0, 2**32)))
        take_overflow(), swap_alarm(0)
    step, steps, lanes, count = block.step, block.steps, block.lanes, len(arms)
    _catch_up(block, arms, part(memory, 0, len(memory)))
    stride = max(1, lanes // int(memory[WITNESSED_LANES]))
    witnessed = step % stride if step == memory[WITNESSED_STEP] else -1
    for lane in range(lanes):
        block.lane = lane
        pulls, estimates, own = _split(memory, count, lane)
        last, reward = block.last_arm[lane], block.last_reward[lane]
        episode = Episode(step, steps, read_only(pulls), read_only(estimates), last, reward, own)
        if lane == witnessed:
            release(call_python(int(memory[WITNESS]), (step, lane, last, reward, python_id(rng))))
        arm = block.arm[lane] = arm_number(_choose(episode, for_policy(rng), block.params))
        if not 0 <= arm < count:
            raise Unsure("choose returns an arm that does not exist")
        if swap_alarm(0) and pulls[arm]:
            raise Unsure("a NaN decides the arm")
        if lane == witnessed:
            release(call_python(int(memory[JUDGE]), (arm,)))
            witnessed += stride
    if take_overflow():
        for lane in range(block.lanes):
            block.lane = lane
            for value in _split(memory, len(arms), lane)[2]:
                if math.isinf(value):
                    raise Overflowed


def _catch_up(block: Block, arms: Arms, memory: Floats) -> None:
    """Copy into each lane's row what the rewards since the last step have changed."""
    count, size = np.uint64(len(arms)), np.uint64(len(memory) // LANES)  # unsigned indices need no wrapping around
    pulls = memory.view(np.int64)
    if block.newly_known == 1:
        for lane in range(block.lanes):
            row, arm = np.uint64(lane) * size, np.uint64(block.last_arm[lane])
            pulls[row + arm], memory[row + count + arm] = block.last_count[lane], block.last_estimate[lane]
    elif block.newly_known > 1:
        for lane in range(block.lanes):
            for k in range(len(arms)):
                place = np.uint64(lane) * size + np.uint64(k)
                pulls[place], memory[place + count] = arms[k].count[lane], arms[k].estimate[lane]


def _split(memory: Floats, arms: int, lane: int) -> tuple[Any, Floats, Floats]:
    """A lane's row of `memory` holds copies of its pulls and estimates, then the policy's own numbers."""
    size = len(memory) // LANES
    start = lane * size
    return (
        part(memory, start, arms).view(np.int64),
        part(memory, start + arms, arms),
        part(memory, start + 2 * arms, size - 2 * arms),
    )


helper(_catch_up, forceinline=True)
helper(_split, forceinline=True)
