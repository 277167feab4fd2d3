"""The generators behind `np.random` and `random`. Numba has its own of both, which compiled code draws from."""

import ctypes
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import _helperlib

_NUMBA: Any = _helperlib
_OTHER_ALGORITHMS = {
    np.random: ("beta", "gamma", "standard_gamma", "chisquare", "standard_t", "dirichlet"),
    random: ("gauss", "normalvariate", "lognormvariate"),
}
"""Numba draws these from the same distributions, but makes other use of the random numbers."""


def seed_global_generators(seeds: np.random.SeedSequence) -> None:
    """All four, since interpreted code may call a function that its author has compiled."""
    words = seeds.generate_state(18)[8:]  # a generator made from `seeds` takes the first words
    np.random.seed(words[:4])
    random.seed(int.from_bytes(words[4:8].tobytes(), "little"))
    _NUMBA.rnd_seed(_NUMBA.rnd_get_np_state_ptr(), int(words[8]))
    _NUMBA.rnd_seed(_NUMBA.rnd_get_py_state_ptr(), int(words[9]))


class _Twister(ctypes.Structure):
    """The state of one of Numba's global generators, with the normal draw that it keeps in hand."""

    _fields_ = (
        ("position", ctypes.c_int),
        ("words", ctypes.c_uint * 624),
        ("has_spare", ctypes.c_int),
        ("spare", ctypes.c_double),
    )


_bytes_at = cache((ctypes.c_char * ctypes.sizeof(_Twister)).from_address)


def _live_states() -> tuple[Any, Any]:
    """The memory of Numba's own `np.random` and `random` in this thread."""
    return _bytes_at(_NUMBA.rnd_get_np_state_ptr()), _bytes_at(_NUMBA.rnd_get_py_state_ptr())


def numba_states() -> list[bytes]:
    """Copies, for `set_numba_states` and `set_python_states`."""
    numpy, python = _live_states()
    return [numpy.raw, python.raw]


def set_numba_states(states: list[bytes]) -> None:
    numpy, python = _live_states()
    numpy.raw, python.raw = states


def _python_states() -> list[bytes]:
    numpy_state: Any = np.random.get_state()
    _, numpy_words, numpy_position, *numpy_spare = numpy_state
    _, (*words, position), spare = random.getstate()
    return [
        bytes(_Twister(numpy_position, tuple(numpy_words.tolist()), *numpy_spare)),
        bytes(_Twister(position, tuple(words), spare is not None, spare or 0.0)),
    ]


def set_python_states(states: list[bytes]) -> None:
    numpy, python = map(_Twister.from_buffer_copy, states)
    np.random.set_state(("MT19937", numpy.words[:], numpy.position, numpy.has_spare, numpy.spare))
    random.setstate((3, (*python.words[:], python.position), python.spare if python.has_spare else None))


@contextmanager
def drawing_as_numba(namespaces: list[dict[str, Any]]) -> Iterator[None]:
    """Meanwhile, Python checks the arguments of `_OTHER_ALGORITHMS` as ever, but takes their draws from Numba."""
    with ExitStack() as stack:
        for module, names in _OTHER_ALGORITHMS.items():
            for function in [getattr(module, name) for name in names]:
                for namespace in (vars(module), *namespaces):
                    for name in [name for name, value in namespace.items() if value is function]:
                        stack.callback(namespace.__setitem__, name, function)
                        namespace[name] = _as_numba(function)
        yield


def _as_numba(function: Callable[..., Any]) -> Callable[..., Any]:
    def draw(*arguments: Any, **keywords: Any) -> Any:
        before = _python_states()
        function(*arguments, **keywords)
        set_numba_states(before)
        result = _jitted(function)(*arguments, *keywords.values())
        set_python_states(numba_states())
        return result

    return draw


@cache
def _jitted(function: Callable[..., Any]) -> Any:
    return numba.njit(lambda *arguments: function(*arguments))
