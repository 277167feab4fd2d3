"""Lets a policy read the clock to time or log itself, and stops it wherever the time could go further.

The user's code is compiled with each call that may be a clock wrapped in `watch_clock`, so this holds at every step.
"""

import ast
import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FrameType
from typing import Any

from mabreport.simulation.user.blame import Blame, Refusal

_TIMERS = [name + unit for name in ("time", "perf_counter", "monotonic", "process_time") for unit in ("", "_ns")]
CLOCKS = {f"time.{name}" for name in (*_TIMERS, "localtime", "gmtime", "strftime", "ctime")}
CLOCKS |= {f"None.{name}" for name in ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")}
"""Built-in functions, by their modules and names."""
NAMES = {clock.rpartition(".")[2] for clock in CLOCKS} | {"default_timer", "timer", "clock"}
"""What code calls them by."""
_LOGS = {"print", "write", "writerow", "log", "debug", "info", "warning", "warn", "error"}
_PURE = NAMES | {"abs", "float", "int", "len", "max", "min", "round", "str", "sum", "format", "mean", "median"}
_PURE |= {"isoformat", "timestamp", "total_seconds"}

_watched: list[tuple[Blame, set[tuple[str, int]]]] = []
"""For the policy that is loaded: its files, and the lines whose readings were found harmless."""


@contextmanager
def watching(blame: Blame) -> Iterator[None]:
    """Meanwhile, `watch_clock` follows the time through these files."""
    _watched.append((blame, set()))
    try:
        yield
    finally:
        _watched.pop()


def watch_clock(function: Any) -> Any:
    """For what the user's code calls by one of `NAMES`. Returns it, unless it is a clock that could decide an arm."""
    blame, harmless = _watched[-1]
    caller = sys._getframe(1)
    if (line := (caller.f_code.co_filename, caller.f_lineno)) not in harmless and _is_clock(function):
        if use := _first_real_use(line, blame):
            advice = f"Use the step in its place. The time may only be added up and logged: see {blame.place(use)}."
            raise Refusal("it does not repeat: it reads the clock", advice, line)
        harmless.add(line)
    return function


def only_logs(frame: FrameType) -> bool:
    """Whether `watch_clock` has let the line that this frame is at read the clock."""
    return (frame.f_code.co_filename, frame.f_lineno) in _watched[-1][1]


def _is_clock(function: Any) -> bool:
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__qualname__', '')}" in CLOCKS


def _first_real_use(reading: tuple[str, int], blame: Blame) -> tuple[str, int] | None:
    """Where the time that is read on this line goes into more than variables and logs, in any branch.

    It follows names and not values, and so errs on the side of finding a use.
    """
    statements = [(file, *each) for file in blame.names for each in _statements(_parsed(file), None)]
    sources = {
        node
        for file, statement, _ in statements
        for node in _own_nodes(statement)
        if isinstance(node, ast.Call) and _called(node) in NAMES and (file, node.func.lineno) == reading
    }
    own = {statement.name for _, statement, _ in statements if isinstance(statement, ast.FunctionDef)}
    timed, known = set[object](), -1
    while known < len(timed):
        known = len(timed)
        for file, statement, scope in statements:
            carriers = {node for node in _own_nodes(statement) if node in sources or _reads(node, scope, timed)}
            if carriers and not _is_bookkeeping(statement, carriers, scope, timed, own):
                return file, statement.lineno
    return None if sources else reading


def _is_bookkeeping(
    statement: ast.stmt, carriers: set[ast.AST], scope: ast.AST | None, timed: set[object], own: set[str]
) -> bool:
    """Whether it only stores or logs the time, which is in the nodes `carriers`. What it stores joins `timed`.

    `own` names the user's functions, which may do anything.
    """
    calls = [node for node in _own_nodes(statement) if isinstance(node, ast.Call) and _called(node) not in _PURE - own]
    targets: list[ast.expr] = []
    match statement:
        case ast.Assign(targets=targets):
            pass
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            targets = [target]
        case ast.Expr(ast.Call(ast.Attribute(target, "append")) as call):
            targets, calls = [target], [each for each in calls if each is not call]
        case ast.Expr(ast.Call() as call) if _called(call) in _LOGS and _called(call) not in own:
            calls = [each for each in calls if each is not call and carriers & set(ast.walk(each))]
        case ast.If(body=body, orelse=orelse):
            if not all(_is_bookkeeping(each, set(ast.walk(each)), scope, timed, own) for each in body + orelse):
                return False
        case _:
            return False
    for target in targets:
        while isinstance(target, ast.Subscript):
            target = target.value
        if (variable := _variable(target, scope)) is None:
            return False
        timed.add(variable)
    return not calls


def _reads(node: ast.AST, scope: ast.AST | None, timed: set[object]) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load) and _variable(node, scope) in timed


def _variable(node: ast.AST, scope: ast.AST | None) -> object:
    """What tells a variable from others. A global or an attribute goes by its bare name, in every file."""
    if not isinstance(node, ast.Name):
        return node.attr if isinstance(node, ast.Attribute) else None
    return (scope, node.id) if scope and node.id in _locals(scope) else node.id


@lru_cache(maxsize=1)
def _locals(function: ast.AST) -> set[str]:
    nodes = list(ast.walk(function))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return names - {name for node in nodes if isinstance(node, ast.Global) for name in node.names}


def _statements(node: ast.AST, scope: ast.AST | None) -> Iterator[tuple[ast.stmt, ast.AST | None]]:
    """Each statement within, with the outermost function that holds it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child, scope
        yield from _statements(child, scope or (child if isinstance(child, ast.FunctionDef) else None))


def _own_nodes(statement: ast.AST) -> Iterator[ast.AST]:
    """Its expressions, without those of the statements in its body."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield child
            yield from _own_nodes(child)


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", getattr(call.func, "id", None))


def _parsed(file: str) -> ast.AST:
    linecache.checkcache(file)
    return ast.parse("".join(linecache.getlines(file)))
