"""Finds all that a user's code keeps between calls, and puts it back as it was."""

import functools
import io
import logging
import math
import pickle
import random
import re
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.dufunc import DUFunc

from mabreport.simulation.user.nan_watch import nested_code
from mabreport.simulation.user.packages import is_library

_Cached: Any = type(functools.cache(len))
_SCALARS = (float, int, str, bytes, complex, range, type(None), np.generic)
_UNCHANGING = (np.dtype, np.ufunc, re.Pattern, PurePath, logging.Logger, Dispatcher, DUFunc, types.GetSetDescriptorType)
_CODE = (type, types.FunctionType, types.ModuleType)
_CONTAINERS = (dict, list, set, deque, tuple, frozenset, types.MappingProxyType)
_ATTRIBUTES_THAT_HOLD: dict[type, tuple[str, ...]] = {
    types.CellType: ("cell_contents",),
    types.MethodType: ("__self__", "__func__"),
    types.BuiltinFunctionType: ("__self__",),
    types.MemberDescriptorType: (),
    types.SimpleNamespace: (),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    np.random.Generator: ("bit_generator",),
    _Cached: (),
}
_GENERATORS = (random.Random, np.random.RandomState, np.random.BitGenerator)
_GLOBAL_GENERATORS = (random.random.__self__, np.random.random.__self__)  # type: ignore[attr-defined]
_IMMUTABLE_TYPE = 1 << 8
_MISSING = object()


class Checkpoint:
    """The state that can be reached from `roots`, as it is now. That inside libraries' own modules is left out."""

    def __init__(self, roots: Iterable[Any]) -> None:
        values = [value for value, _ in reachable(roots)]
        self.functions = [value for value in values if _is_own_function(value)]
        namespaces = {id(function.__globals__): function.__globals__ for function in self.functions}
        namespaces |= {id(vars(value)): vars(value) for value in values if isinstance(value, types.ModuleType)}
        self.namespaces = list(namespaces.values())
        self.has_filled_cache = any(isinstance(value, _Cached) and value.cache_info().currsize for value in values)
        self._sealed = [(value, _pickled(value)) for value in values if _is_sealed(value)]
        self._restorers = [restorer for value in values for restorer in _restorers(value)]
        self._restorers += map(_namespace_restorer, self.namespaces)

    def restore(self) -> Any | None:
        """Undo every change since. Returns an object for which that cannot be done, if there is one."""
        for restorer in self._restorers:
            restorer()
        return next((value for value, before in self._sealed if before is None or before != _pickled(value)), None)


def infinities(roots: Iterable[Any], through_code: bool = True) -> set[tuple[int, int]]:
    """Where the state holds an infinite number: in which object, and at which position."""
    found = set()
    for value, parts in reachable(roots, through_code):
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            found |= {(id(value), index) for index in np.isinf(value).ravel().nonzero()[0].tolist()}
        found |= {(id(value), i) for i, part in enumerate(parts) if isinstance(part, float) and math.isinf(part)}
    return found


def reachable(roots: Iterable[Any], through_code: bool = True) -> Iterator[tuple[Any, list[Any]]]:
    """Each object that could hold state, with the objects that it holds."""
    waiting, seen = list(roots), {id(each): each for each in _GLOBAL_GENERATORS}
    while waiting:
        value = waiting.pop()
        if isinstance(value, _SCALARS) or id(value) in seen or (isinstance(value, _CODE) and not through_code):
            continue
        seen[id(value)] = value
        if not _holds_no_state(value):
            yield value, (parts := _parts(value))
            waiting += parts


def global_names(code: types.CodeType) -> list[str]:
    """The names of all globals and attributes that this code uses."""
    return sorted({name for each in nested_code(code) for name in each.co_names})


def _is_own_function(value: Any) -> bool:
    return isinstance(value, types.FunctionType) and not is_library(value.__globals__.get("__name__"))


def _holds_no_state(value: Any) -> bool:
    if isinstance(value, types.ModuleType):
        return is_library(value.__name__)
    if isinstance(value, type):
        return _is_native(value) or (is_library(value.__module__) and value.__module__ not in ("builtins", "abc"))
    if isinstance(value, types.FunctionType | _Cached):
        return is_library(value.__module__) and "<locals>" not in value.__qualname__
    if isinstance(value, io.IOBase):
        return value.closed or not value.readable()
    return isinstance(value, _UNCHANGING)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, type | types.ModuleType):
        held = [part for name, part in vars(value).items() if _is_own_function(part) or not _is_pythons(name)]
        return held + list(getattr(value, "__bases__", ()))
    if _is_sealed(value):
        return []
    parts = [type(value), *_attributes(value).values()]
    if isinstance(value, types.FunctionType):
        names = global_names(value.__code__) if _is_own_function(value) else []
        parts += [value.__defaults__, value.__kwdefaults__, value.__closure__, *map(value.__globals__.get, names)]
    elif isinstance(value, dict | types.MappingProxyType):
        parts += [*value.values(), *value.keys()]
    elif isinstance(value, _CONTAINERS):
        parts += [] if _is_table(value) and math.isfinite(sum(value)) else value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        parts += value.flat
    return parts + [_read(value, name) for name in _ATTRIBUTES_THAT_HOLD.get(type(value), ())]


