"""Holds compiled code against Python: the same state and the same random numbers must give the same choice."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mabreport.core.errors import PolicyError
from mabreport.lockstep.block import LANES
from mabreport.simulation.user import nan_watch
from mabreport.simulation.user.blame import FAULTS, Refusal, overflowed
from mabreport.simulation.user.compiled import BEFORE, WITNESSED_STEP, CompiledPolicy, Overflowed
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
MOST_STEPS = 5_000_000
"""Fewer episodes than a block are played where they would together be longer than this."""
ROUNDING, NUDGES, MOST_NEAR_TIES = 1e-9, 40, 0.1
_RNG = np.random.Generator(np.random.SFC64(0))
"""Python's generator, which each comparison sets to the state of the compiled code's."""


@dataclass(frozen=True)
class _Moment:
    """All that one call of a compiled policy starts from."""

    episode: Episode
    rng: Any
    global_states: list[Any]

    @staticmethod
    def of(compiled: CompiledPolicy, generator_id: int) -> "_Moment":
        rng = object_at(generator_id)
        episode = Episode(*(each.copy() if isinstance(each, np.ndarray) else each for each in compiled.episode()))  # type: ignore[arg-type]
        return _Moment(episode, rng.bit_generator.state, numba_states())

    def in_python(self, compiled: CompiledPolicy, nudge: np.random.Generator | None = None) -> tuple[int, Any]:
        """Python's arm, and its memory afterwards. `nudge` first moves each fraction by a rounding error."""
        estimates, memory = self.episode.estimates.copy(), self.episode.memory.copy()
        if nudge:
            estimates += ROUNDING / 100 * nudge.uniform(-1, 1, len(estimates)) * (self.episode.pulls > 0)
            memory *= 1 + ROUNDING / 100 * nudge.uniform(-1, 1, len(memory)) * (memory != memory.round())
        self.episode.pulls.flags.writeable = estimates.flags.writeable = False
        _RNG.bit_generator.state, current = self.rng, numba_states()
        if list(map(bytes, current)) != list(map(bytes, self.global_states)):  # compiled code has drawn from them
            set_python_states(self.global_states)
        nan_watch.sightings.clear()
        try:
            episode = self.episode._replace(estimates=estimates, memory=memory)
            return checked_arm(
                compiled.policy.definition(episode, _RNG, **compiled.agent.params), episode.pulls
            ), memory
        finally:
            set_numba_states(current)
            nan_watch.alarm[0] = 0


def require_agreement(compiled: CompiledPolicy) -> None:
    """Raise `NotCompiled` unless the two agree on a fixed sample of states from across an episode."""
    experiment = compiled.experiment
    later = np.random.Generator(np.random.SFC64(0)).random(LATER_STEPS) * experiment.steps
    steps = sorted({*range(1, min(FIRST_STEPS, experiment.steps) + 1), *(1 + later.astype(int)), experiment.steps})
    next_step = dict(zip(steps, [*steps[1:], 0], strict=True))
    moments, near_ties = list[_Moment](), list[bool]()

    episodes = range(min(LANES, experiment.episodes, max(1, MOST_STEPS // experiment.steps)))

    def witness(when: int, step: int, lane: int, generator_id: int) -> None:
        if when == BEFORE:
            moments.append(_Moment.of(compiled, generator_id))
        else:
            near_ties.append(_needs_excuse(compiled, moments.pop()))
        compiled.memory[WITNESSED_STEP] = next_step[step]

    try:
        with drawing_as_numba(compiled.policy.checkpoint.namespaces):
            compiled.play(episodes, witness=witness, first_witnessed=1, witnessed_lanes=EPISODES_AT_A_STEP)
    except NotCompiled:
        raise
    except FAULTS as fault:
        raise NotCompiled(f"compiled code stops at step {compiled.block.step:,}: {_stop(fault)}") from fault
    if np.mean(near_ties) > MOST_NEAR_TIES:
        raise NotCompiled("compiled code breaks ties otherwise than Python")


def _needs_excuse(compiled: CompiledPolicy, moment: _Moment) -> bool:
    """Whether the two part at a near-tie, which rounding alone can turn. If they part elsewhere, it raises."""
    arm, memory = compiled.block.arm[compiled.block.lane], compiled.episode().memory

    def alike(nudge: np.random.Generator | None = None) -> bool:
        python_arm, its_memory = moment.in_python(compiled, nudge)
        same = np.array_equal(its_memory, memory) or np.allclose(its_memory, memory, ROUNDING, ROUNDING, True)
        return bool(python_arm == arm and same)

    if alike():
        return False
    if any(alike(np.random.default_rng(attempt)) for attempt in range(NUDGES)):
        return True
    raise NotCompiled(f"compiled code differs from Python at step {moment.episode.step:,}")


def explain(compiled: CompiledPolicy, episodes: range, fault: BaseException) -> PolicyError:
    """Compiled code leaves no traceback. So play up to the same moment again, and let Python take that step."""
    step, episode, blame = (
        int(compiled.block.step),
        int(compiled.block.first + compiled.block.lane),
        compiled.policy.blame,
    )
    moments = list[_Moment]()

    def witness(when: int, step: int, lane: int, generator_id: int) -> None:
        if when == BEFORE and compiled.block.first + lane == episode:
            moments.append(_Moment.of(compiled, generator_id))

    try:
        compiled.play(episodes, witness=witness, first_witnessed=step)
    except type(fault):
        compiled.policy.overflows.clear()
    set_python_states(moments[0].global_states)
    try:
        with drawing_as_numba(compiled.policy.checkpoint.namespaces):
            moments[0].in_python(compiled)
    except FAULTS as in_python:
        return blame.error(in_python, step, episode)
    if isinstance(fault, Overflowed):
        return blame.error(overflowed(next(iter(compiled.policy.overflows), None)), step, episode)
    advice = "This is too rare to have shown when the policy was tried. Add `COMPILE = False` to the top of its file."
    return blame.error(Refusal(f"compiled code cannot follow Python: {_stop(fault)}", advice), step, episode)


def _stop(fault: BaseException) -> str:
    return "a number overflows" if isinstance(fault, Overflowed) else str(fault) or type(fault).__name__
