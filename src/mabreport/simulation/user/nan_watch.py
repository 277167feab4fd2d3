"""Notices a NaN where it can decide an arm: in `<` and its kin, and in `argmax`, `max` and theirs.

Python lets such a NaN pass in silence. So the user's code is compiled with those operands wrapped in the
functions below, which return what they are given.
"""

import ast
import dis
import linecache
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, GeneratorType
from typing import Any

import numpy as np

from mabreport.simulation.user import clock

RANKING = {"argmax", "argmin", "argsort", "argpartition", "max", "min", "amax", "amin", "sorted", "sort"}
RANKING |= {"nlargest", "nsmallest", "searchsorted", "digitize", "bisect", "bisect_left", "bisect_right"}
SELECTING = {"where", "nonzero", "flatnonzero", "argwhere", "count_nonzero", "sum"}
"""These can turn a comparison of arrays into an arm. `where` with three arguments is left alone: it replaces NaNs."""
_FLOATS = {float, np.float64, np.float32}
_PLAIN = {float, int}
_COLLECTIONS = {list, tuple, type({}.values())}
_ARITHMETIC = {"LOAD_CONST", "RETURN_CONST", "BINARY_OP", "COMPARE_OP"}
_NOTHING: Any = object()

sightings: list[tuple[str, int]] = []
"""The file and line of each NaN that was noticed. The caller empties it."""
alarm = np.zeros(1, np.int64)
"""Set with each of them, for compiled code to see. Compiled code sets it for its own NaNs too."""


def watch_number(value: Any) -> Any:
    """For an operand of `<` and its kin."""
    if type(value) in _FLOATS and value != value:
        _notice()
    return value


def watch_numbers(values: Any) -> Any:
    """For what is given to `argmax` and its kin. Of pairs such as (score, arm), the first counts."""
    if type(values) is list:
        try:
            if type(values[0]) in _PLAIN and (total := sum(values, 0.0)) == total:  # far quicker than the loop below
                return values
        except (IndexError, TypeError, ValueError, OverflowError):
            pass
    if (kind := type(values)) is np.ndarray:
        if values.size and values.dtype.kind == "f" and (top := values.item(values.argmax())) != top:
            _notice()
    elif kind in _COLLECTIONS:
        for _ in _watch_each(values):
            pass
    return _watch_each(values) if kind is GeneratorType else values


