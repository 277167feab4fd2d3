"""Lets the kernel call a user's policy in Python, one episode at a time."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from mabreport.core.experiment import Agent, Experiment
from mabreport.lockstep.block import Arms, Block, blank_block
from mabreport.lockstep.jit import compiled_stage
from mabreport.simulation.player import SIGNATURE, Player
from mabreport.simulation.recording import Floats, Recording
from mabreport.simulation.runner import Progress, play
from mabreport.simulation.user.blame import FAULTS, Refusal, nan_decides, no_such_arm, overflowed
from mabreport.simulation.user.loading import LoadedPolicy, seed_global_generators
from mabreport.simulation.user.nan_watch import sightings
from mabreport.simulation.user.native import call_python, swap_nan_flag, take_overflow
from mabreport.simulation.user.state import infinities
from mabreport.simulation.user.tools import Episode

# The memory holds the ids of four Python functions, then each arm's pulls, then each arm's estimate.
BEGIN, CHOOSE, UPDATE, EXAMINE, ARMS = range(5)
Callback = Callable[[int, int, float], int]


class Interpreter:
    """Plays a policy's episodes. Each has its own generator, so its numbers do not depend on its shard."""

    def __init__(self, policy: LoadedPolicy, experiment: Experiment, agent: Agent) -> None:
        self.policy, self.experiment, self.agent = policy, experiment, agent
        self.arms = arms = experiment.environment.arms
        self.memory = np.zeros(ARMS + 2 * arms)
        self.pulls, self.estimates = self.memory[ARMS : ARMS + arms].view(np.int64), self.memory[ARMS + arms :]
        self.pulls.flags.writeable = self.estimates.flags.writeable = False
        self.around_choose: Callable[[Callback], Callback] = lambda choose: choose
        """Lets a trial listen in."""
        self._given = _given_to_init(policy.definition, agent.params) if policy.code.class_name else []
        self._callbacks: dict[int, Callback] = {}
        self._offer(BEGIN, self._begin)
        self._offer(EXAMINE, self._examine)

    def play(self, episodes: range, on_progress: Progress = lambda share: None) -> Recording:
        """Play these episodes in the kernel. Whatever goes wrong is reported against the user's file."""
        block, arms = blank_block(self.arms)
        player = Player(*_stages(), self.memory, lanes=1)
        try:
            return play(self.experiment, self.agent, episodes, player, block, arms, on_progress)
        except FAULTS as fault:
            raise self.policy.blame.error(fault, block.step, block.first) from fault

    def _offer(self, place: int, callback: Callback) -> None:
        self._callbacks[place], self.memory[place] = callback, id(callback)

    def _begin(self, episode: int, *_: float) -> int:
        self.policy.reset()
        seeds = np.random.SeedSequence(self.experiment.seed, spawn_key=(episode,))
        seed_global_generators(seeds)
        rng, params = np.random.Generator(np.random.SFC64(seeds)), arguments_of(self.agent)
        start = self._start_instance if self.policy.code.class_name else self._start_function
        self._offer(CHOOSE, self.around_choose(start(rng, params)))
        self._meant_infinities = self.policy.first_infinities
        return 0

    def _start_function(self, rng: np.random.Generator, params: dict[str, Any]) -> Callback:
        function, steps, arms = self.policy.definition, self.experiment.steps, self.arms
        pulls, estimates, overflows, new = self.pulls, self.estimates, self.policy.overflows, tuple.__new__
        memory = np.zeros(self.policy.memory_size(arms))
        self._kept = [memory, params]

        def choose(step: int, last_arm: int, last_reward: float) -> int:
            arm = function(new(Episode, (step, steps, pulls, estimates, last_arm, last_reward, memory)), rng, **params)
            if type(arm) not in _WHOLE or not 0 <= arm < arms or sightings or overflows:
                return self._checked(arm)
            return arm  # type: ignore[no-any-return]

        return choose

    def _start_instance(self, rng: np.random.Generator, params: dict[str, Any]) -> Callback:
        offered, arms = {"arms": self.arms, "steps": self.experiment.steps, "rng": rng}, self.arms
        instance = self.policy.definition(**{name: offered[name] for name in self._given}, **params)
        overflows, self._kept = self.policy.overflows, [instance]

        def choose(step: int, last_arm: int, last_reward: float) -> int:
            arm = instance.choose()
            if type(arm) not in _WHOLE or not 0 <= arm < arms or sightings or overflows:
                return self._checked(arm)
            return arm  # type: ignore[no-any-return]

        def update(step: int, arm: int, reward: float) -> int:
            instance.update(arm, reward)
            if overflows:
                self._refuse_overflow()
            return 0

        if hasattr(instance, "update"):
            self._offer(UPDATE, update)
        return choose

    def _checked(self, answer: Any) -> int:
        if self.policy.overflows:
            self._refuse_overflow()
        return checked_arm(answer, self.pulls)

    def _examine(self, overflow: int, nan_decided: int, _: float) -> int:
        """Called after the first choice, and whenever the processor or compiled code has raised a flag."""
        if overflow:
            self._refuse_overflow()
        elif nan_decided:
            raise nan_decides(None)
        else:
            self._meant_infinities = self._meant_infinities | infinities(self._kept, through_code=False)
        return 0

    def _refuse_overflow(self) -> None:
        """An overflow that leaves no trace is harmless, as in 1 / (1 + exp(800))."""
        if infinities([*self._kept, *self.policy.roots]) - self._meant_infinities:
            raise overflowed(next(iter(self.policy.overflows), None))
        self.policy.overflows.clear()


