"""Holds compiled code against Python: the same state and the same random numbers must give the same choice."""

from typing import Any

import numpy as np

from mabreport.core.errors import PolicyError
from mabreport.simulation.user import nan_watch
from mabreport.simulation.user.blame import FAULTS, Refusal, overflowed
from mabreport.simulation.user.compiled import WITNESSED_STEP, CompiledPolicy, Overflowed
from mabreport.simulation.user.global_generators import (
    drawing_as_numba,
    numba_states,
    set_numba_states,
    set_python_states,
)
from mabreport.simulation.user.interpreted import checked_arm
from mabreport.simulation.user.native import object_at
from mabreport.simulation.user.tools import Episode
from mabreport.simulation.user.translation import NotCompiled

FIRST_STEPS, LATER_STEPS, EPISODES_AT_A_STEP = 100, 150, 4
"""The sample: all of the first steps, later ones spread to the last, and a few episodes at each."""
MOST_EPISODES, MOST_STEPS = 16, 5_000_000
"""The episodes that take turns in the sample. They are fewer where they would together be longer than this."""
ROUNDING, NUDGES, MOST_NEAR_TIES = 1e-9, 40, 0.1
_RNG = np.random.Generator(np.random.SFC64(0))
"""Python's generator, which each comparison sets to the state of the compiled code's."""


class _Moment:
    """All that one call of a compiled policy starts from."""

    def __init__(
        self, compiled: CompiledPolicy, step: int, lane: int, last_arm: int, last_reward: float, generator_id: int
    ) -> None:
        self.compiled, (pulls, estimates, self.live_memory) = compiled, compiled.row(lane)
        pulls.flags.writeable = estimates.flags.writeable = False
        steps, memory = compiled.experiment.steps, self.live_memory.copy()
        self.episode = Episode(step, steps, pulls, estimates, last_arm, last_reward, memory)
        self.rng, self.global_states = object_at(generator_id).bit_generator.state, numba_states()

    def in_python(self, nudge: np.random.Generator | None = None) -> tuple[int, Any]:
        """Python's arm, and its memory afterwards. `nudge` first moves each fraction by a rounding error."""
        step, steps, pulls, estimates, last_arm, last_reward, memory = self.episode
        memory = memory.copy()
        if nudge:
            estimates = estimates + ROUNDING / 100 * nudge.uniform(-1, 1, len(estimates)) * (pulls > 0)
            memory *= 1 + ROUNDING / 100 * nudge.uniform(-1, 1, len(memory)) * (memory != memory.round())
        _RNG.bit_generator.state, current = self.rng, numba_states()
        if current != self.global_states:  # compiled code has drawn from them
            set_python_states(self.global_states)
        nan_watch.sightings.clear()
        try:
            episode = Episode(step, steps, pulls, estimates, last_arm, last_reward, memory)
            answer = self.compiled.policy.definition(episode, _RNG, **self.compiled.agent.params)
            return checked_arm(answer, pulls), memory
        finally:
            set_numba_states(current)
            nan_watch.alarm[0] = 0

    def agrees(self, arm: int, nudge: np.random.Generator | None = None) -> bool:
        """Whether Python does what compiled code has just done."""
        python_arm, memory = self.in_python(nudge)
        return python_arm == arm and (
            memory.tobytes() == self.live_memory.tobytes()
            or np.allclose(memory, self.live_memory, ROUNDING, ROUNDING, equal_nan=True)
        )


def require_agreement(compiled: CompiledPolicy) -> None:
    """Raise `NotCompiled` unless the two agree on a fixed sample of states from across an episode."""
    experiment = compiled.experiment
    later = np.random.Generator(np.random.SFC64(0)).random(LATER_STEPS) * experiment.steps
    steps = sorted({*range(1, min(FIRST_STEPS, experiment.steps) + 1), *(1 + later.astype(int)), experiment.steps})
    next_step = dict(zip(steps, [*steps[1:], 0], strict=True))
    moments, near_ties = list[_Moment](), list[bool]()
    episodes = range(min(MOST_EPISODES, experiment.episodes, max(1, MOST_STEPS // experiment.steps)))

    def witness(*state: Any) -> None:
        moments.append(_Moment(compiled, *state))

    def judge(arm: int) -> None:
        moment = moments.pop()
        near_ties.append(not moment.agrees(arm))
        if near_ties[-1] and not any(moment.agrees(arm, np.random.default_rng(seed)) for seed in range(NUDGES)):
            raise NotCompiled(f"compiled code differs from Python at step {moment.episode.step:,}")
        compiled.memory[WITNESSED_STEP] = next_step[moment.episode.step]

    try:
        with drawing_as_numba(compiled.policy.checkpoint.namespaces):
            compiled.play(episodes, witness=witness, judge=judge, first_witnessed=1, witnessed_lanes=EPISODES_AT_A_STEP)
    except NotCompiled:
        raise
    except FAULTS as fault:
        raise NotCompiled(f"compiled code stops at step {compiled.block.step:,}: {_stop(fault)}") from fault
    if np.mean(near_ties) > MOST_NEAR_TIES:
        raise NotCompiled("compiled code breaks ties otherwise than Python")


def explain(compiled: CompiledPolicy, episodes: range, fault: BaseException) -> PolicyError:
    """Compiled code leaves no traceback. So play up to the same moment again, and let Python take that step."""
    step, episode = int(compiled.block.step), int(compiled.block.first + compiled.block.lane)
    blame, moments = compiled.policy.blame, list[_Moment]()

    def witness(step: int, lane: int, *state: Any) -> None:
        if compiled.block.first + lane == episode:
            moments.append(_Moment(compiled, step, lane, *state))

    try:
        compiled.play(episodes, witness=witness, first_witnessed=step)
    except type(fault):
        compiled.policy.overflows.clear()
    set_python_states(moments[0].global_states)
    try:
        with drawing_as_numba(compiled.policy.checkpoint.namespaces):
            moments[0].in_python()
    except FAULTS as in_python:
        return blame.error(in_python, step, episode)
    if isinstance(fault, Overflowed):
        return blame.error(overflowed(next(iter(compiled.policy.overflows), None)), step, episode)
    advice = "This is too rare to have shown when the policy was tried. Add `COMPILE = False` to the top of its file."
    return blame.error(Refusal(f"compiled code cannot follow Python: {_stop(fault)}", advice), step, episode)


def _stop(fault: BaseException) -> str:
    return "a number overflows" if isinstance(fault, Overflowed) else str(fault) or type(fault).__name__
