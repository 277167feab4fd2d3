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
from mabreport.simulation.user.guards import Unsure
from mabreport.simulation.user.loading import LoadedPolicy
from mabreport.simulation.user.native import call_python, python_id, release, swap_alarm, take_overflow
from mabreport.simulation.user.stand_ins import arm_number, borrowed, for_policy, read_only
from mabreport.simulation.user.tools import Episode
from mabreport.simulation.user.translation import NotCompiled, Translation

# After a row for each lane, the memory ends in the id of a Python function, and when to call it.
WITNESS, WITNESSED_LANES, WITNESSED_STEP = -3, -2, -1
BEFORE, AFTER = 0, 1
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
        witness: Callable[[int, int, int, int], None] | None = None,
        first_witnessed: int = 0,
        witnessed_lanes: int = LANES,
    ) -> Recording:
        """Play these episodes. If the policy raises an error, `block` says where.

        At a witnessed step, `witness(BEFORE or AFTER, step, lane, id of the generator)` is called around the choices of
        about `witnessed_lanes` lanes. It may set `memory[WITNESSED_STEP]` to the next such step.
        """
        count = self.experiment.environment.arms
        self.block, arms = blank_block(count)
        self.block.params[: len(self.numbers)] = [self.agent.params[name] for name in self.numbers]
        self.memory = np.zeros(LANES * (2 * count + self.policy.memory_size(count)) + 3)
        self.memory[WITNESS:] = id(witness), witnessed_lanes, first_witnessed
        player = Player(self.stage, None, self.memory)
        return play(self.experiment, self.agent, episodes, player, self.block, arms, on_progress)

    def episode(self) -> Episode:
        """What the policy sees in the current lane, as views of its memory."""
        block, lane = self.block, int(self.block.lane)
        pulls, estimates, own = _split(self.memory, self.experiment.environment.arms, lane)
        last_arm, last_reward = int(block.last_arm[lane]), float(block.last_reward[lane])
        return Episode(int(block.step), int(block.steps), pulls, estimates, last_arm, last_reward, own)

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
    stride = max(1, block.lanes // int(memory[WITNESSED_LANES])) if block.step == memory[WITNESSED_STEP] else 0
    for lane in range(block.lanes):
        block.lane, witnessed = lane, stride > 0 and (lane + block.step) % stride == 0
        pulls, estimates, own = _split(borrowed(memory), len(arms), lane)
        last, reward = block.last_arm[lane], block.last_reward[lane]
        if block.newly_known == 1:
            pulls[last], estimates[last] = block.last_count[lane], arms[last].estimate[lane]
        for k in range(len(arms) if block.newly_known > 1 else 0):
            pulls[k], estimates[k] = arms[k].count[lane], arms[k].estimate[lane]
        episode = Episode(block.step, block.steps, read_only(pulls), read_only(estimates), last, reward, own)
        if witnessed:
            release(call_python(int(memory[WITNESS]), (BEFORE, block.step, lane, python_id(rng))))
        arm = block.arm[lane] = arm_number(_choose(episode, for_policy(rng), block.params))
        if not 0 <= arm < len(arms):
            raise Unsure("choose returns an arm that does not exist")
        if swap_alarm(0) and pulls[arm]:
            raise Unsure("a NaN decides the arm")
        if witnessed:
            release(call_python(int(memory[WITNESS]), (AFTER, block.step, lane, python_id(rng))))
    if take_overflow():
        for lane in range(block.lanes):
            block.lane = lane
            for value in _split(borrowed(memory), len(arms), lane)[2]:
                if math.isinf(value):
                    raise Overflowed


def _split(memory: Floats, arms: int, lane: int) -> tuple[Any, Floats, Floats]:
    """A lane's row of `memory` holds copies of its pulls and estimates, then the policy's own numbers."""
    size = len(memory) // LANES
    row = memory[lane * size : (lane + 1) * size]
    return row[:arms].view(np.int64), row[arms : 2 * arms], row[2 * arms :]


helper(_split, forceinline=True)
