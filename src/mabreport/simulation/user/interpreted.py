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
from mabreport.simulation.user.global_generators import seed_global_generators
from mabreport.simulation.user.loading import LoadedPolicy
from mabreport.simulation.user.nan_watch import alarm, sightings
from mabreport.simulation.user.native import call_python, object_at, release, swap_alarm, take_overflow, whole_number
from mabreport.simulation.user.state import infinities
from mabreport.simulation.user.tools import Episode

# The memory holds the ids of Python functions, then each arm's pulls, then each arm's estimate.
BEGIN, FUNCTION, CHOOSE, UPDATE, CHECK_ARM, CHECK_STATE, ARMS = range(7)
Callback = Callable[..., Any]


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
        self._offer(CHECK_ARM, self._check_arm)
        self._offer(CHECK_STATE, self._check_state)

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

    def _begin(self, episode: int) -> None:
        self.policy.reset()
        seeds = np.random.SeedSequence(self.experiment.seed, spawn_key=(episode,))
        seed_global_generators(seeds)
        start = self._start_instance if self.policy.code.class_name else self._start_function
        self._kept = start(np.random.Generator(np.random.SFC64(seeds)), arguments_of(self.agent))
        self._meant_infinities = self.policy.first_infinities | infinities(self._kept, through_code=False)

    def _start_function(self, rng: np.random.Generator, params: dict[str, Any]) -> list[Any]:
        function, steps, pulls, estimates = self.policy.definition, self.experiment.steps, self.pulls, self.estimates
        memory, new = np.zeros(self.policy.memory_size(self.arms)), tuple.__new__  # twice as quick as Episode(...)

        def choose(step: int, last_arm: int, reward: float) -> Any:
            return function(new(Episode, (step, steps, pulls, estimates, last_arm, reward, memory)), rng, **params)

        self._offer(FUNCTION, self.around_choose(choose))
        return [memory, params]

    def _start_instance(self, rng: np.random.Generator, params: dict[str, Any]) -> list[Any]:
        offered = {"arms": self.arms, "steps": self.experiment.steps, "rng": rng}
        instance = self.policy.definition(**{name: offered[name] for name in self._given}, **params)
        self._offer(CHOOSE, self.around_choose(instance.choose))
        if hasattr(instance, "update"):
            self._offer(UPDATE, instance.update)
        return [instance]

    def _check_arm(self, answer_id: int, alarmed: int) -> int:
        """Called for any answer but a plain arm, and after an alarm."""
        if alarmed and not sightings and not self.policy.overflows:
            sightings.append(("", 0))  # it was in a function that the user has compiled
        if self.policy.overflows:
            self._check_state(overflow=True)
        return checked_arm(object_at(answer_id), self.pulls)

    def _check_state(self, overflow: int) -> None:
        """An overflow is harmless if it leaves no trace, as in 1 / (1 + exp(800)).

        Without one, any infinities are meant, such as those that a function's first choice puts into its memory.
        """
        if not overflow and not self.policy.overflows:
            self._meant_infinities |= infinities(self._kept, through_code=False)
        elif infinities([*self._kept, *self.policy.roots]) - self._meant_infinities:
            raise overflowed(next(iter(self.policy.overflows), None))
        self.policy.overflows.clear()
        alarm[0] = bool(sightings)  # a NaN that `update` has compared bears on the next choice


def arguments_of(agent: Agent) -> dict[str, Any]:
    """Its parameters, each list a fresh one that the policy may change."""

    def fresh(value: Any) -> Any:
        return list(map(fresh, value)) if isinstance(value, list | tuple) else value

    return {name: fresh(value) for name, value in agent.params.items()}


def checked_arm(answer: Any, pulls: Any) -> int:
    """The arm that `choose` means. A NaN may pick an arm without pulls, because that is what 0 / 0 is used for."""
    if type(answer) in (int, np.int64) and 0 <= answer < len(pulls) and not sightings:
        return int(answer)
    number = answer.item() if isinstance(answer, np.ndarray | np.generic) and answer.size == 1 else answer
    if not hasattr(number, "__index__") or isinstance(number, np.ndarray):
        raise Refusal(
            f"choose returned {number!r:.60}", "It must return an arm's number, a whole number, on every path."
        )
    exists = 0 <= (arm := int(number)) < len(pulls)
    if sightings and (not exists or pulls[arm]):
        raise nan_decides(sightings[0])
    if not exists:
        raise no_such_arm(arm, len(pulls))
    sightings.clear()
    return arm


def _given_to_init(definition: Any, params: dict[str, Any]) -> list[str]:
    """Those of `arms`, `steps` and `rng` that the class names. One with a misnamed method is refused."""
    methods = {name: each for name, each in inspect.getmembers(definition, inspect.isfunction) if name[0] != "_"}
    could_learn = any(each.__code__.co_argcount > 2 for each in methods.values())
    for name, arguments, needed in [("choose", "self", methods), ("update", "self, arm, reward", could_learn)]:
        if needed and not hasattr(definition, name):
            advice = f"Add it. Its methods are: {', '.join(methods)}."
            raise Refusal(f"{definition.__name__} has no method {name}({arguments})", advice)
    return [name for name in ("arms", "steps", "rng") if name in inspect.signature(definition).parameters]


def _choose(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
    if block.step == 1:
        for index in range(ARMS, len(memory)):
            memory[index] = 0.0
        release(call_python(int(memory[BEGIN]), (block.first,)))
        take_overflow(), swap_alarm(0)
    if memory[FUNCTION]:
        answer = call_python(int(memory[FUNCTION]), (block.step, block.last_arm[0], block.last_reward[0]))
    else:
        answer = call_python(int(memory[CHOOSE]), ())
    overflow, alarmed, arm = take_overflow(), swap_alarm(0), whole_number(answer)
    if alarmed or not 0 <= arm < len(arms):
        checked = call_python(int(memory[CHECK_ARM]), (answer, alarmed))
        arm = whole_number(checked)
        release(checked)
    release(answer)
    if overflow or (block.step == 1 and memory[FUNCTION]):
        release(call_python(int(memory[CHECK_STATE]), (int(overflow),)))
    block.arm[0] = arm


def _observe(block: Block, arms: Arms, memory: Floats, rng: np.random.Generator) -> None:
    arm = block.last_arm[0]
    memory[ARMS + arm] = np.int64(block.last_count[0]).view(np.float64)
    memory[ARMS + len(arms) + arm] = arms[arm].estimate[0]
    if memory[UPDATE]:
        release(call_python(int(memory[UPDATE]), (arm, block.last_reward[0])))
        overflow, alarmed = take_overflow(), swap_alarm(0)
        if overflow or alarmed:
            release(call_python(int(memory[CHECK_STATE]), (int(overflow),)))


@cache
def _stages() -> tuple[Any, Any]:
    return compiled_stage(_choose, SIGNATURE), compiled_stage(_observe, SIGNATURE)
