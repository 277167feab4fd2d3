"""Plays a few episodes of a policy twice, to refuse one that would not give the same numbers again."""

import ast
import cProfile
import linecache
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from mabreport.core.errors import PolicyError
from mabreport.core.experiment import Agent, Experiment, UserCode
from mabreport.simulation.user import clock
from mabreport.simulation.user.blame import Blame, Refusal
from mabreport.simulation.user.child import in_child_process
from mabreport.simulation.user.interpreted import Callback, Interpreter
from mabreport.simulation.user.loading import LoadedPolicy, loaded

MOST_EPISODES = 3
_CLOCK = "reads the clock", "Use the step in place of the time."
_UNSEEDED = "makes a random generator without a seed", "Draw from `rng`, or seed it with `int(rng.integers(2**32))`."
_SOURCES = {
    **dict.fromkeys(clock.CLOCKS, _CLOCK),
    "posix.urandom": _UNSEEDED,
    "posix.getpid": ("reads the number of its process", _UNSEEDED[1]),
}
"""Built-in functions whose results differ from run to run, by their modules and names."""
_GO_BETWEENS = {"random", "secrets", "uuid", __name__, "mabreport.simulation.user.blame"}


@dataclass
class Sample:
    """The arms that a policy chose in its first episodes."""

    steps: int
    arms: dict[int, list[str]] = field(default_factory=dict)
    step_seconds: float = 0.0


class _Enough(BaseException):
    """Ends a long episode early."""


def play_sample(
    policy: LoadedPolicy, experiment: Experiment, agent: Agent, steps: int, backwards: bool = False
) -> Sample:
    """About so many steps in all, interpreted. `backwards` shows whether an episode depends on earlier ones."""
    episodes = range(min(MOST_EPISODES, experiment.episodes, -(-steps // experiment.steps)))
    interpreter, sample, times = Interpreter(policy, experiment, agent), Sample(steps), list[float]()

    def listen(choose: Callback) -> Callback:
        arms = sample.arms[episode] = []

        def listening(*arguments: float) -> Any:
            if len(arms) == steps:
                raise _Enough
            arms.append(str(answer := choose(*arguments)))
            times.append(time.thread_time())
            return answer

        return listening

    interpreter.around_choose = listen
    for episode in reversed(episodes) if backwards else episodes:
        with suppress(_Enough):
            interpreter.play(range(episode, episode + 1))
    sample.step_seconds = (times[-1] - times[0]) / len(times)
    return sample


def require_repetition(first: Sample, experiment: Experiment, agent: Agent, code: UserCode) -> None:
    """Play the sample again, from the policy's known inputs alone, and refuse the policy if anything differs."""
    blame, suspects = Blame(code.file), list[tuple[Refusal, bool]]()
    with _listening_for_chance(blame, suspects), loaded(code, experiment.seed, blame=blame) as policy:
        again = play_sample(policy, experiment, agent, first.steps, backwards=True)
    for suspect, is_direct in sorted(suspects, key=lambda each: _UNSEEDED[0] not in each[0].problem):
        if is_direct or again.arms != first.arms:
            raise blame.error(suspect)
    if again.arms != first.arms:
        raise PolicyError(
            f"{code.file}: it does not repeat: the same episode and seed gave other arms.\n"
            "  Look for state that it keeps in a library, an order that depends on id(), or a file that it finds"
            " without Python's `open`."
        )
    if code.definition is None and _may_hash_text(text for name, text in code.files.items() if name.endswith(".py")):
        for seed in ("1", "2"):
            if (
                in_child_process(_replay, experiment, agent, code, first.steps, variables={"PYTHONHASHSEED": seed})
                != first.arms
            ):
                raise PolicyError(
                    f"{code.file}: it does not repeat: another process chose other arms.\n"
                    "  The hashes of strings, and so their order in a set, differ between processes. Use sorted()."
                )


def _replay(experiment: Experiment, agent: Agent, code: UserCode, steps: int) -> dict[int, list[str]]:
    with loaded(code, experiment.seed) as policy:
        return play_sample(policy, experiment, agent, steps).arms


def _may_hash_text(sources: Iterable[bytes]) -> bool:
    """Whether the code has both sets or hashes, and strings other than docstrings."""
    nodes = list[ast.AST]()
    for source in sources:
        with suppress(SyntaxError):
            nodes += ast.walk(ast.parse(source))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    hashes = names & {"set", "frozenset", "hash"} or any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)
    return bool(hashes and (names & {"str", "chr"} or set(strings) - docstrings))


def _seeds_a_random_state(frame: FrameType) -> bool:
    """`RandomState(seed)` first makes a generator without a seed, and then seeds it."""
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    return "RandomState" in frame.f_code.co_names and not re.search(r"RandomState\((None)?\)", line)


@contextmanager
def _listening_for_chance(blame: Blame, suspects: list[tuple[Refusal, bool]]) -> Iterator[None]:
    """Note each use of the clock or of an unseeded generator, and whether the user's own line is that use.

    A library may well do either to no effect, as when it writes a log.
    """

    def listen(frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            source = _SOURCES.get(f"{function.__module__}.{function.__qualname__}")
        else:
            seeds = event == "call" and frame.f_code.co_qualname == "Random.seed" and frame.f_locals.get("a", 0) is None
            source = _UNSEEDED if seeds else None
        if source and (callers := blame.callers()):
            is_direct = all(caller.f_globals.get("__name__") in _GO_BETWEENS for caller in callers[:-1])
            is_direct &= source is not _UNSEEDED or not _seeds_a_random_state(callers[-1])
            is_direct &= source is not _CLOCK or not clock.only_logs(callers[-1])
            if is_direct or len(suspects) < 100:
                suspects.append(
                    (Refusal(f"it does not repeat: it {source[0]}", source[1], blame.current_line()), is_direct)
                )

    before: Any = sys.getprofile()
    sys.setprofile(listen)
    try:
        yield
    finally:
        sys.setprofile(before if callable(before) else None)
        if isinstance(before, cProfile.Profile):
            before.enable()
