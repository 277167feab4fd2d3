"""Loads a user's policy so that each episode starts from the same state, and leaves this process as it was."""

import inspect
import random
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mabreport.core.experiment import UserCode
from mabreport.simulation.user import clock, nan_watch
from mabreport.simulation.user.blame import FAULTS, Blame, Refusal
from mabreport.simulation.user.global_generators import numba_states, seed_global_generators, set_numba_states
from mabreport.simulation.user.inputs import Inputs, following
from mabreport.simulation.user.modules import UserModules, importing
from mabreport.simulation.user.state import Checkpoint, infinities

MAX_MEMORY = 1_000_000


class LoadedPolicy:
    """A user's function or class, ready to be called."""

    definition: Any

    def __init__(self, code: UserCode, seed: int, blame: Blame, modules: UserModules | None) -> None:
        self.code, self.seed, self.blame, self.modules = code, seed, blame, modules
        self.overflows: list[tuple[str, int] | None] = []
        """The lines at which NumPy has reported an overflow. The caller empties it."""
        self._load()

    def _load(self) -> None:
        seed_global_generators(np.random.SeedSequence(self.seed))
        if self.modules:
            module, name = self.modules.import_policy(), self.code.class_name or "choose"
            self.definition, self.globals = getattr(module, name, None), vars(module)
            if not callable(self.definition):
                raise Refusal(f"running the file makes no {'class' if self.code.class_name else 'function'} {name}")
            self._imported = frozenset(self.modules.loaded)
            self.roots = [sys.modules[name] for name in sorted(self._imported) if name in sys.modules]
        else:
            self.definition, self.roots = self.code.definition, [self.code.definition]
            self.globals = getattr(inspect.unwrap(self.definition), "__globals__", {})
        self.checkpoint = Checkpoint(self.roots)
        self.first_infinities = infinities(self.roots)
        if np.geterr()["over"] != "raise":
            np.seterr(over="call")
            np.seterrcall(self._on_overflow)

    def _on_overflow(self, *_: object) -> None:
        self.overflows.append(self.blame.current_line())
        nan_watch.alarm[0] = 1

    def reset(self) -> None:
        """Return to the state just after import: in place, which is quick, or else by importing again."""
        stuck = self.checkpoint.restore()
        if self.modules and (stuck is not None or self.checkpoint.has_filled_cache):
            self._load()
        elif self.modules:
            self.modules.forget(but=self._imported)
        elif stuck is not None:
            raise _cannot_be_reset(stuck)
        nan_watch.sightings.clear()
        self.overflows.clear()

    def memory_size(self, arms: int) -> int:
        """How many numbers `episode.memory` holds."""
        size = self.globals.get("MEMORY", 8 * arms + 64)
        if not isinstance(size, int | np.integer) or not 0 <= size <= MAX_MEMORY:
            raise Refusal(f"MEMORY is {size!r}", f"Give a whole number of at most {MAX_MEMORY:,}.")
        return int(size)


@contextmanager
def loaded(
    code: UserCode, seed: int, inputs: Inputs | None = None, blame: Blame | None = None
) -> Iterator[LoadedPolicy]:
    """The policy, run in a copy of its files alone. Given `inputs`, it runs in their folders and reports to them."""
    blame = inputs.blame if inputs else blame or Blame(code.file)
    modules = None
    try:
        with ExitStack() as stack:
            stack.enter_context(_settings_kept())
            stack.enter_context(clock.watching(blame))
            if code.definition is None:
                inputs = inputs or Inputs([stack.enter_context(_copy_of(code))], blame, complete=code)
                stack.enter_context(chdir(inputs.folders[-1]))
                modules = stack.enter_context(importing(code, inputs))
                stack.enter_context(following(inputs))
            else:
                stack.enter_context(_borrowed_from_notebook(code, blame))
            try:
                policy = LoadedPolicy(code, seed, blame, modules)
            except FAULTS as fault:
                raise blame.error(fault) from fault
            yield policy
    except Refusal as refusal:
        raise blame.error(refusal) from None


@contextmanager
def _settings_kept() -> Iterator[None]:
    """Dividing by zero pulls is an everyday idiom, so NumPy does not warn of it meanwhile."""
    numpy_state, python_state = np.random.get_state(legacy=False), random.getstate()
    compiled_states = numba_states()
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
        set_numba_states(compiled_states)


@contextmanager
def _copy_of(code: UserCode) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in code.files.items():
            (path := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        yield Path(scratch).resolve()


@contextmanager
def _borrowed_from_notebook(code: UserCode, blame: Blame) -> Iterator[None]:
    """Its functions are watched for NaNs meanwhile. Then they, and all that they keep, are put back as they were."""
    checkpoint = Checkpoint([code.definition])
    originals = [(function, function.__code__) for function in checkpoint.functions]
    try:
        for function, original in originals:
            function.__globals__.update(nan_watch.WATCHERS)
            function.__code__ = nan_watch.watched_code(function)
            blame.names[original.co_filename] = code.file
        yield
    finally:
        for function, original in originals:
            function.__code__ = original
        stuck = checkpoint.restore()
    if stuck is not None:
        raise _cannot_be_reset(stuck)


def _cannot_be_reset(value: object) -> Refusal:
    problem = f"it keeps an object of type {type(value).__name__}, which cannot be reset for each episode"
    return Refusal(problem, "Make it in the __init__ of a class, or move the policy into a file.")
