"""Notices a NaN where it can decide an arm: in `<` and its kin, and in `argmax`, `max` and theirs.

Python lets such a NaN pass in silence. So the user's code is compiled with those operands wrapped in the
functions below, which return what they are given.
"""

import ast
import linecache
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, GeneratorType
from typing import Any

import numpy as np

RANKING = {"argmax", "argmin", "argsort", "argpartition", "max", "min", "amax", "amin", "sorted"}
SEARCHING = {"searchsorted", "bisect", "bisect_left", "bisect_right"}
_FLOATS = {float, np.float64, np.float32}
_COLLECTIONS = {list, tuple, type({}.values())}

sightings: list[tuple[str, int]] = []
"""The file and line of each NaN that was noticed. The caller empties it."""


def watch_number(value: Any) -> Any:
    if type(value) in _FLOATS and value != value:
        _notice()
    return value


def watch_numbers(values: Any) -> Any:
    kind = type(values)
    if kind is np.ndarray:
        if values.size and values.dtype.kind == "f" and (top := values.item(values.argmax())) != top:
            _notice()
    elif kind in _COLLECTIONS:
        for value in values:
            score = value[0] if type(value) is tuple and value else value
            if type(score) in _FLOATS and score != score:
                _notice()
    elif kind is GeneratorType:
        return (watch_numbers((value,))[0] for value in values)
    return values


def watch_key(key: Callable[[Any], Any] | None) -> Callable[[Any], Any] | None:
    def watched(item: Any) -> Any:
        score = key(item)  # type: ignore[misc]
        if type(score) in _FLOATS and score != score:
            _notice()
        return score

    return None if key is None else watched


def _notice() -> None:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    sightings.append((frame.f_code.co_filename, frame.f_lineno))


WATCHERS = {f"__{watcher.__name__}__": watcher for watcher in (watch_number, watch_numbers, watch_key)}
"""What watched code needs among its globals."""


def compile_watched(source: str | bytes, file: str) -> CodeType:
    """Like `compile`, with the same line numbers."""
    tree = _Watcher().visit(ast.parse(source, file))
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


def watched_code(function: FunctionType) -> CodeType:
    """The code of a function that already exists, watched if Python still has its source."""

    def marks(code: CodeType) -> object:
        names = set(code.co_names) - WATCHERS.keys()
        return code.co_qualname, code.co_firstlineno, code.co_varnames, code.co_freevars, names

    code = function.__code__
    try:
        whole = compile_watched("".join(linecache.getlines(code.co_filename)), code.co_filename)
    except SyntaxError:
        return code
    twins = [twin for twin in nested_code(whole) if marks(twin) == marks(code)]
    return twins[0] if len(twins) == 1 else code


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of every function, class and comprehension within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class _Watcher(ast.NodeTransformer):
    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for operator in node.ops):
            _wrap_operands(node, watch_number)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", getattr(node.func, "id", None))
        key = next((keyword for keyword in node.keywords if keyword.arg == "key"), None)
        if name not in RANKING | SEARCHING or (name in ("max", "min") and len(node.args) > 1):
            return node
        if key and name in ("max", "min"):
            key.value = _wrapped(key.value, watch_key)
        elif node.args and isinstance(node.args[0], ast.Compare):
            _wrap_operands(node.args[0], watch_numbers)
        elif node.args:
            node.args[0] = _wrapped(node.args[0], watch_numbers)
        elif isinstance(node.func, ast.Attribute):
            node.func.value = _wrapped(node.func.value, watch_numbers)
        return node


def _wrap_operands(node: ast.Compare, watcher: Callable[[Any], Any]) -> None:
    node.left, *node.comparators = (_wrapped(operand, watcher) for operand in (node.left, *node.comparators))


def _wrapped(node: ast.expr, watcher: Callable[[Any], Any]) -> ast.expr:
    if isinstance(node, ast.Constant | ast.Starred):
        return node
    return ast.copy_location(ast.Call(ast.Name(f"__{watcher.__name__}__", ast.Load()), [node], []), node)