def _is_table(value: Any) -> bool:
    """A long list of floats, which is worth some shortcuts."""
    return type(value) is list and len(value) > 16 and set(map(type, value)) == {float}


def _is_pythons(name: str) -> bool:
    """Whether Python itself keeps this attribute of a module or class."""
    return name == "_abc_impl" or (name.startswith("__") and name.endswith("__"))


def _read(value: Any, name: str) -> Any:
    try:
        return getattr(value, name)
    except ValueError:  # a cell that is still empty
        return _MISSING


def _slots(value: Any) -> list[Any]:
    classes = [kind for kind in type(value).__mro__ if "__slots__" in vars(kind)]
    return [slot for kind in classes for slot in vars(kind).values() if isinstance(slot, types.MemberDescriptorType)]


def _attributes(value: Any) -> dict[Any, Any]:
    """By their names, or by their slots."""
    slots = {slot: getattr(value, slot.__name__, _MISSING) for slot in _slots(value)}
    return slots | (vars(value) if type(value).__dictoffset__ else {})


def _is_native(kind: type) -> bool:
    return bool(kind.__flags__ & _IMMUTABLE_TYPE) or isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)


def _is_sealed(value: Any) -> bool:
    """Whether it keeps its state where Python cannot set it, as an iterator does."""
    known = (*_CODE, *_CONTAINERS, *_ATTRIBUTES_THAT_HOLD, *_GENERATORS, np.ndarray)
    return not isinstance(value, known) and any(map(_is_native, type(value).__mro__[:-1]))


def _pickled(value: Any) -> bytes | None:
    with suppress(Exception):
        return pickle.dumps(value)
    return b"" if type(value).__name__ in ("_tuplegetter", "lock", "RLock") else None


def _restorers(value: Any) -> Iterator[Callable[[], object]]:
    partial = functools.partial
    if isinstance(value, type):
        yield partial(_restore_class, value, dict(vars(value)))
    elif not isinstance(value, types.ModuleType) and not _is_sealed(value):
        if type(value).__dictoffset__:
            yield _namespace_restorer(vars(value))
        for slot in _slots(value):
            yield partial(_restore_attribute, value, slot.__name__, getattr(value, slot.__name__, _MISSING))
    if _is_table(value):
        yield partial(_restore_table, value, list(value))
    elif isinstance(value, dict | list | set | deque):
        yield partial(_refill, value, list(value.items() if isinstance(value, dict) else value))
    elif isinstance(value, np.ndarray) and value.flags.writeable:
        yield partial(np.copyto, value, value.copy())
    elif isinstance(value, types.CellType):
        yield partial(_restore_attribute, value, "cell_contents", _read(value, "cell_contents"))
    elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        yield partial(value.setstate, value.getstate())
    elif isinstance(value, np.random.RandomState):
        yield partial(value.set_state, value.get_state(legacy=False))
    elif isinstance(value, np.random.BitGenerator):
        yield partial(setattr, value, "state", value.state)
    elif isinstance(value, _Cached):
        yield value.cache_clear


def _namespace_restorer(namespace: dict[str, Any]) -> Callable[[], None]:
    """It is never emptied, because other code may be using it."""
    before = dict(namespace)

    def restore() -> None:
        namespace.update(before)
        if len(namespace) > len(before):
            for name in namespace.keys() - before.keys():
                del namespace[name]

    return restore


def _restore_table(table: list[float], before: list[float]) -> None:
    if table != before:
        table[:] = before


def _refill(container: Any, items: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, item in items:
            container[key] = item
    else:
        (container.update if isinstance(container, set) else container.extend)(items)


def _restore_attribute(owner: Any, name: str, before: Any) -> None:
    if before is not _MISSING:
        object.__setattr__(owner, name, before)
    else:
        with suppress(AttributeError):
            object.__delattr__(owner, name)


def _restore_class(kind: type, before: dict[str, Any]) -> None:
    for name in vars(kind).keys() - before.keys():
        type.__delattr__(kind, name)
    for name, value in before.items():
        if vars(kind).get(name, _MISSING) is not value:
            type.__setattr__(kind, name, value)
