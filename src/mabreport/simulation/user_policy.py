"""Compiles a user's `choose`, written for one episode, into a policy for a whole block."""

import linecache
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from mabreport.core.errors import PolicyError
from mabreport.core.experiment import Agent, Experiment
from mabreport.core.fingerprint import fingerprint
from mabreport.lockstep.block import LANES, Arms, Block
from mabreport.lockstep.jit import compiled, helper
from mabreport.simulation.numba_extensions import arm_number, borrowed, for_policy, read_only
from mabreport.simulation.player import SIGNATURE, Player
from mabreport.simulation.policy_tools import Episode
from mabreport.simulation.recording import Floats

MAX_MEMORY = 1_000_000
FILE = "<policy>"
"""Stands for the user's file while it compiles, so that the cache serves it under any name."""


@contextmanager
def user_player(experiment: Experiment, agent: Agent, episodes: range, block: Block, arms: Arms) -> Iterator[Player]:
    """Yields the compiled policy. Whatever goes wrong inside is reported against the user's file."""
    types = tuple((name, type(value).__name__) for name, value in agent.params.items())
    try:
        module, policy = _compile(agent.source, types)
    except Exception as error:
        raise PolicyError(_compile_failure(agent, error)) from error
    size = getattr(module, "MEMORY", 8 * len(arms) + 64)
    if not isinstance(size, int) or not 0 <= size <= MAX_MEMORY:
        raise PolicyError(f"{agent.policy}: MEMORY is {size!r}. Give a whole number of at most {MAX_MEMORY:,}.")
    memory = np.zeros(LANES * (2 * len(arms) + size))
    block.params[: len(agent.params)] = list(agent.params.values())
    try:
        yield Player(policy, None, memory)
    except Exception as error:
        lane = int(block.lane)
        pulls, estimates, own = _split(memory, len(arms), lane)
        last, reward = block.last_arm[lane], block.last_reward[lane]
        episode = Episode(block.step, block.steps, pulls, estimates, last, reward, own)
        line = _line_that_raises(module, agent, episode, error)
        problem = f"{type(error).__name__}: {error}"
        if isinstance(error, _NoSuchArm):
            problem = f"choose returned {block.arm[lane]}, but the arms are numbered 0 to {len(arms) - 1}"
        raise PolicyError(
            f"{agent.policy}{line}: at step {block.step} of episode {block.first + lane + 1}, {problem}."
        ) from error


class _NoSuchArm(Exception):
    pass


@cache
def _compile(source: str, types: tuple[tuple[str, str], ...]) -> tuple[ModuleType, Any]:
    module = ModuleType(f"mabreport_policy_{fingerprint(source, types)}")
    sys.modules[module.__name__] = module  # Numba's cache then refers to its functions by name
    arguments = "".join(f", {name}=_as_{kind}(_params[{index}])" for index, (name, kind) in enumerate(types))
    source += f"\n\ndef _choose(_episode, _rng, _params):\n    return choose(_episode, _rng{arguments})\n"
    linecache.cache[FILE] = (len(source), None, source.splitlines(keepends=True), FILE)
    vars(module).update(_as_int=np.int64, _as_float=np.float64, _as_bool=np.bool_)
    exec(compile(source, FILE, "exec"), vars(module))
    for name, value in list(vars(module).items()):
        function = value.py_func if is_jitted(value) else value  # its own decorator would not check bounds
        if isinstance(function, FunctionType) and function.__module__ == module.__name__:
            setattr(module, name, helper(function, boundscheck=True, error_model="python", forceinline=True))
    return module, compiled(_for_block(module._choose), SIGNATURE, module.__name__)


def _for_block(choose: Callable[..., int]) -> Callable[..., None]:
    def policy(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
        if block.step == 1:
            memory[:] = 0.0
            # For policies that draw from the global generators, which would otherwise never repeat.
            np.random.seed(rng.integers(0, 2**32))
            random.seed(int(rng.integers(0, 2**32)))
        for lane in range(block.lanes):
            block.lane = lane
            pulls, estimates, own = _split(borrowed(memory), len(arms), lane)
            last, reward = block.last_arm[lane], block.last_reward[lane]
            if block.newly_known == 1:
                pulls[last], estimates[last] = block.last_count[lane], arms[last].estimate[lane]
            for k in range(len(arms) if block.newly_known > 1 else 0):
                pulls[k], estimates[k] = arms[k].count[lane], arms[k].estimate[lane]
            episode = Episode(block.step, block.steps, read_only(pulls), read_only(estimates), last, reward, own)
            block.arm[lane] = arm_number(choose(episode, for_policy(rng), block.params))
            if not 0 <= block.arm[lane] < len(arms):
                raise _NoSuchArm

    return policy


def _split(memory: Floats, arms: int, lane: int) -> tuple[Any, Floats, Floats]:
    """A lane's row of `memory` holds copies of its pulls and estimates, then the policy's own numbers."""
    size = len(memory) // LANES
    row = memory[lane * size : (lane + 1) * size]
    return row[:arms].view(np.int64), row[arms : 2 * arms], row[2 * arms :]


helper(_split, forceinline=True)


def _line_that_raises(module: ModuleType, agent: Agent, episode: Episode, error: Exception) -> str:
    """Compiled code leaves no traceback, so try the same step in plain Python."""
    try:
        with np.errstate(all="ignore"):
            module.choose(episode, np.random.default_rng(0), **agent.params)
    except Exception as again:
        if type(again) is type(error):
            return _line_in_traceback(again)
    return ""


def _line_in_traceback(error: Exception) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    return f", line {lines[-1]}" if lines else ""


def _compile_failure(agent: Agent, error: Exception) -> str:
    """Numba's report, which runs to pages, cut down to the user's line and the innermost reason."""
    if line := _line_in_traceback(error):
        return f"{agent.policy}{line}: {type(error).__name__}: {error}."
    report = re.sub(r"\x1b\[\d+m", "", str(error))
    source = (agent.source or "").splitlines()
    numbers = [int(number) for number in re.findall(rf"{FILE}(?:\", line | \()(\d+)", report)]
    number = next((number for number in numbers if number <= len(source)), None)
    reasons = re.split(r"Failed in nopython mode pipeline.*\n|TypingError: (?=choose)", report)[-1]
    reason = " ".join(re.split(r"\n\s*(?:There are|File \"|During:|raised from)", reasons)[0].split())
    reason = reason.removeprefix("- Resolution failure for literal arguments: ")
    reason = re.sub(r"No implementation of function .* >>>", "Numba has no", reason)
    if "setitem(readonly" in reason or "no attribute 'args'" in reason:  # the second comes of += on such an array
        reason = "episode.pulls, episode.estimates and global arrays are read-only; change a .copy() of them"
    where = f", line {number}" if number else ""
    quoted = f"\n    {source[number - 1].strip()}" if number else ""
    return f"{agent.policy}{where}: this does not compile with Numba.{quoted}\n  {reason[:400]}"