def _watch_each(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        score = item[0] if type(item) is tuple and item else item
        if type(score) in _FLOATS and score != score:
            _notice()
        yield item


def watch_key(pick: Callable[..., Any], items: Any, key: Any) -> Any:
    """For `max(items, key=key)` and `min`. It is their own loop, because wrapping the key would double the time."""
    if key is None or (pick is not max and pick is not min):
        return pick(items, key=key)
    leader = top = _NOTHING
    for item in items:
        score = key(item)
        if type(score) in _FLOATS and score != score:
            _notice()
        if top is _NOTHING or (score > top if pick is max else score < top):
            leader, top = item, score
    return pick(()) if top is _NOTHING else leader


def watch_scores(key: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
    """For the `key` of `sorted` and its kin."""

    def watched(item: Any) -> Any:
        score = key(item) if key else item
        watch_number(score[0] if type(score) is tuple and score else score)
        return score

    return watched


def _notice() -> None:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals is globals():
        frame = frame.f_back
    sightings.append((frame.f_code.co_filename, frame.f_lineno))
    alarm[0] = 1


WATCHERS = {
    f"__{watcher.__name__}__": watcher
    for watcher in (watch_number, watch_numbers, watch_key, watch_scores, clock.watch_clock)
}
"""What watched code needs among its globals."""


def compile_watched(source: str | bytes, file: str) -> CodeType:
    """Like `compile`, with the same line numbers."""
    tree = _Watcher().visit(ast.parse(source, file))
    return compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)


def watched_code(function: FunctionType) -> CodeType:
    """The code of a function that already exists, watched if Python still has its source."""

    def marks(code: CodeType) -> object:
        names = {name for name in (*code.co_names, *code.co_varnames) if not name.startswith("__watch")}
        return code.co_qualname, code.co_firstlineno, code.co_argcount, code.co_freevars, names

    def arithmetic(code: CodeType) -> list[str]:
        steps = (step for each in nested_code(code) for step in dis.get_instructions(each))
        return [step.argrepr for step in steps if step.opname in _ARITHMETIC and not isinstance(step.argval, CodeType)]

    def twin(whole: CodeType) -> CodeType | None:
        twins = [each for each in nested_code(whole) if marks(each) == marks(code)]
        return twins[0] if len(twins) == 1 else None

    code = function.__code__
    source, file = "".join(linecache.getlines(code.co_filename)), code.co_filename
    try:
        plain = twin(compile(source, file, "exec", dont_inherit=True))
    except SyntaxError:
        return code
    is_current = plain and arithmetic(plain) == arithmetic(code)  # its file may have been edited since its import
    return (is_current and twin(compile_watched(source, file))) or code


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of every function, class and comprehension within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class _Watcher(ast.NodeTransformer):
    def __init__(self) -> None:
        self.conditions: set[ast.expr] = set()

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        self.conditions.add(node.test)
        return self.generic_visit(node)

    visit_While = visit_If

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if _is_ordering(node):
            is_plain_condition = node in self.conditions and len(node.ops) == 1
            _wrap_operands(node, _tested_first if is_plain_condition else partial(_wrapped, watch_number))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", getattr(node.func, "id", None))
        key = next((keyword for keyword in node.keywords if keyword.arg == "key"), None)
        if name in clock.NAMES:
            node.func = _wrapped(clock.watch_clock, node.func)
        if name not in RANKING | SELECTING or (name in ("max", "min", "where") and len(node.args) > 1):
            return node
        if any(isinstance(argument, ast.Starred) for argument in node.args) or (name == "sort" and node.args):
            return node
        if key and name in ("max", "min") and len(node.args) == len(node.keywords) == 1:
            node.func, node.args, node.keywords = _name(watch_key), [node.func, *node.args, key.value], []
        elif key:
            key.value = _wrapped(watch_scores, key.value)
        else:
            is_method = len(node.args) < (2 if name == "searchsorted" else 1)
            if is_method and isinstance(node.func, ast.Attribute):
                node.func.value = _watched_argument(node.func.value, name)
            node.args = [_watched_argument(argument, name) for argument in node.args]
        return node


def _watched_argument(node: ast.expr, function: str) -> ast.expr:
    if isinstance(node, ast.Compare):
        is_mask = any(isinstance(each, ast.Constant) for each in (node.left, *node.comparators))
        if function in RANKING or (_is_ordering(node) and not is_mask):  # `x == x` and `x > 0` leave out missing values
            _wrap_operands(node, partial(_wrapped, watch_numbers))
        return node
    return _wrapped(watch_numbers, node) if function in RANKING and not isinstance(node, ast.Constant) else node


def _is_ordering(node: ast.Compare) -> bool:
    return any(isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for operator in node.ops)


def _wrap_operands(node: ast.Compare, wrap: Callable[[ast.expr], ast.expr]) -> None:
    operands = (node.left, *node.comparators)
    node.left, *node.comparators = (each if isinstance(each, ast.Constant) else wrap(each) for each in operands)


def _tested_first(node: ast.expr) -> ast.expr:
    """A variable in a condition is no array, so `x if x == x else watch_number(x)` can spare inner loops the call."""
    if not isinstance(node, ast.Name):
        return _wrapped(watch_number, node)
    return ast.copy_location(ast.IfExp(ast.Compare(node, [ast.Eq()], [node]), node, _wrapped(watch_number, node)), node)


def _wrapped(watcher: Callable[[Any], Any], node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_name(watcher), [node], []), node)


def _name(watcher: Callable[..., Any]) -> ast.Name:
    return ast.Name(f"__{watcher.__name__}__", ast.Load())