_WHOLE = {int, np.int64}


def arguments_of(agent: Agent) -> dict[str, Any]:
    """Its parameters, each list a fresh one that the policy may change."""

    def fresh(value: Any) -> Any:
        return list(map(fresh, value)) if isinstance(value, list | tuple) else value

    return {name: fresh(value) for name, value in agent.params.items()}


def checked_arm(answer: Any, pulls: Any) -> int:
    """The arm that `choose` means. A NaN may pick an arm without pulls, because that is what 0 / 0 is used for."""
    number = answer.item() if isinstance(answer, np.ndarray | np.generic) and answer.size == 1 else answer
    if not hasattr(number, "__index__") or isinstance(number, np.ndarray):
        raise Refusal(
            f"choose returned {number!r:.60}", "It must return an arm's number, a whole number, on every path."
        )
    if not 0 <= (arm := int(number)) < len(pulls):
        raise no_such_arm(arm, len(pulls))
    if sightings and pulls[arm]:
        raise nan_decides(sightings[0])
    sightings.clear()
    return arm


def _given_to_init(definition: Any, params: dict[str, Any]) -> list[str]:
    """Those of `arms`, `steps` and `rng` that the class names. One that lacks a method is refused."""
    public = [name for name, _ in inspect.getmembers(definition, inspect.isfunction) if not name.startswith("_")]
    if isinstance(definition, type) and public and ("choose" not in public or ("update" not in public and public[1:])):
        missing = "update(self, arm, reward)" if "choose" in public else "choose(self)"
        raise Refusal(f"{definition.__name__} has no method {missing}", f"Add it. It has: {', '.join(public)}.")
    return [name for name in ("arms", "steps", "rng") if name in inspect.signature(definition).parameters]


def _choose(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
    if block.step == 1:
        for index in range(ARMS, len(memory)):
            memory[index] = 0.0
        call_python(int(memory[BEGIN]), block.first, 0, 0.0)
        take_overflow(), swap_nan_flag(0)
    arm = block.arm[0] = call_python(int(memory[CHOOSE]), block.step, block.last_arm[0], block.last_reward[0])
    overflow, nan_decided = take_overflow(), swap_nan_flag(0) and arms[arm].count[0] > 0
    if overflow or nan_decided or block.step == 1:
        call_python(int(memory[EXAMINE]), int(overflow), int(nan_decided), 0.0)


def _observe(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
    arm = block.last_arm[0]
    memory[ARMS + arm] = np.int64(block.last_count[0]).view(np.float64)
    memory[ARMS + len(arms) + arm] = arms[arm].estimate[0]
    if memory[UPDATE]:
        call_python(int(memory[UPDATE]), block.step, arm, block.last_reward[0])
        if take_overflow():
            call_python(int(memory[EXAMINE]), 1, 0, 0.0)


@cache
def _stages() -> tuple[Any, Any]:
    return compiled_stage(_choose, SIGNATURE), compiled_stage(_observe, SIGNATURE)
