"""Finds a user's policy and its parameters, without running it."""

import ast
import sys
from typing import Any

from pydantic import Field, create_model

from mabreport.core.errors import StudyError
from mabreport.core.experiment import UserCode
from mabreport.lockstep.block import MAX_PARAMETERS
from mabreport.policies.base import REQUIRED
from mabreport.study.files import NamedFiles
from mabreport.study.reader import Location
from mabreport.study.schema import Section
from mabreport.study.values import Line, UserValue, one_or_more

IMPORTABLE = {"mabreport", "numba", "numpy", "scipy", *sys.stdlib_module_names}


def read_policy(typed: Any, files: NamedFiles, location: Location) -> tuple[str, UserCode, type[Section]]:
    """The policy's name within the study, its code, and the model of its entry.

    `typed` is `my.py`, `my.py:Mine`, or a function or class. The model gives each parameter a list of values to sweep.
    """
    name, source = files.read(typed, location)
    return name, UserCode(name, {name: source.encode()}), user_section(policy_parameters(name, source))


def user_section(defaults: dict[str, Any]) -> type[Section]:
    """The keys of an entry for a user's `choose`. Aliases keep its names clear of pydantic's own."""
    fields: dict[str, Any] = {
        f"parameter_{index}": (one_or_more(UserValue), Field(default, alias=name, validate_default=True))
        for index, (name, default) in enumerate(defaults.items())
    }
    return create_model("UserPolicy", __base__=Section, policy=(Line, REQUIRED), label=(Line | None, None), **fields)


def policy_parameters(name: str, source: str) -> dict[str, Any]:
    """The parameters of a policy file's `choose`, with their defaults."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise StudyError(f"{name}, line {getattr(error, 'lineno', 1)}: not valid Python: {error.args[0]}.") from error
    _refuse_local_imports(name, tree)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "choose"]
    if not functions:
        raise StudyError(f"{name}: there is no function named choose.\n  Add `def choose(episode, rng):`.")
    arguments, where = functions[-1].args, f"{name}, line {functions[-1].lineno}"
    positional = [*arguments.posonlyargs, *arguments.args]
    if len(positional) < 2 or arguments.vararg or arguments.kwarg or arguments.kwonlyargs:
        raise StudyError(f"{where}: choose must take episode and rng, then each parameter by name, with no * or **.")
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    parameters = {a.arg: _default(where, node) for a, node in zip(positional[2:], defaults[2:], strict=True)}
    if len(parameters) > MAX_PARAMETERS or {"policy", "label"} & parameters.keys():
        raise StudyError(f"{where}: choose may have {MAX_PARAMETERS} parameters at most, none named policy or label.")
    return parameters


def _default(where: str, node: ast.expr | None) -> Any:
    if node is None:
        return REQUIRED
    try:
        if isinstance(value := ast.literal_eval(node), int | float):
            return value
    except ValueError:
        pass
    raise StudyError(f"{where}: the default {ast.unparse(node)} must be a plain number, True or False.")


def _refuse_local_imports(name: str, tree: ast.Module) -> None:
    """An edit to another file of the user's would go unnoticed, and a snapshot would lack that file."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or "."]
            if foreign := [module for module in modules if module.split(".")[0] not in IMPORTABLE]:
                raise StudyError(
                    f"{name}, line {node.lineno}: a policy cannot import {foreign[0]}.\n"
                    "  Keep its helpers in this file. It may import NumPy, SciPy, Numba and the standard library."
                )
