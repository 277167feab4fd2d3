"""Copies a user's function, and all of theirs that it calls, into functions that Numba can compile."""

import dis
import pickle
from collections.abc import Callable
from contextlib import suppress
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted, register_jitable

from mabreport.core.fingerprint import fingerprint
from mabreport.simulation.user.guards import GuardingCompiler
from mabreport.simulation.user.nan_watch import nested_code, watch_key, watch_scores
from mabreport.simulation.user.packages import is_library
from mabreport.simulation.user.state import global_names

_OPTIONS = {"boundscheck": True, "error_model": "python", "forceinline": True, "pipeline_class": GuardingCompiler}
_PYTHON_ONLY = {
    "STORE_GLOBAL": "sets a global",
    "STORE_ATTR": "sets an attribute",
    "IMPORT_NAME": "imports",
    "BEFORE_WITH": "has a `with` block",
    "PUSH_EXC_INFO": "catches errors",
    "BUILD_SET": "makes a set",
}
_OTHERWISE_IN_NUMBA = {"isinstance", "hash", "set"}
_CONSTANTS = (int, float, complex, str, bytes, type(None), np.generic, np.ndarray, np.dtype)


class NotCompiled(Exception):
    """Says why a policy is interpreted, in words that follow "because"."""


class Translation:
    """Numba freezes globals into its code, so `key` covers their values as well as the code."""

    def __init__(self, function: Callable[..., Any], place: Callable[[tuple[str, int]], str]) -> None:
        self._place, self._copies, self._content = place, dict[int, Any](), list[object]()
        self._names: set[str] = set()
        self.function = self._translated(function, "choose")
        if not isinstance(self.function, FunctionType) or self.function is function:
            raise NotCompiled("it is no plain function of yours")
        self.key = fingerprint(self._content)

    def register(self) -> None:
        """Let compiled code call the copies. Their names hold the key, since Numba links functions by name."""
        for index, copy in enumerate(self._copies.values()):
            if isinstance(copy, FunctionType):
                copy.__qualname__ = f"{copy.__name__}_{index}_{self.key}"
                register_jitable(**_OPTIONS)(copy)

    def _translated(self, value: Any, name: str) -> Any:
        if is_jitted(value) and not is_library(value.py_func.__module__):
            value = value.py_func  # its own decorator would not check bounds
        if isinstance(value, FunctionType) and not is_library(value.__globals__.get("__name__")):
            return self._function(value)
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            return self._module(value)
        if value is watch_key or value is watch_scores:
            raise NotCompiled("it ranks by a key")
        self._content.append([name, _described(value, name)])
        return _read_only(value)

    def _function(self, function: FunctionType) -> Any:
        if id(function) in self._copies:
            self._content.append(list(self._copies).index(id(function)))
            return self._copies[id(function)]
        code, namespace = function.__code__, {"__name__": __name__}
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = self._copies[id(function)] = FunctionType(code, namespace, None, None, cells)
        self._content += map(_meaning, nested_code(code))
        outer_names, self._names = self._names, set(global_names(code))
        for name in self._globals_of(code):
            if name in function.__globals__:
                namespace[name] = self._translated(function.__globals__[name], name)
        for name, cell, original in zip(code.co_freevars, cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is still empty
                cell.cell_contents = self._translated(original.cell_contents, name)
        copy.__defaults__ = tuple(self._translated(each, "a default") for each in function.__defaults__ or ()) or None
        copy.__kwdefaults__ = {
            key: self._translated(each, key) for key, each in (function.__kwdefaults__ or {}).items()
        }
        self._names = outer_names
        return copy

    def _module(self, module: ModuleType) -> ModuleType:
        """A module with only those attributes that the function being copied names."""
        copy, names = ModuleType(module.__name__), self._names
        for name in sorted(names & vars(module).keys()):
            self._names = names - {name}
            setattr(copy, name, self._translated(getattr(module, name), name))
        self._names = names
        return copy

    def _globals_of(self, code: CodeType) -> list[str]:
        """It rules out here what Numba would take long to refuse, or would do otherwise than Python."""
        names = set()
        for each in nested_code(code):
            line = each.co_firstlineno
            for instruction in dis.get_instructions(each):
                line = (instruction.positions and instruction.positions.lineno) or line
                action = _PYTHON_ONLY.get(instruction.opname)
                if instruction.opname == "STORE_DEREF" and instruction.argval in code.co_freevars:
                    action = "sets a nonlocal"
                elif instruction.opname == "LOAD_GLOBAL":
                    names.add(instruction.argval)
                    action = f"calls {instruction.argval}" if instruction.argval in _OTHERWISE_IN_NUMBA else None
                if action:
                    raise NotCompiled(f"it {action} ({self._place((each.co_filename, line))})")
        return sorted(names)


def _read_only(value: Any) -> Any:
    """Code that changes such an array then fails to compile. Compiled, it would pass state between episodes."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_read_only, value))
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _meaning(code: CodeType) -> object:
    """All of the code but its file and its lines."""
    constants = [repr(each) for each in code.co_consts if not isinstance(each, CodeType | frozenset)]
    sets = [sorted(map(repr, each)) for each in code.co_consts if isinstance(each, frozenset)]
    names = [code.co_names, code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount]
    return [code.co_code, code.co_exceptiontable, code.co_flags, constants, sets, names]


def _described(value: Any, name: str) -> object:
    """What tells this global from any other value, if compiled code can use it at all."""
    if isinstance(value, _CONSTANTS) and not (isinstance(value, np.ndarray) and value.dtype.hasobject):
        return pickle.dumps(value)
    if isinstance(value, tuple):
        return [getattr(value, "_fields", None), [_described(item, name) for item in value]]
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type) and issubclass(value, tuple | Exception):
        return [value.__name__, getattr(value, "_fields", None), repr(getattr(value, "_field_defaults", None))]
    if isinstance(getattr(value, "__self__", None), np.random.RandomState) and value is getattr(
        np.random, value.__name__
    ):
        return f"numpy.random.{value.__name__}"
    module = getattr(value, "__module__", None) or type(value).__module__
    if callable(value) and hasattr(value, "__name__") and is_library(module):
        return [module, getattr(value, "__qualname__", value.__name__)]
    raise NotCompiled(f"it uses {name}, {'a class' if isinstance(value, type) else f'of type {type(value).__name__}'}")
